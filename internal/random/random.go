// Package random derives independent, repeatable random streams from one seed.
//
// A stream is named by its seed and its purpose, such as "split". So drawing more for one purpose never
// moves another's numbers, and a result does not depend on what else ran, or in which order.
package random

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
)

// Source returns the generator that a seed gives for one purpose. Every seed, 0 included, is an ordinary seed.
func Source(seed int, purpose string) *rand.PCG {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s", seed, purpose))
	return rand.NewPCG(binary.LittleEndian.Uint64(sum[:8]), binary.LittleEndian.Uint64(sum[8:16]))
}

// Stream is Source with the distributions of math/rand/v2.
func Stream(seed int, purpose string) *rand.Rand { return rand.New(Source(seed, purpose)) }

// Distinct returns min(k, n) different integers, uniform on [0, n), in O(k) time (Floyd's algorithm).
func Distinct(rng *rand.Rand, n int64, k int) []int64 {
	k = int(min(int64(k), n))
	chosen, taken := make([]int64, 0, k), make(map[int64]struct{}, k)
	for top := n - int64(k); top < n; top++ {
		pick := rng.Int64N(top + 1)
		if _, seen := taken[pick]; seen {
			pick = top
		}
		taken[pick] = struct{}{}
		chosen = append(chosen, pick)
	}
	return chosen
}

// Shuffled yields [0, n) in uniform random order, using memory only for what is consumed (a lazy Fisher–Yates).
func Shuffled(rng *rand.Rand, n int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		moved := map[int64]int64{}
		at := func(i int64) int64 {
			if value, found := moved[i]; found {
				return value
			}
			return i
		}
		for i := range n {
			j := i + rng.Int64N(n-i)
			if !yield(at(j)) {
				return
			}
			moved[j] = at(i)
			delete(moved, i)
		}
	}
}

// Each yields, in order, each integer of [0, n) with the given chance. It skips by geometric gaps, so its
// time is that of the result.
func Each(rng *rand.Rand, n int64, chance float64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		meanGap := -1 / math.Log1p(-chance)
		for k := int64(0); chance > 0; k++ {
			gap := rng.ExpFloat64() * meanGap
			if gap >= float64(n-k) {
				return
			}
			if k += int64(gap); !yield(k) {
				return
			}
		}
	}
}
