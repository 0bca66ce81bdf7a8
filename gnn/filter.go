package gnn

import (
	"cmp"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
)

// A changeList yields the entries added to an operator at one step, for one replica.
type changeList struct {
	draw func(r *replica) []graphs.Entry
}

// derive records a list, after any that it reads.
func (t *tape) derive(draw func(r *replica) []graphs.Entry) *changeList {
	list := &changeList{draw}
	t.changes = append(t.changes, list)
	return list
}

func (a Operator) withChanges(draw func(r *replica) []graphs.Entry) Operator {
	a.requirePlain("Perturb")
	earlier, fixed := a.changes, a.fixed
	a.changes = a.tape.derive(func(r *replica) []graphs.Entry {
		drawn := draw(r)
		for _, e := range drawn {
			if e.Row < 0 || int(e.Row) >= fixed.Rows() || e.Col < 0 || int(e.Col) >= fixed.Cols() {
				failf("the change at (%d, %d) lies outside the %d×%d matrix", e.Row, e.Col, fixed.Rows(), fixed.Cols())
			}
		}
		if earlier == nil {
			return drawn
		}
		return slices.Concat(r.changes[earlier], drawn)
	})
	return a
}

// Weighted multiplies each entry by a number that is fixed for its pair. Zero prunes the entry.
func (a Operator) Weighted(weight PairFunc) Operator {
	a.requirePlain("Weighted")
	weigh := func(entries []graphs.Entry) []graphs.Entry {
		kept := make([]graphs.Entry, 0, len(entries))
		for _, e := range entries {
			if e.Value *= float32(weight(int(e.Row), int(e.Col))); e.Value != 0 {
				kept = append(kept, e)
			}
		}
		return kept
	}
	if earlier := a.changes; earlier != nil {
		a.changes = a.tape.derive(func(r *replica) []graphs.Entry { return weigh(r.changes[earlier]) })
	}
	a.mask = &mask{weight, a.mask}
	return a.withEntries(weigh(a.fixed.Entries()))
}

// Top keeps the k entries of each row that score highest, the lower column first among equals.
// Changes compete for those places too.
func (a Operator) Top(k int, score PairFunc) Operator {
	a.requirePlain("Top")
	if k < 1 {
		failf("Top must keep at least one entry of each row, not %d", k)
	}
	ranking := newRanking(a.fixed, k, score)
	if earlier := a.changes; earlier != nil {
		a.changes = a.tape.derive(func(r *replica) []graphs.Entry { return ranking.effectOf(r.changes[earlier]) })
	}
	a.mask, a.tape.ranked = &mask{ranking.admits, a.mask}, true
	return a.withEntries(ranking.kept())
}

func (a Operator) withEntries(entries []graphs.Entry) Operator {
	m, err := graphs.NewMatrix(a.fixed.Rows(), a.fixed.Cols(), entries)
	must(err)
	a.fixed = a.tape.intern(m)
	return a
}

// A ranking selects each row's best entries. Full rows are scored at once, so that admits only reads.
type ranking struct {
	matrix *graphs.Matrix
	k      int
	score  PairFunc
	// sorted holds the rows scored so far, best entry first.
	sorted [][]scored
}

type scored struct {
	graphs.Entry
	score float64
}

func better(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Col, b.Col)) }

func newRanking(m *graphs.Matrix, k int, score PairFunc) *ranking {
	r := &ranking{m, k, score, make([][]scored, m.Rows())}
	for i := range m.Rows() {
		if r.length(i) >= k {
			r.row(i)
		}
	}
	return r
}

func (r *ranking) length(row int) int { return r.matrix.RowStart(row+1) - r.matrix.RowStart(row) }

func (r *ranking) row(i int) []scored {
	if r.sorted[i] == nil {
		cols, values := r.matrix.Row(i)
		r.sorted[i] = make([]scored, len(cols))
		for p, j := range cols {
			r.sorted[i][p] = scored{graphs.Entry{Row: int32(i), Col: j, Value: values[p]}, r.score(i, int(j))}
		}
		slices.SortFunc(r.sorted[i], better)
	}
	return r.sorted[i]
}

// admits is 1 if entry (i, j) has, or would take, one of its row's places.
func (r *ranking) admits(i, j int) float64 {
	if r.length(i) < r.k || better(scored{graphs.Entry{Col: int32(j)}, r.score(i, j)}, r.row(i)[r.k-1]) <= 0 {
		return 1
	}
	return 0
}

func (r *ranking) kept() []graphs.Entry {
	return slices.DeleteFunc(r.matrix.Entries(), func(e graphs.Entry) bool {
		return r.length(int(e.Row)) > r.k && r.admits(int(e.Row), int(e.Col)) == 0
	})
}

// effectOf returns what changes to the whole matrix do to the kept entries.
func (r *ranking) effectOf(changes []graphs.Entry) (effect []graphs.Entry) {
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, graphs.CompareEntries)
	for len(changes) > 0 {
		i, count := changes[0].Row, 1
		for count < len(changes) && changes[count].Row == i {
			count++
		}
		if r.length(int(i))+count <= r.k {
			effect = append(effect, changes[:count]...)
		} else {
			effect = append(effect, r.rerank(int(i), changes[:count])...)
		}
		changes = changes[count:]
	}
	return effect
}

func (r *ranking) rerank(i int, changes []graphs.Entry) []graphs.Entry {
	before := r.row(i)
	after := slices.Clone(before)
	for _, change := range changes {
		entry := scored{change, r.score(i, int(change.Col))}
		switch place, found := slices.BinarySearchFunc(after, entry, better); {
		case !found:
			after = slices.Insert(after, place, entry)
		case after[place].Value == -change.Value:
			after = slices.Delete(after, place, place+1)
		default:
			after[place].Value += change.Value
		}
	}
	before, after = before[:min(r.k, len(before))], after[:min(r.k, len(after))]
	var effect []graphs.Entry
	for _, old := range before {
		if !slices.Contains(after, old) {
			effect = append(effect, graphs.Entry{Row: old.Row, Col: old.Col, Value: -old.Value})
		}
	}
	for _, now := range after {
		if !slices.Contains(before, now) {
			effect = append(effect, now.Entry)
		}
	}
	return effect
}
