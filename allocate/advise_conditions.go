package allocate

import (
	"errors"
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/profile"
)

// conditions returns those that a remedy could drop from a role, each once.
func (r *role) conditions() []profile.Condition {
	return slices.CompactFunc(sortedConditions(slices.Concat(r.Require, slices.Concat(r.AnyOf...))), profile.Condition.Equal)
}

// opening has the classes that a role could take without a condition, its judge aside.
func (a *adviser) opening(r *role, without profile.Condition) engine.Opening {
	need := a.need(r, &without)
	need.Prefer = nil
	offers, isNew := a.classes.Offers(need)
	a.meter.Spend(len(a.Size) * oneIf(isNew))
	return engine.Opening{Role: r.index, Offers: offers}
}

// toLoosen returns the roles of a shortage whose conditions are worth a try. If they are too many,
// it takes some that are short, and of those with the same conditions only the first.
func (a *adviser) toLoosen(group []*role, most int) (roles []*role) {
	if len(group) <= most {
		return group
	}
	seen := map[*engine.Offers]bool{}
	for _, r := range group {
		if offers := a.offers(r.index); a.isShort(r) && !seen[offers] && len(roles) < most {
			seen[offers], roles = true, append(roles, r)
		}
	}
	return roles
}

// prepareTrials fills the seats once, in a network that is ready for each condition to be dropped.
func (a *adviser) prepareTrials() {
	if a.CheckOnly || a.MaxMoves != nil {
		return
	}
	var openings []engine.Opening
	for _, shortage := range a.base.Shortages {
		for _, r := range a.toLoosen(a.rolesOf(shortage), mostRolesLoosened) {
			for _, condition := range r.conditions() {
				openings = append(openings, a.opening(r, condition))
			}
		}
	}
	trials, err := engine.NewTrials(a.meter, &a.Problem, openings, nil)
	if !errors.Is(err, engine.ErrTooManyPairs) {
		a.trials, a.err = trials, err
	}
}

// mayGain reports false if a repair shows that a change fills no more seats.
func (a *adviser) mayGain(change engine.Change) (gains bool) {
	if a.trials == nil || a.err != nil {
		return a.err == nil
	}
	gains, a.err = a.trials.Gains(change)
	return gains && a.err == nil
}

// mayRaise is mayGain for a remedy that loosens a rule.
func (a *adviser) mayRaise(remedy Remedy) bool {
	r := a.named[remedy.Role]
	if remedy.Kind != RaiseLimit || r == nil {
		return true
	}
	return a.mayGain(engine.Change{Raised: []engine.Limit{{Role: r.index, Key: a.keyIndex(remedy.By)}}})
}

func (a *adviser) loosenConditions() {
	most := mostRolesLoosened
	if a.trials == nil {
		most = mostRolesSearched
	}
	for _, r := range a.toLoosen(a.group, most) {
		for _, condition := range r.conditions() {
			opening := a.opening(r, condition)
			drop := Remedy{Kind: DropCondition, Shortage: a.shortage, Role: r.Name, Condition: condition}
			inPart := a.staysInPart(drop) // which is quicker to solve than the whole is to repair
			if !inPart && !a.mayGain(engine.Change{Opened: []engine.Opening{opening}}) || !a.helps(&drop) {
				continue
			}
			if instead, ok := a.relaxed(r, condition, opening, drop.gain()); ok {
				a.offer(Remedy{Kind: RelaxCondition, Role: r.Name, Condition: condition, Instead: instead})
			}
			a.found = append(a.found, drop)
		}
	}
}

// tolerateTaints passes over a remedy that asks for more taints than another, to gain no more.
func (a *adviser) tolerateTaints() {
	for _, r := range a.toLoosen(a.group, mostRolesSearched) {
		var kept []Remedy
		for _, remedy := range a.tolerations(r) {
			asGood := func(other Remedy) bool {
				return len(other.Taints) < len(remedy.Taints) && other.gain() >= remedy.gain()
			}
			if a.helps(&remedy) && !slices.ContainsFunc(kept, asGood) {
				kept = append(kept, remedy)
			}
		}
		a.found = append(a.found, kept...)
	}
}

// relaxed moves a condition's bound just far enough to let in so many more nodes. It counts
// idle ones if there are any, since those cost no other role a seat.
func (a *adviser) relaxed(r *role, c profile.Condition, opening engine.Opening, nodes int) (profile.Condition, bool) {
	parts := c.Parts()
	first, last, isRange := parts.Constraint.Bounds()
	if parts.Subject != profile.OnProperty || !isRange || !c.Equal(profile.Property(parts.Name, parts.Constraint).From(parts.Origin)) {
		return profile.Condition{}, false
	}
	var idle, busy []profile.Value
	for _, class := range opening.Offers.Classes() {
		for _, i := range a.classes.Members(class) {
			value := a.Nodes[i].Properties.Get(parts.Name)
			_, likeFirst := value.Compare(first)
			_, likeLast := value.Compare(last)
			switch {
			case !likeFirst && !likeLast || parts.Constraint.Admits(value) || a.offers(r.index).Has(class):
			case a.roleOf[i] == free:
				idle = append(idle, value)
			default:
				busy = append(busy, value)
			}
		}
	}
	if len(idle) == 0 {
		idle = busy
	}
	if value, ok := nthBeyond(idle, first, -1, nodes); ok {
		return profile.Property(parts.Name, between(value, last)).From(parts.Origin), true
	}
	value, ok := nthBeyond(idle, last, 1, nodes)
	return profile.Property(parts.Name, between(first, value)).From(parts.Origin), ok
}

// nthBeyond returns the nth nearest of the values on one side of a bound, or else the farthest.
func nthBeyond(values []profile.Value, bound profile.Value, side, n int) (profile.Value, bool) {
	beyond := slices.DeleteFunc(slices.Clone(values), func(v profile.Value) bool {
		order, _ := v.Compare(bound)
		return order != side
	})
	if len(beyond) == 0 {
		return profile.Value{}, false
	}
	slices.SortFunc(beyond, func(a, b profile.Value) int {
		order, _ := a.Compare(b)
		return side * order
	})
	return beyond[min(max(n, 1), len(beyond))-1], true
}

func between(first, last profile.Value) profile.Constraint {
	switch {
	case !last.Known():
		return profile.AtLeast(first)
	case !first.Known():
		return profile.AtMost(last)
	}
	return profile.Range(first, last)
}
