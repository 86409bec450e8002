package traits

import (
	"math/bits"
	"slices"
	"unique"
)

// A Matcher tests a set against many terms at once, in time that depends on the
// size of the set and hardly on the number of terms.
type Matcher struct {
	// A table by each name's own hash, with linear probing. A Go map would hash
	// the name again for every node, which takes a third of planning a large fleet.
	slots     []slot
	forbidden []uint64
}

// A slot has the terms of one word that name one trait.
type slot struct {
	name  unique.Handle[hashedName]
	terms uint64
	word  int
	more  bool // another slot for this one's hash follows
}

// NewMatcher prepares to test the terms.
func NewMatcher(terms ...Term) *Matcher {
	names := 0
	for _, term := range terms {
		names += term.names.Len()
	}
	// Mostly empty, so that a look-up seldom needs a second slot.
	m := &Matcher{slots: make([]slot, 8<<bits.Len(uint(names))), forbidden: make([]uint64, (len(terms)+63)/64)}
	for i, term := range terms {
		for _, name := range term.names.names {
			at := name.Value().hash
			for s := m.slot(at); s.terms != 0 && (s.name != name || s.word != i/64); s = m.slot(at) {
				s.more = true
				at++
			}
			s := m.slot(at)
			s.name, s.word, s.terms = name, i/64, s.terms|1<<(i%64)
		}
		if term.forbidden {
			m.forbidden[i/64] |= 1 << (i % 64)
		}
	}
	return m
}

func (m *Matcher) slot(at uint64) *slot { return &m.slots[at&uint64(len(m.slots)-1)] }

// AppendMatches appends one word to bits for every 64 terms. Bit i%64 of word
// i/64 is set if the set meets term i.
func (m *Matcher) AppendMatches(bits []uint64, set Set) []uint64 {
	if len(m.forbidden) == 0 {
		return bits
	}
	bits = slices.Grow(bits, len(m.forbidden))[:len(bits)+len(m.forbidden)]
	met := bits[len(bits)-len(m.forbidden):]
	clear(met)
	for _, name := range set.names {
		for at, more := name.Value().hash, true; more; at++ {
			s := m.slot(at)
			terms := s.terms
			if s.name != name {
				terms = 0
			}
			met[s.word] |= terms
			more = s.more
		}
	}
	for w, forbidden := range m.forbidden {
		met[w] ^= forbidden
	}
	return bits
}
