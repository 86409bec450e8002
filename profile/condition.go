package profile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/traits"
)

// A Condition is one test of a [Machine]. A job's needs are a list of them, all
// of which must be met, so needs from several places join by append.
type Condition struct {
	subject    Subject
	name       string
	term       traits.Term
	constraint Constraint
	origin     string
}

// A Subject is the part of a machine that a condition tests. More will be added.
type Subject string

// The subjects of conditions.
const (
	OnTrait    Subject = "trait"
	OnProperty Subject = "property"
	OnLabel    Subject = "label"
)

// Trait is met by a machine whose traits match the term.
func Trait(term traits.Term) Condition { return Condition{subject: OnTrait, term: term} }

// Traits returns a condition for each term of the requirement.
func Traits(requirement traits.Requirement) []Condition {
	var conditions []Condition
	for _, term := range requirement.Terms() {
		conditions = append(conditions, Trait(term))
	}
	return conditions
}

// Property is met by a machine that has the property, with a value that the
// constraint admits.
func Property(name string, constraint Constraint) Condition {
	if values, listed := constraint.Values(); listed {
		for i, value := range values {
			values[i] = canonical(name, value)
		}
		constraint = Enum(values...)
	}
	return Condition{subject: OnProperty, name: name, constraint: constraint}
}

// Label is met by a machine that has the label, with one of the values.
func Label(key string, oneOf ...string) Condition {
	values := make([]Value, len(oneOf))
	for i, text := range oneOf {
		values[i] = Text(text)
	}
	return Condition{subject: OnLabel, name: key, constraint: Enum(values...)}
}

// From returns the condition with a note of what asked for it, such as a flavor
// or a config document, for explanations to repeat.
func (c Condition) From(origin string) Condition {
	c.origin = origin
	return c
}

// Origin returns what was given to [Condition.From].
func (c Condition) Origin() string { return c.origin }

// Subject returns the part of a machine that the condition tests.
func (c Condition) Subject() Subject { return c.subject }

// Name returns the property or label that the condition tests.
func (c Condition) Name() string { return c.name }

// Term returns what a condition on traits demands.
func (c Condition) Term() traits.Term { return c.term }

// Constraint returns the values that a condition on a property or label admits.
func (c Condition) Constraint() Constraint { return c.constraint }

// Met reports whether the machine meets the condition.
func (c Condition) Met(m Machine) bool {
	if c.subject == OnTrait {
		return c.term.Matches(m.Traits)
	}
	return c.constraint.Admits(c.actual(&m))
}

// Equal reports whether both conditions test the same and have the same origin.
func (c Condition) Equal(other Condition) bool { return c.String() == other.String() }

// String returns words such as "memory at least 64GiB, required by large".
// Conditions that test different things never read the same.
func (c Condition) String() string {
	if c.origin == "" {
		return c.demand()
	}
	return c.demand() + ", required by " + prose.Line(c.origin)
}

func (c Condition) demand() string {
	switch {
	case c.subject == OnProperty:
		return prose.Name(c.name) + " " + c.constraint.String()
	case c.subject == OnLabel:
		return "label " + prose.Name(c.name) + "=" + c.constraint.describe(labelText)
	case c.term.Forbidden():
		return "no trait " + traitNames(c.term.Names(), "or")
	}
	return "trait " + traitNames(c.term.Names(), "or")
}

func labelText(value Value) string { return prose.Name(value.text) }

func traitNames(set traits.Set, between string) string {
	var names []string
	for name := range set.All() {
		names = append(names, prose.Name(name))
	}
	return strings.Join(names, " "+between+" ")
}

// actual returns what the machine has in the place that the condition tests.
func (c *Condition) actual(m *Machine) Value {
	switch c.subject {
	case OnProperty:
		return m.Properties.Get(c.name)
	case OnLabel:
		if text, ok := m.Labels.Get(c.name); ok {
			return Text(text)
		}
	case OnTrait:
	}
	return Value{}
}

// A Mismatch is a condition that a machine does not meet, and what it has instead.
type Mismatch struct {
	_ [0]func()

	Condition Condition
	// Actual is the machine's property or label. It is unknown if the machine has
	// none, and for a trait.
	Actual Value
}

// Mismatches returns the conditions that the machine does not meet, in order.
func Mismatches(conditions []Condition, m Machine) []Mismatch {
	var failed []Mismatch
	for _, c := range conditions {
		if !c.Met(m) {
			failed = append(failed, Mismatch{Condition: c, Actual: c.actual(&m)})
		}
	}
	return failed
}

// String returns words such as "has memory 32GiB, needs at least 64GiB".
func (m Mismatch) String() string {
	c := m.Condition
	var text string
	switch {
	case c.subject == OnTrait && c.term.Forbidden():
		text = "has the forbidden trait " + traitNames(c.term.Names(), "and")
	case c.subject == OnTrait:
		text = "lacks " + c.demand()
	case c.subject == OnLabel && m.Actual.Known():
		text = fmt.Sprintf("has label %s=%s, needs %s", prose.Name(c.name), labelText(m.Actual), c.constraint.describe(labelText))
	case c.subject == OnLabel:
		text = "lacks " + c.demand()
	case m.Actual.Known():
		text = fmt.Sprintf("has %s %s, needs %s", prose.Name(c.name), m.Actual, c.constraint)
	default:
		text = fmt.Sprintf("has no known %s, needs %s", prose.Name(c.name), c.constraint)
	}
	if c.origin != "" {
		text += " (required by " + prose.Line(c.origin) + ")"
	}
	return text
}

// CheckConditions returns an error if a condition is malformed, or if the
// conditions contradict each other on a trait, a property or a label. Its kind
// is [source.Invalid] or [source.Conflict].
func CheckConditions(conditions []Condition) error {
	var terms []traits.Term
	for i, c := range conditions {
		switch {
		case c.subject == "":
			return fmt.Errorf("%w condition: it is the zero Condition", source.Invalid)
		case c.subject == OnTrait:
			terms = append(terms, c.term)
		case c.name == "":
			return fmt.Errorf("%w condition: the %s has no name", source.Invalid, c.subject)
		case c.constraint.Empty():
			return fmt.Errorf("%w condition on the %s %s: it admits no value", source.Invalid, c.subject, prose.Name(c.name))
		default:
			if err := checkAgainstEarlier(c, conditions[:i]); err != nil {
				return err
			}
		}
	}
	_, err := traits.NewRequirement(terms...)
	if contradiction, ok := errors.AsType[*traits.ContradictionError](err); ok {
		if origins := originsOf(conditions, contradiction.Term); len(origins) > 0 {
			return fmt.Errorf("%w, by %s", err, prose.List(origins, prose.Line, "and"))
		}
	}
	return err
}

func checkAgainstEarlier(c Condition, earlier []Condition) error {
	together := c.constraint
	for _, other := range earlier {
		if other.subject != c.subject || other.name != c.name {
			continue
		}
		if together = together.Intersect(other.constraint); together.Empty() {
			return fmt.Errorf("%w: no machine has both %s, and %s", source.Conflict, other, c)
		}
	}
	return nil
}

// originsOf names what required a term and what forbade its traits.
func originsOf(conditions []Condition, required traits.Term) []string {
	var origins []string
	for _, c := range conditions {
		involved := c.term.Equal(required) || c.term.Forbidden() && required.Matches(c.term.Names())
		if involved && c.origin != "" && !slices.Contains(origins, c.origin) {
			origins = append(origins, c.origin)
		}
	}
	return origins
}
