package engine

import (
	"math/bits"
	"slices"
)

// A rowSet numbers distinct rows of one width. Unlike a map, it allocates nothing
// for a row.
type rowSet struct {
	width int
	most  int // rows
	data  []uint64
	count int32
	slots []rowSlot // by hash, with linear probing; a power of two long
}

// A rowSlot has a row's hash, so that other rows pass it without a look at the data.
type rowSlot struct {
	hash uint32
	row  int32 // its number plus one
}

func (s *rowSet) row(n int32) []uint64 { return s.data[int(n)*s.width:][:s.width] }

// rowsAtOnce are enough to keep the processor busy while it fetches their slots.
const rowsAtOnce = 64

// add takes up to rowsAtOnce rows, end to end, and returns their numbers. A large table does not fit the
// cache, and a loop that only reads slots lets the processor fetch many at once.
func (s *rowSet) add(rows []uint64) (numbers [rowsAtOnce]int32) {
	count := len(rows) / s.width
	s.reserve(count)
	var hashes [rowsAtOnce]uint32
	for i := range count {
		var hash uint64
		for _, word := range rows[i*s.width:][:s.width] {
			hash = Mix(hash, word)
		}
		hashes[i] = uint32(hash)
	}
	var homes [rowsAtOnce]rowSlot
	for i, hash := range hashes[:count] {
		homes[i] = s.slots[hash&uint32(len(s.slots)-1)]
	}
	for i, hash := range hashes[:count] {
		row, found := rows[i*s.width:][:s.width], &homes[i]
		if !s.holds(*found, hash, row) {
			found = s.find(hash, row)
		}
		if found.row == 0 {
			s.data, s.count = append(s.data, row...), s.count+1
			*found = rowSlot{hash, s.count}
		}
		numbers[i] = found.row - 1
	}
	return numbers
}

// reserve keeps the table at most half full after some more rows.
func (s *rowSet) reserve(more int) {
	if 2*(int(s.count)+more) <= len(s.slots) {
		return
	}
	old := s.slots
	s.slots = make([]rowSlot, max(4*rowsAtOnce, 4*len(old)))
	clear(s.slots) // a fresh page that is read before it is written faults twice
	s.data = slices.Grow(s.data, min(len(s.slots)/2, s.most)*s.width-len(s.data))
	for _, used := range old {
		if used.row != 0 {
			*s.find(used.hash, nil) = used
		}
	}
}

func (s *rowSet) holds(slot rowSlot, hash uint32, row []uint64) bool {
	return slot.hash == hash && slot.row != 0 && slices.Equal(s.row(slot.row-1), row)
}

// find returns the slot of a row, or the empty one where it belongs.
func (s *rowSet) find(hash uint32, row []uint64) *rowSlot {
	for at, lowBits := hash, uint32(len(s.slots)-1); ; at++ {
		if found := &s.slots[at&lowBits]; found.row == 0 || s.holds(*found, hash, row) {
			return found
		}
	}
}

// Mix folds a word into a hash. The constants are odd and have no pattern.
func Mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash*0xd6e8feb86659fd93+word+1, 0x9e3779b97f4a7c15)
	return high ^ low
}
