package traits

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
)

// A Term is one demand on a set of traits: it has a trait, lacks one, or has
// one of several. The zero Term is one of none, which no set meets.
type Term struct {
	names     Set
	forbidden bool
}

// Has demands a trait.
func Has(name string) Term { return Term{names: NewSet(name)} }

// Lacks demands that a trait is absent.
func Lacks(name string) Term { return Term{names: NewSet(name), forbidden: true} }

// OneOf demands at least one of the traits.
func OneOf(names ...string) Term { return Term{names: NewSet(names...)} }

// Names returns the traits that the term speaks of.
func (t Term) Names() Set { return t.names }

// Forbidden reports whether the term came from [Lacks].
func (t Term) Forbidden() bool { return t.forbidden }

// Matches reports whether the set meets the term.
func (t Term) Matches(set Set) bool { return set.intersects(t.names) != t.forbidden }

// Equal reports whether both terms demand the same.
func (t Term) Equal(other Term) bool {
	return t.forbidden == other.forbidden && t.names.Equal(other.names)
}

// String returns the term as Placement writes it: "A", "!A" or "in:A,B".
func (t Term) String() string {
	switch {
	case t.forbidden:
		return "!" + t.names.String()
	case t.names.Len() == 1:
		return t.names.String()
	}
	return "in:" + t.names.String()
}

// A Requirement is terms that must all hold, and that some set can meet. The
// zero Requirement is met by every set.
type Requirement struct {
	terms []Term // sorted, each once
}

// NewRequirement joins terms. A malformed name is an error of kind
// [source.Invalid], and terms that no set can meet give a [*ContradictionError].
func NewRequirement(terms ...Term) (Requirement, error) {
	terms = slices.Clone(terms)
	slices.SortFunc(terms, func(a, b Term) int {
		return cmp.Or(cmp.Compare(a.names.String(), b.names.String()), cmp.Compare(a.String(), b.String()))
	})
	terms = slices.CompactFunc(terms, Term.Equal)
	var forbidden []string
	for _, term := range terms {
		if term.names.Len() == 0 {
			return Requirement{}, fmt.Errorf("%w requirement: \"in:\" needs at least one trait", source.Invalid)
		}
		for name := range term.names.All() {
			if err := checkForm(name); err != nil {
				return Requirement{}, err
			}
			if term.forbidden {
				forbidden = append(forbidden, name)
			}
		}
	}
	// The set of all traits that are not forbidden meets any requirement that can be met.
	lacking := NewSet(forbidden...)
	for _, term := range terms {
		if !term.forbidden && lacking.hasAll(term.names) {
			return Requirement{}, &ContradictionError{Term: term}
		}
	}
	return Requirement{terms: terms}, nil
}

// ParseRequirement reads values of Placement's "required" parameter, all of
// which must hold. Each is a list such as "A,!B", or "in:A,B" for one of several.
func ParseRequirement(values ...string) (Requirement, error) {
	var terms []Term
	for _, value := range values {
		list, anyOf := strings.CutPrefix(strings.TrimSpace(value), "in:")
		names := strings.Split(list, ",")
		for i, item := range names {
			item = strings.TrimSpace(item)
			names[i] = strings.TrimLeft(item, "!")
			negated := names[i] != item
			switch {
			case strings.HasPrefix(names[i], "in:"):
				return Requirement{}, fmt.Errorf(`%w requirement %q: "in:" must come first, and cannot be negated`, source.Invalid, value)
			case anyOf && negated:
				return Requirement{}, fmt.Errorf(`%w requirement %q: "!" cannot be used inside "in:"`, source.Invalid, value)
			case negated:
				terms = append(terms, Lacks(names[i]))
			case !anyOf:
				terms = append(terms, Has(names[i]))
			}
		}
		if anyOf {
			terms = append(terms, OneOf(names...))
		}
	}
	return NewRequirement(terms...)
}

// Terms returns the terms, each once, in order of their traits' names.
func (r Requirement) Terms() []Term { return slices.Clone(r.terms) }

// Matches reports whether the set meets every term.
func (r Requirement) Matches(set Set) bool {
	return !slices.ContainsFunc(r.terms, func(t Term) bool { return !t.Matches(set) })
}

// Equal reports whether both have the same terms.
func (r Requirement) Equal(other Requirement) bool {
	return slices.EqualFunc(r.terms, other.terms, Term.Equal)
}

// String returns the terms with spaces between them. [ParseRequirement] reads
// back its fields.
func (r Requirement) String() string {
	words := make([]string, len(r.terms))
	for i, term := range r.terms {
		words[i] = term.String()
	}
	return strings.Join(words, " ")
}

// A ContradictionError says that every trait of a required term is also
// forbidden. It is of kind [source.Conflict].
type ContradictionError struct {
	Term Term
}

// Error names the traits.
func (e *ContradictionError) Error() string {
	names := slices.Collect(e.Term.names.All())
	if len(names) == 1 {
		return fmt.Sprintf("the trait %s is both required and forbidden", names[0])
	}
	return fmt.Sprintf("one of the traits %s is required, but all are forbidden", prose.Names(names))
}

// Unwrap returns [source.Conflict].
func (e *ContradictionError) Unwrap() error { return source.Conflict }
