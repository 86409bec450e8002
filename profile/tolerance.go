package profile

import (
	"math/big"
	"slices"
)

// A tolerance is a constraint widened by a share of each of its values.
type tolerance struct {
	percent Value
	ranges  []Constraint
}

// Within returns a condition on a property that lets the measured value miss a
// nominal bound, or a listed value, by so many percent of it. Firmware keeps some
// memory for itself, for example, so a node of 32GiB reports a little less.
//
// The percentage is a number from 0 to below 100, and replaces an earlier one.
// The condition must come from [Property], with numbers or sizes.
func (c Condition) Within(percent Value) Condition {
	first, last := c.constraint.extremes()
	switch {
	case c.subject != OnProperty || !first.isQuantity() || !last.isQuantity():
		return c.malformed("a tolerance needs a property's bounds or values, as numbers or sizes")
	case percent.kind != numberValue || percent.whole < 0 || percent.whole >= 100:
		return c.malformed("a tolerance is from 0 to below 100 percent, not " + percent.String())
	case percent == Number(0):
		c.tolerance = nil
		return c
	}
	t := &tolerance{percent: percent}
	if !c.constraint.listed {
		t.ranges = []Constraint{{min: t.shift(c.constraint.min, -1), max: t.shift(c.constraint.max, 1)}}
	}
	for _, value := range c.constraint.values {
		t.ranges = append(t.ranges, Constraint{min: t.shift(value, -1), max: t.shift(value, 1)})
	}
	c.tolerance = t
	return c
}

// shift moves a bound outwards, never by more than its share.
func (t *tolerance) shift(bound Value, direction int64) Value {
	if !bound.Known() {
		return bound
	}
	steps := bound.steps()
	slack := new(big.Int).Abs(steps)
	slack.Mul(slack, t.percent.steps()).Quo(slack, big.NewInt(direction*100*billion))
	return fromSteps(bound.kind, steps.Add(steps, slack))
}

func (t *tolerance) admits(value Value) bool {
	return slices.ContainsFunc(t.ranges, func(r Constraint) bool { return r.admits(value) })
}
