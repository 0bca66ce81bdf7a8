package experiment

import (
	"reflect"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

// pupil has a model and an attack among its options, under names that no built-in method uses.
type pupil struct {
	Base  gnn.Model
	Tutor gnn.Model     `option:"tutor"`
	Rival gnn.Adversary `option:"rival"`
}

func (m pupil) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	return m.Base.Forward(p, x, a)
}

func TestAnOptionHoldsAMethodByItsType(t *testing.T) {
	builtIn, entry := registry, registry[0]
	entry.kind, entry.zero = Defence, pupil{}
	registry = append(slices.Clone(builtIn), entry)
	t.Cleanup(func() { registry = builtIn })

	gcn, gin := gnn.GCN{}, gnn.GIN{Hidden: 8, Epochs: 9}
	for text, want := range map[string]gnn.Model{
		"pupil:tutor=gin:hidden=8;epochs=9":                           pupil{Base: gcn, Tutor: gin},
		"pupil:tutor=(gin:hidden=8,epochs=9)":                         pupil{Base: gcn, Tutor: gin},
		"pupil:tutor=jaccard":                                         pupil{Base: gcn, Tutor: robust.Jaccard{Base: gcn}},
		"pupil:tutor=gcn+jaccard":                                     robust.Jaccard{Base: pupil{Base: gcn, Tutor: gcn}},
		"pupil+noisy:tutor=(gcn+svd),rival=dice":                      robust.Noisy{Base: pupil{gcn, robust.SVD{Base: gcn}, attacks.Adversary{Attack: attacks.DICE{}}}},
		"pupil:rival=(pgd:surrogate=(gin:hidden=8,epochs=9),steps=3)": pupil{Base: gcn, Rival: attacks.Adversary{Attack: attacks.PGD{Surrogate: gin, Steps: 3}}},
	} {
		if got := kit.Must(ParseModel(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
		// A checkpoint keeps the full text, and is restored if that matches.
		short, full := options.Describe(want), options.DescribeFully(want)
		if !reflect.DeepEqual(kit.Must(ParseModel(short)), want) || !options.Matches(kit.Must(ParseModel(full)), full) || !options.Matches(want, full) {
			t.Errorf("%q does not survive being written as %q or %q", text, short, full)
		}
	}
	for text, want := range map[string]string{
		"pupil:tutor=dice": `unknown name "dice"`, "pupil:rival=gcn": `unknown name "gcn"`, "pupil:tutor=(gcn": `unknown name "(gcn"`, "pupil:tutor=gcn|gin": "cannot be set",
	} {
		_, err := ParseModel(text)
		kit.WantError(t, err, want)
	}
}

func TestACombinedAttackIsSpeltOutInParts(t *testing.T) {
	attack := kit.Must(ParseAttack("fga:surrogate=gin+noisy+feature-noise"))
	const want = "fga:select=margins,surrogate=(gin+noisy)+feature-noise:sigma=0.5,per-node=false"
	if got := options.DescribeFully(attack); got != want || options.DescribeFully(kit.Must(ParseAttack(got))) != want {
		t.Error(got)
	}
}
