package engine

import (
	"iter"
	"math/bits"
	"slices"
)

// A bitset has a bit for each class.
type bitset []uint64

func newBitset(classes int) bitset { return make(bitset, (classes+63)/64) }

func (b bitset) add(class int32) { b[class>>6] |= 1 << (class & 63) }

func (b bitset) has(class int32) int64 { return int64(b[class>>6] >> (class & 63) & 1) }

// bitsetOf has the classes whose values pass a test.
func bitsetOf[T any](values []T, passes func(T) bool) bitset {
	b := newBitset(len(values))
	for class, value := range values {
		b[class>>6] |= uint64(oneIf(passes(value))) << (class & 63)
	}
	return b
}

// keep drops the classes that another set lacks.
func (b bitset) keep(other bitset) {
	for w, word := range other {
		b[w] &= word
	}
}

func (b bitset) count() (classes int) {
	for _, word := range b {
		classes += bits.OnesCount64(word)
	}
	return classes
}

// list returns the classes in rising order.
func (b bitset) list() []int32 {
	classes, next := make([]int32, b.count()), 0
	for w, word := range b {
		for class := range inWord(w, word) {
			classes[next] = class
			next++
		}
	}
	return classes
}

// inWord yields the classes in the word of a bitset that has some index.
func inWord(index int, word uint64) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for word != 0 && yield(int32(index<<6+bits.TrailingZeros64(word))) {
			word &= word - 1
		}
	}
}

// transpose swaps bit j of word i with bit i of word j. It swaps the two quarters off the diagonal, and
// then does the same within each quarter.
func transpose(square *[64]uint64) {
	for half, low := 32, uint64(1<<32-1); half > 0; half, low = half/2, low^low<<(half/2) {
		for i := 0; i < 64; i = (i + half + 1) &^ half {
			differ := (square[i]>>half ^ square[(i+half)&63]) & low
			square[i] ^= differ << half
			square[(i+half)&63] ^= differ
		}
	}
}

// meeters returns the classes that meet one condition.
func (c *Classes) meeters(condition int) bitset {
	words := (len(c.Size) + 63) / 64
	return c.matches[condition*words:][:words]
}

// meeting returns the classes that meet all of some conditions. The caller must not change them.
func (c *Classes) meeting(conditions Conditions) bitset {
	if len(conditions) == 1 {
		return c.meeters(conditions[0])
	}
	met := slices.Repeat(bitset{1<<64 - 1}, (len(c.Size)+63)/64)
	if rest := len(c.Size) % 64; rest > 0 {
		met[len(met)-1] = 1<<rest - 1
	}
	for _, condition := range conditions {
		met.keep(c.meeters(condition))
	}
	return met
}
