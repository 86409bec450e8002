package profile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/prose"
)

// A Constraint is the values that a property may take: a fixed one, an enum or
// a range. None admits an unknown value. The zero Constraint admits all others.
//
// Constraints are kept in a normal form, so an enum of one value and a range
// with equal ends are both that fixed value.
type Constraint struct {
	listed   bool
	values   []Value // if listed: sorted, each once
	min, max Value   // otherwise: inclusive, and unknown where open
}

// Fixed admits one value.
func Fixed(value Value) Constraint { return Enum(value) }

// Enum admits each of the values.
func Enum(values ...Value) Constraint {
	values = slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return !v.Known() })
	slices.SortFunc(values, compareValues)
	return Constraint{listed: true, values: slices.Compact(values)}
}

// Range admits both ends and everything between. It is empty unless the ends
// are two numbers or two sizes, in order.
func Range(first, last Value) Constraint { return AtLeast(first).Intersect(AtMost(last)) }

// AtLeast admits a number or size and all above it.
func AtLeast(first Value) Constraint {
	if !first.isQuantity() {
		return Enum()
	}
	return Constraint{min: first}
}

// AtMost admits a number or size and all below it.
func AtMost(last Value) Constraint {
	if !last.isQuantity() {
		return Enum()
	}
	return Constraint{max: last}
}

// Admits reports whether the value meets the constraint.
func (c Constraint) Admits(value Value) bool { return c.admits(value) }

func (c *Constraint) admits(value Value) bool {
	if c.listed {
		const fasterToScan = 8
		if len(c.values) <= fasterToScan {
			return slices.Contains(c.values, value)
		}
		_, found := slices.BinarySearchFunc(c.values, value, compareValues)
		return found
	}
	return value.Known() && (!c.min.Known() || atMost(&c.min, &value)) && (!c.max.Known() || atMost(&value, &c.max))
}

// atMost is false for values of different kinds.
func atMost(a, b *Value) bool {
	if a.kind != b.kind || a.whole != b.whole {
		return a.kind == b.kind && a.whole < b.whole
	}
	return compareValues(*a, *b) <= 0
}

// Intersect admits what both admit.
func (c Constraint) Intersect(other Constraint) Constraint {
	if other.listed {
		c, other = other, c
	}
	if c.listed {
		return Enum(slices.DeleteFunc(slices.Clone(c.values), func(v Value) bool { return !other.Admits(v) })...)
	}
	kind := max(c.min.kind, c.max.kind, other.min.kind, other.max.kind)
	for _, end := range []Value{c.min, c.max, other.min, other.max} {
		if end.Known() && end.kind != kind {
			return Enum()
		}
	}
	if compareValues(other.min, c.min) > 0 { // unknown sorts first
		c.min = other.min
	}
	if !c.max.Known() || other.max.Known() && compareValues(other.max, c.max) < 0 {
		c.max = other.max
	}
	if order, closed := c.min.Compare(c.max); closed && order == 0 {
		return Fixed(c.min)
	} else if order > 0 {
		return Enum()
	}
	return c
}

// Contains reports whether the constraint admits all that other admits.
func (c Constraint) Contains(other Constraint) bool {
	if other.listed {
		return !slices.ContainsFunc(other.values, func(v Value) bool { return !c.admits(v) })
	}
	first, last := other.extremes()
	if !first.Known() {
		return c.Equal(other)
	}
	if !c.listed {
		return c.admits(first) && c.admits(last)
	}
	// Values are discrete, so an enum can hold all of a short range.
	for v := first; c.admits(v); v = v.step(1) {
		if v == last {
			return true
		}
	}
	return false
}

// extremes returns the least and the greatest value admitted, which for an open
// range is as far as the type goes. They are unknown for none, or all, values.
func (c *Constraint) extremes() (first, last Value) {
	if c.listed {
		if len(c.values) == 0 {
			return Value{}, Value{}
		}
		return c.values[0], c.values[len(c.values)-1]
	}
	first, last = limitsOf(max(c.min.kind, c.max.kind))
	return cmp.Or(c.min, first), cmp.Or(c.max, last)
}

// Empty reports whether the constraint admits nothing.
func (c Constraint) Empty() bool { return c.listed && len(c.values) == 0 }

func (c Constraint) isAny() bool { return c.Equal(Constraint{}) }

// Values returns the values of a fixed or enum constraint, in ascending order.
// It reports false for a range.
func (c Constraint) Values() (values []Value, ok bool) { return slices.Clone(c.values), c.listed }

// Bounds returns the ends of a range, unknown where it is open. It reports
// false for a fixed or enum constraint.
func (c Constraint) Bounds() (first, last Value, ok bool) { return c.min, c.max, !c.listed }

// Equal reports whether both are the same constraint.
func (c Constraint) Equal(other Constraint) bool {
	return c.listed == other.listed && c.min == other.min && c.max == other.max && slices.Equal(c.values, other.values)
}

// String returns words such as "at least 64GiB" or "16 or 32".
func (c Constraint) String() string { return c.describe(Value.String) }

func (c Constraint) describe(show func(Value) string) string {
	switch {
	case c.Empty():
		return "nothing"
	case c.listed:
		words := make([]string, len(c.values))
		for i, value := range c.values {
			words[i] = show(value)
		}
		return strings.Join(words, " or ")
	case c.min.Known() && c.max.Known():
		return show(c.min) + " to " + show(c.max)
	case c.min.Known():
		return "at least " + show(c.min)
	case c.max.Known():
		return "at most " + show(c.max)
	}
	return "any value"
}

// brief is String with a long list cut.
func (c Constraint) brief() string {
	if len(c.values) == 0 {
		return c.String()
	}
	return prose.List(c.values, Value.String, "or")
}

// nearest returns the admitted value that is closest to one of the same type:
// the lower of two, and the first text unless that one is admitted.
func (c *Constraint) nearest(to Value) Value {
	if c.admits(to) {
		return to
	}
	best, last := c.extremes()
	for _, value := range append([]Value{last}, c.values...) {
		if to.isQuantity() && cmp.Or(compareValues(distance(value, to), distance(best, to)), compareValues(value, best)) < 0 {
			best = value
		}
	}
	return best
}
