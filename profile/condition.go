package profile

import (
	"strconv"
	"strings"

	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/traits"
)

// A Condition is one test of a [Machine]. A job's needs are a list of them, all
// of which must be met, so needs from several places join by append.
//
// Making a condition never fails. A malformed one is met by no machine, and
// [CheckConditions] says what is wrong with it.
type Condition struct {
	subject    Subject
	name       string
	term       traits.Term
	constraint Constraint
	ifKnown    bool
	origin     string
	fault      string // why it is malformed

	// At most one of these is set.
	comparison *comparison
	tolerance  *tolerance
	devices    *deviceTest
}

// A Subject is the part of a machine that a condition tests. More will be added.
type Subject string

// The subjects of conditions.
const (
	OnTrait    Subject = "trait"
	OnProperty Subject = "property"
	OnLabel    Subject = "label"
	OnDevice   Subject = "device"
)

// Trait is met by a machine whose traits match the term.
func Trait(term traits.Term) Condition { return Condition{subject: OnTrait, term: term} }

// HasTrait is met by a machine that has the trait.
func HasTrait(name string) Condition { return Trait(traits.Has(name)) }

// LacksTrait is met by a machine without the trait.
func LacksTrait(name string) Condition { return Trait(traits.Lacks(name)) }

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
	return Condition{subject: OnProperty, name: name, constraint: canonicalConstraint(name, constraint)}
}

// MinCPUs is met by a machine with at least so many [CPUs].
func MinCPUs(n int64) Condition { return Property(CPUs, AtLeast(Number(n))) }

// MinMemory is met by a machine with at least so much [Memory].
func MinMemory(n int64, unit Unit) Condition { return Property(Memory, AtLeast(Size(n, unit))) }

// MinStorage is met by a machine with at least so much [Storage].
func MinStorage(n int64, unit Unit) Condition { return Property(Storage, AtLeast(Size(n, unit))) }

// Label is met by a machine that has the label, with one of the values.
func Label(key string, oneOf ...string) Condition {
	return Condition{subject: OnLabel, name: key, constraint: enumOfTexts(oneOf)}
}

func enumOfTexts(texts []string) Constraint {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = Text(text)
	}
	return Enum(values...)
}

// From returns the condition with a note of what asked for it, such as a flavor
// or a config document, for explanations to repeat.
func (c Condition) From(origin string) Condition {
	c.origin = origin
	return c
}

// IfKnown returns a condition on a property or label that is also met by a
// machine without it.
func (c Condition) IfKnown() Condition {
	if c.fault != "" || c.subject != OnProperty && c.subject != OnLabel {
		return c.malformed("only a property or label can be unknown")
	}
	c.ifKnown = true
	return c
}

// malformed returns a condition that nothing meets, and keeps an earlier cause.
func (c Condition) malformed(cause string) Condition {
	if c.fault != "" {
		return c
	}
	return Condition{subject: c.subject, name: c.name, constraint: Enum(), origin: c.origin, fault: "(" + c.demand() + "): " + cause}
}

// Met reports whether the machine meets the condition.
func (c Condition) Met(m Machine) bool { return c.met(&m) }

func (c *Condition) met(m *Machine) bool {
	switch {
	case c.subject == OnTrait:
		return c.term.Matches(m.Traits)
	case c.devices != nil:
		devices, known := m.Devices.table.get(c.name)
		return known && c.devices.met(devices, &c.constraint)
	}
	return c.accepts(c.actual(m))
}

// actual returns the machine's property or label that the condition tests.
func (c *Condition) actual(m *Machine) Value {
	switch c.subject {
	case OnProperty:
		return m.Properties.Get(c.name)
	case OnLabel:
		if text, ok := m.Labels.Get(c.name); ok {
			return Text(text)
		}
	case OnTrait, OnDevice:
	}
	return Value{}
}

// accepts judges a value of the property or label that the condition tests.
func (c *Condition) accepts(value Value) bool {
	switch {
	case !value.Known():
		return c.ifKnown
	case c.comparison != nil:
		return c.comparison.holds(value)
	case c.tolerance != nil:
		return c.tolerance.admits(value)
	}
	return c.constraint.admits(value)
}

// Equal reports whether both conditions test the same and have the same origin.
func (c Condition) Equal(other Condition) bool {
	return c.origin == other.origin && c.demand() == other.demand()
}

// String returns words such as "memory at least 64GiB, required by large".
// Conditions that test different things never read the same.
func (c Condition) String() string {
	if c.origin == "" {
		return c.demand()
	}
	return c.demand() + ", required by " + prose.Line(c.origin)
}

// demand is also the condition's identity. A name or value that could be taken
// for one of the words around it is therefore quoted.
func (c Condition) demand() string {
	switch {
	case c.fault != "":
		return "malformed condition " + c.fault
	case c.devices != nil:
		return c.devices.describe(c.name, c.constraint)
	case c.subject == OnProperty:
		return propertyWord(c.name) + " " + c.wanted()
	case c.subject == OnLabel:
		return c.labelDemand()
	case c.term.Forbidden():
		return "no trait " + traitNames(c.term.Names(), "or")
	}
	return "trait " + traitNames(c.term.Names(), "or")
}

func (c Condition) labelDemand() string {
	label := "label " + labelKey(c.name)
	switch {
	case c.forbidsLabel():
		return "no " + label
	case c.comparison != nil && c.comparison.op == notIn:
		return "no " + label + "=" + c.comparison.excluded.describe(labelText)
	case c.constraint.listed:
		return label + "=" + c.wanted()
	case c.comparison == nil && !c.ifKnown:
		return label
	}
	return label + " " + c.wanted()
}

func (c *Condition) forbidsLabel() bool {
	return c.subject == OnLabel && c.ifKnown && c.constraint.Empty()
}

// wanted describes the values that a condition on a property or label accepts.
func (c Condition) wanted() string {
	text := c.constraint.String()
	switch {
	case c.comparison != nil:
		text = c.comparison.describe()
	case c.tolerance != nil:
		text += " within " + c.tolerance.percent.String() + "%"
	case c.subject == OnLabel:
		text = c.constraint.describe(labelText)
	}
	if c.ifKnown {
		text += " if known"
	}
	return text
}

func propertyWord(name string) string {
	switch name {
	case "trait", "label", "no", "only", "at", "exactly", "from", "any", "malformed":
		return strconv.Quote(name)
	}
	return prose.Name(name)
}

func labelKey(key string) string {
	if strings.Contains(key, "=") {
		return strconv.Quote(key)
	}
	return prose.Name(key)
}

func labelText(value Value) string {
	if value.text == "nothing" {
		return strconv.Quote(value.text)
	}
	return prose.Name(value.text)
}

func traitNames(set traits.Set, between string) string {
	names := make([]string, 0, 4) // on the stack, as nearly all conditions name one trait
	for name := range set.All() {
		names = append(names, prose.Name(name))
	}
	return strings.Join(names, " "+between+" ")
}
