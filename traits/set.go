package traits

import (
	"iter"
	"slices"
	"strings"
	"unique"
)

// A Set is the traits that a node has. The zero Set is empty.
type Set struct {
	// Interned, so that a trait costs a large fleet one word and matching
	// compares no text. Sorted by name.
	names []unique.Handle[hashedName]
}

// A hashedName carries the hash that a [Matcher] looks it up by.
type hashedName struct {
	text string
	hash uint64
}

func intern(text string) unique.Handle[hashedName] {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	hash := uint64(offset)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * prime
	}
	return unique.Make(hashedName{text, hash ^ hash>>32})
}

// NewSet returns the set of the names. It takes them as they are: readers use
// [CheckName], where they can say which line is wrong.
func NewSet(names ...string) Set {
	if len(names) == 0 {
		return Set{}
	}
	var room [32]string // spares a fleet one allocation for each node
	sorted := append(room[:0], names...)
	slices.Sort(sorted)
	sorted = slices.Compact(sorted)
	set := Set{names: make([]unique.Handle[hashedName], len(sorted))}
	for i, name := range sorted {
		set.names[i] = intern(name)
	}
	return set
}

// Len returns the number of traits.
func (s Set) Len() int { return len(s.names) }

// Has reports whether the set holds the trait.
func (s Set) Has(name string) bool {
	_, found := slices.BinarySearchFunc(s.names, name, func(h unique.Handle[hashedName], name string) int {
		return strings.Compare(h.Value().text, name)
	})
	return found
}

// All yields the names in order.
func (s Set) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, name := range s.names {
			if !yield(name.Value().text) {
				return
			}
		}
	}
}

// Union returns the traits that are in either set.
func (s Set) Union(other Set) Set {
	return NewSet(slices.AppendSeq(slices.Collect(s.All()), other.All())...)
}

// Without returns the traits of s that are not in other.
func (s Set) Without(other Set) Set {
	return NewSet(slices.DeleteFunc(slices.Collect(s.All()), other.Has)...)
}

// Equal reports whether both sets hold the same traits.
func (s Set) Equal(other Set) bool { return slices.Equal(s.names, other.names) }

// String returns the names in order, with commas between them.
func (s Set) String() string { return strings.Join(slices.Collect(s.All()), ",") }

func (s Set) intersects(other Set) bool {
	for _, name := range other.names {
		if slices.Contains(s.names, name) {
			return true
		}
	}
	return false
}

func (s Set) hasAll(other Set) bool {
	return !slices.ContainsFunc(other.names, func(name unique.Handle[hashedName]) bool { return !s.Has(name.Value().text) })
}
