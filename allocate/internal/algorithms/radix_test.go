package algorithms

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate/internal/radix"
)

func byComparing[T cmp.Ordered](items []T) (sorted, repeats []int32) {
	for i := range items {
		sorted = append(sorted, int32(i))
	}
	slices.SortStableFunc(sorted, func(a, b int32) int { return cmp.Compare(items[a], items[b]) })
	for place := 1; place < len(sorted); place++ {
		if items[sorted[place]] == items[sorted[place-1]] {
			repeats = append(repeats, int32(place))
		}
	}
	return sorted, repeats
}

// many draws lists long enough to leave the path for short ones.
func many[T any](t *rapid.T, item *rapid.Generator[T]) []T {
	size := rapid.SampledFrom([]int{0, 1, 47, 48, 300}).Draw(t, "size")
	return rapid.SliceOfN(item, size, size).Draw(t, "items")
}

func TestOfStringsAgreesWithComparing(t *testing.T) {
	// Long shared stems, and zero bytes, which look like the padding of a short name.
	stems := rapid.SampledFrom([]string{"", "a", "node-000", "node-0000", "\x00", strings.Repeat("\x00", 9), strings.Repeat("x", 300)})
	ends := rapid.SampledFrom([]string{"", "\x00", "\x00\x00", "1", "2", "\xff", "12345678", "123456789"})
	rapid.Check(t, func(t *rapid.T) {
		stem := rapid.SampledFrom(rapid.SliceOfN(stems, 1, 3).Draw(t, "stems"))
		end := rapid.SampledFrom(rapid.SliceOfN(ends, 1, 8).Draw(t, "ends"))
		names := many(t, rapid.Custom(func(t *rapid.T) string { return stem.Draw(t, "stem") + end.Draw(t, "end") + end.Draw(t, "end") }))
		sorted, repeats := radix.OfStrings(names)
		if wantSorted, wantRepeats := byComparing(names); !slices.Equal(sorted, wantSorted) || !slices.Equal(repeats, wantRepeats) {
			t.Fatalf("got %v and %v, want %v and %v", sorted, repeats, wantSorted, wantRepeats)
		}
	})
}

func TestOfNumbersAgreesWithComparing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mask := rapid.SampledFrom([]uint64{0, 3, 0xff00, 0xff000000000000ff, 1<<64 - 1}).Draw(t, "mask")
		keys := many(t, rapid.Map(rapid.Uint64(), func(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 & mask }))
		if want, _ := byComparing(keys); !slices.Equal(radix.OfNumbers(keys), want) {
			t.Fatalf("got %v, want %v", radix.OfNumbers(keys), want)
		}
	})
}

func TestALongListAgreesWithComparing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	names := make([]string, 50_000)
	for i := range names {
		// Most share their first byte, so that a part is long enough to be split again.
		names[i] = fmt.Sprintf("rack-%c/node-%d", "aaaab"[rng.IntN(5)], rng.IntN(40_000))
	}
	sorted, repeats := radix.OfStrings(names)
	if wantSorted, wantRepeats := byComparing(names); !slices.Equal(sorted, wantSorted) || !slices.Equal(repeats, wantRepeats) {
		t.Fatal("the orders differ")
	}
}
