package allocate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/config/source"
)

// Copies returns how many more copies of a role or group fit, without any role of the best plan losing
// a seat that it needs. It is 0 if one of the roles is short already. Nothing more is bought for it.
//
// A copy has the counts, priorities, conditions and rules of the original, and obeys those rules by itself:
// each copy of a gang may be in another rack. So it is with any group of only those roles. A group that
// has other roles too gains the copies as members, though it is atomic without them.
//
// If the error is an [*UndecidedError], so many are known to fit, and more might.
func Copies(ctx context.Context, p Problem, name string) (int, error) {
	m, err := newModel(ctx, p)
	if err != nil {
		return 0, err
	}
	original, err := m.copyable(name)
	if err != nil {
		return 0, err
	}
	planned := m.given
	if len(p.Catalog) == 0 {
		planned = planned.seatsOnly()
	}
	base, err := Solve(ctx, planned, Options{})
	if err != nil {
		return 0, err
	}
	c := copier{model: m, ctx: ctx, fleet: m.WithBought(base.Assignments).withNodes(nil).seatsOnly(), copied: map[string]bool{}, base: base}
	c.fleet.Catalog = nil
	for _, r := range original.roles {
		c.copied[r.Name] = true
	}
	copies, isDecided := 0, true
	if !slices.ContainsFunc(base.Assignments, func(a Assignment) bool { return c.copied[a.Role] && a.Missing() > 0 }) {
		copies, isDecided, err = c.most()
	}
	if err == nil && (!isDecided || doubtsSeats(base)) {
		err = undecidedAbout([]string{name})
	}
	return copies, err
}

func (m *model) copyable(name string) (*subject, error) {
	at := slices.IndexFunc(m.subjects, func(s *subject) bool { return s.name == name })
	if at < 0 {
		return nil, unknownName("role or group", name, slices.Values(each(m.subjects, func(s *subject) string { return s.name })))
	}
	if !slices.ContainsFunc(m.subjects[at].roles, func(r *role) bool { return r.Count > 0 }) {
		return nil, refuse(m.subjects[at].fault(source.Invalid, "needs no seat, so any number of copies would fit"))
	}
	return m.subjects[at], nil
}

// A copier plans a fleet with copies of some of its roles.
type copier struct {
	*model
	ctx    context.Context
	fleet  Problem // with the nodes that the base buys
	copied map[string]bool
	base   Result
}

// most doubles the copies until they do not fit, and then halves the gap. The limit on roles ends that, if nothing else does.
func (c *copier) most() (fits int, isDecided bool, err error) {
	for fails := 0; fails != fits+1; {
		copies := max(1, 2*fits)
		if fails > 0 {
			copies = (fits + fails) / 2
		}
		holds, isSure, err := c.try(copies)
		switch {
		case err != nil:
			return 0, false, err
		case holds:
			fits = copies
		default:
			fails, isDecided = copies, isSure
		}
	}
	return fits, isDecided, nil
}

func (c *copier) try(copies int) (fits, isSure bool, err error) {
	// Only the trials that fail can use their whole budget, and those are about half of a few dozen at most.
	const sharesOfAPlan = 4
	p := c.withCopies(copies)
	budget := c.defaultSteps()
	if p.packs() {
		budget = p.packingSteps()
	}
	p.Steps = max(1, cmp.Or(p.Steps, budget)/sharesOfAPlan)
	result, err := Solve(c.ctx, p, Options{})
	if errors.Is(err, source.OverLimit) {
		return false, false, nil
	} else if err != nil {
		return false, false, err
	}
	isSure = !doubtsSeats(result) || c.base.Complete && provesIncomplete(result)
	isCopy := func(a Assignment) bool { return c.named[a.Role] == nil }
	if slices.ContainsFunc(result.Assignments, func(a Assignment) bool { return isCopy(a) && a.Missing() > 0 }) {
		return false, isSure, nil
	}
	result.Assignments = slices.DeleteFunc(result.Assignments, isCopy)
	return maps.Equal(c.emptySeats(result), c.emptySeats(c.base)), isSure, nil
}

func (c *copier) withCopies(copies int) Problem {
	p, mark := c.fleet, " copy "
	for slices.ContainsFunc(c.subjects, func(s *subject) bool { return strings.Contains(strings.ToLower(s.name), mark) }) {
		mark += "copy "
	}
	nameOf := func(name string, number int) string { return name + mark + strconv.Itoa(number) }
	p.Roles, p.Groups = slices.Clone(p.Roles), nil
	for _, r := range c.fleet.Roles {
		roles, copiesEach := copies, 1
		if own := c.named[r.Name]; len(own.subjects) == 1 && len(own.subjects[0].rules) == 0 && !r.Atomic {
			roles, copiesEach = 1, copies // nothing tells them apart, and a search would try them in every order
		}
		for number := 0; number < roles && c.copied[r.Name]; number++ {
			next := r
			next.Name, next.Count, next.Max, next.Gone = nameOf(r.Name, number), copiesEach*r.Count, 0, nil
			p.Roles = append(p.Roles, next)
		}
	}
	for _, g := range c.fleet.Groups {
		within := slices.DeleteFunc(slices.Clone(g.Roles), func(role string) bool { return !c.copied[role] })
		isCopied := len(within) == len(g.Roles)
		if !isCopied && len(within) > 0 && g.Atomic {
			// With the copies in it, its running seats alone would not complete it, and so would not have to stay.
			p.Groups = append(p.Groups, Group{Name: g.Name, Roles: g.Roles, Atomic: true})
			g.Name, g.Atomic = nameOf(g.Name, 0), false
		}
		g.Roles = slices.Clone(g.Roles)
		for number := 0; number < copies && len(within) > 0; number++ {
			next := g
			next.Name, next.Roles = nameOf(g.Name, number), each(within, func(role string) string { return nameOf(role, number) })
			if isCopied {
				p.Groups = append(p.Groups, next)
			} else {
				g.Roles = append(g.Roles, next.Roles...)
			}
		}
		p.Groups = append(p.Groups, g)
	}
	return p
}
