package traits

import "unique"

// A Matcher tests a set against many terms at once, in time that depends on the
// size of the set and hardly on the number of terms.
type Matcher struct {
	named     map[unique.Handle[string]][]int32 // the terms that name each trait
	forbidden []uint64
}

// NewMatcher prepares to test the terms.
func NewMatcher(terms ...Term) *Matcher {
	m := &Matcher{named: map[unique.Handle[string]][]int32{}, forbidden: make([]uint64, (len(terms)+63)/64)}
	for i, term := range terms {
		for _, name := range term.names.names {
			m.named[name] = append(m.named[name], int32(i))
		}
		if term.forbidden {
			m.forbidden[i/64] |= 1 << (i % 64)
		}
	}
	return m
}

// AppendMatches appends one word to bits for every 64 terms. Bit i%64 of word
// i/64 is set if the set meets term i.
func (m *Matcher) AppendMatches(bits []uint64, set Set) []uint64 {
	bits = append(bits, m.forbidden...)
	met := bits[len(bits)-len(m.forbidden):]
	clear(met)
	for _, name := range set.names {
		for _, i := range m.named[name] {
			met[i/64] |= 1 << (i % 64)
		}
	}
	for w, forbidden := range m.forbidden {
		met[w] ^= forbidden
	}
	return bits
}
