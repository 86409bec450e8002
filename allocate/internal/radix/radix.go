// Package radix sorts a fleet's names several times faster than comparing them.
package radix

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/muster/muster/allocate/internal/parallel"
)

// entriesPerSpan are enough to be worth a goroutine.
const entriesPerSpan = 1 << 13

type entry struct {
	key    uint64
	index  int32
	repeat bool
}

// OfStrings returns the indexes of the names in ascending order of name, and of
// index where names are equal. Repeats are the places in that order whose name
// equals the one before.
func OfStrings(names []string) (sorted, repeats []int32) {
	entries := make([]entry, len(names))
	for i := range entries {
		entries[i].index = int32(i)
	}
	sortFrom(0, names, entries, make([]entry, len(names)))
	for i, e := range entries {
		if e.repeat {
			repeats = append(repeats, int32(i))
		}
	}
	return indexes(entries), repeats
}

// OfNumbers is OfStrings for numbers.
func OfNumbers(keys []uint64) []int32 {
	entries := make([]entry, len(keys))
	for i, key := range keys {
		entries[i] = entry{key: key, index: int32(i)}
	}
	sortByKey(entries, make([]entry, len(keys)))
	return indexes(entries)
}

func indexes(entries []entry) []int32 {
	sorted := make([]int32, len(entries))
	for i, e := range entries {
		sorted[i] = e.index
	}
	return sorted
}

// sortFrom sorts names that agree up to depth by their next eight bytes, and so on.
func sortFrom(depth int, names []string, entries, spare []entry) {
	const fasterToCompare, deepest = 48, 256
	if len(entries) < fasterToCompare || depth > deepest {
		slices.SortFunc(entries, func(a, b entry) int {
			return cmp.Or(strings.Compare(names[a.index], names[b.index]), cmp.Compare(a.index, b.index))
		})
		for i := 1; i < len(entries); i++ {
			entries[i].repeat = names[entries[i].index] == names[entries[i-1].index]
		}
		return
	}
	first := names[entries[0].index]
	depth = slices.Min(parallel.Map(len(entries), entriesPerSpan, func(from, to int) int { return sharedPrefix(depth, first, names, entries[from:to]) }))
	parallel.For(len(entries), entriesPerSpan, func(from, to int) {
		for i := from; i < to; i++ {
			var next [8]byte
			name := names[entries[i].index]
			copy(next[:], name[min(depth, len(name)):])
			entries[i].key = binary.BigEndian.Uint64(next[:])
		}
	})
	sortByKey(entries, spare)
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].key == entries[0].key {
			n++
		}
		if n > 1 {
			sortFrom(depth+8, names, entries[:n], spare)
		}
		entries = entries[n:]
	}
}

// sharedPrefix returns how far all the names agree with a first one, given that they do to depth.
func sharedPrefix(depth int, first string, names []string, entries []entry) int {
	shared := len(first)
	for _, e := range entries {
		name := names[e.index]
		n := depth
		for n < min(shared, len(name)) && name[n] == first[n] {
			n++
		}
		shared = n
		if shared == depth {
			break
		}
	}
	return shared
}

// sortByKey is a stable radix sort that skips the bytes on which all keys agree. It first splits a long
// list by its highest byte. The parts fit the processor's cache better, and can be sorted at once.
func sortByKey(entries, spare []entry) {
	var differs uint64
	for _, e := range entries {
		differs |= e.key ^ entries[0].key
	}
	from, to := entries, spare[:len(entries)]
	if len(entries) < 2*entriesPerSpan || differs == 0 {
		for shift := 0; shift < 64; shift += 8 {
			if byte(differs>>shift) != 0 {
				sortByByte(from, to, shift)
				from, to = to, from
			}
		}
		copy(entries, from)
		return
	}
	ends := sortByByte(from, to, (bits.Len64(differs)-1)&^7)
	parallel.For(len(entries), entriesPerSpan, func(first, last int) {
		start := 0
		for _, end := range ends {
			if first <= start && start < min(last, end) {
				sortByKey(to[start:end], from[start:end])
				copy(from[start:end], to[start:end])
			}
			start = end
		}
	})
}

// sortByByte is a counting sort into another list. It returns where each value of the byte ends.
func sortByByte(from, to []entry, shift int) (ends [256]int) {
	for _, e := range from {
		ends[byte(e.key>>shift)]++
	}
	start := 0
	for digit, count := range ends {
		ends[digit] = start
		start += count
	}
	for _, e := range from {
		digit := byte(e.key >> shift)
		to[ends[digit]] = e
		ends[digit]++
	}
	return ends
}
