package allocate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/allocate/internal/flow"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/limits"
	"github.com/muster/muster/profile"
)

// compiled is a problem in the engine's integers, with what it takes to turn an answer back
// into names. A role has the same index in both.
type compiled struct {
	*model
	engine.Problem
	compileOptions

	matcher *profile.Matcher
	taints  taintMatcher // whose bits follow the matcher's words
	classes *engine.Classes
	keys    []*key // by name
	judged  []*role

	ranking engine.Ranking
	// These say what each of the engine's rules and objectives stands for.
	rules      []ownedRule
	objectives []objective

	arranged arrangements
	mostKept int64
	packed   packed
}

type compileOptions struct {
	Options
	// plain leaves out all that does not decide the seats which roles need: costs, extra seats,
	// shares and arrangements.
	plain bool
	// adjust, if set, can give a plain problem's nodes a cost or a previous role.
	adjust func(node int32, facts *engine.Facts)
}

type ownedRule struct {
	hardRule
	of *subject
}

type objective struct {
	kind  Objective
	term  int // the place of an arrangement or a balance, from 1
	terms engine.Objective
}

func compile(ctx context.Context, p Problem, o compileOptions) (*compiled, error) {
	m, err := newModel(ctx, p)
	if err != nil {
		return nil, err
	}
	return m.compile(o)
}

func (m *model) compile(o compileOptions) (*compiled, error) {
	c := &compiled{model: m, compileOptions: o}
	c.Pairs = limits.WithDefaults(m.Limits).Pairs
	if err := c.classify(); err != nil {
		return nil, err
	}
	if err := c.addRoles(); err != nil {
		return nil, err
	}
	if m.seats != nil {
		if err := c.addSharing(); err != nil {
			return nil, err
		}
	}
	c.rank()
	if o.CheckOnly {
		return c, nil // no rule binds where no node is added
	}
	for _, s := range m.subjects {
		for _, rule := range s.rules {
			rule.compile(c, s)
		}
	}
	c.addObjectives()
	return c, nil
}

// need returns what a role asks of a node, but for one condition if that is not nil.
func (c *compiled) need(r *role, except *profile.Condition) engine.Need {
	return c.needOf(r, except, len(c.tolerant) > 0)
}

// offerNeed leaves out the taints of shared nodes, where a running seat may stay despite one.
func (c *compiled) offerNeed(r *role) engine.Need {
	return c.needOf(r, nil, len(c.tolerant) > 0 && c.seats == nil)
}

func (c *compiled) needOf(r *role, except *profile.Condition, withTaints bool) engine.Need {
	numbered := func(conditions []profile.Condition, others ...int) engine.Conditions {
		bits := append(make(engine.Conditions, 0, len(conditions)+len(others)), others...)
		for _, condition := range conditions {
			if except == nil || !condition.Equal(*except) {
				bits = append(bits, c.matcher.Bit(condition))
			}
		}
		slices.Sort(bits)
		return slices.Compact(bits)
	}
	var tolerance []int
	if withTaints {
		tolerance = []int{64*c.conditionWords() + r.tolerance}
	}
	need := engine.Need{All: numbered(r.needs, tolerance...), Judge: engine.None}
	// Favours take arcs of their own, which pays only for many roles.
	const manyRoles = 256
	need.MayFavour = len(c.roles) >= manyRoles && c.seats == nil && !c.plain && except == nil && len(r.Prefer) > 0 && len(r.keys()) == 0
	if r.Judge != nil && except == nil { // a judge has not seen the nodes that fail the exception
		need.Judge = slices.Index(c.judged, r)
	}
	for _, alternative := range r.AnyOf {
		need.AnyOf = append(need.AnyOf, numbered(alternative))
	}
	for _, name := range r.neededKeys() {
		need.Keys = append(need.Keys, c.keyIndex(name))
	}
	for i := 0; i < len(r.Prefer) && !c.plain; i++ {
		need.Prefer = append(need.Prefer, engine.Preference{When: numbered(r.Prefer[i].When), Weight: r.Prefer[i].Weight})
	}
	return need
}

func (c *compiled) addRoles() error {
	const classesPerBatch = 1 << 22 // so that a problem with too many pairs is refused soon
	pairs := 0
	for roles := range slices.Chunk(c.roles, max(1, classesPerBatch/max(1, len(c.Size)))) {
		offers, fresh := c.classes.OffersOfEach(each(roles, c.offerNeed))
		for k, r := range roles {
			c.Roles = append(c.Roles, engine.Role{Held: int32(len(r.holders)), Count: int32(r.Count), Max: int32(r.most()), Offers: offers[k]})
		}
		scanned := 0
		for _, o := range fresh {
			pairs, scanned = pairs+o.Len(), scanned+oneIf(o.IsShared())
		}
		if pairs > c.Pairs {
			return c.publicError(engine.ErrTooManyPairs)
		}
		if !c.meter.Spend(len(roles) + len(c.Size)*scanned) {
			return c.meter.Err()
		}
	}
	return nil
}

func (c *compiled) offers(role int32) *engine.Offers { return c.Roles[role].Offers }

// rank puts the seats in the order that they are served.
func (c *compiled) rank() {
	var units []*subject
	for _, r := range c.roles {
		if r.unit != nil && r.unit.roles[0] == r {
			units = append(units, r.unit)
		}
		c.ranking.Priority, c.ranking.Had = append(c.ranking.Priority, r.Priority), append(c.ranking.Had, int32(min(r.had, largestCount)))
		c.MoveCost = append(c.MoveCost, r.moveCost())
	}
	slices.SortFunc(units, func(a, b *subject) int { return cmp.Compare(a.name, b.name) })
	c.ranking.Unit, c.ranking.Repack = slices.Repeat([]int32{engine.None}, len(c.roles)), c.repacks()
	for place, unit := range units {
		for _, r := range unit.roles {
			c.ranking.Unit[r.index] = int32(place)
		}
	}
	if c.Problem = *c.Ranked(c.ranking); c.plain {
		c.Problem = *c.SeatsOnly()
	}
}

// addObjectives lists what counts after the seats, in order.
func (c *compiled) addObjectives() {
	shares, kept := objective{kind: ShareObjective}, objective{kind: KeptObjective}
	for _, r := range c.roles {
		if r.Share > 0 {
			shares.terms = append(shares.terms, &engine.Share{Role: r.index, Weight: int64(r.Share), Scale: engine.OrderScale})
		}
	}
	if slices.ContainsFunc(c.Previous, func(role int32) bool { return role != engine.None }) || c.packed.runs {
		kept.terms = engine.Objective{&engine.Kept{ByMoveCost: true}}
	}
	if !c.plain && (kept.terms != nil || c.seats != nil) {
		c.Leeway = each(c.roles, (*role).leeway)
	}
	cost := objective{kind: CostObjective, terms: engine.Objective{engine.Cost{}}}
	var all []objective
	switch {
	case c.plain && c.adjust == nil:
	case c.plain:
		all = []objective{kept, cost}
	case c.Rebalance:
		all = slices.Concat([]objective{c.packed.spend, shares}, c.arranged, c.packed.balances, []objective{kept, cost})
	default:
		all = slices.Concat([]objective{c.packed.spend, shares, kept}, c.arranged, c.packed.balances, []objective{cost})
	}
	for _, o := range all {
		if len(o.terms) > 0 {
			c.objectives, c.Objectives = append(c.objectives, o), append(c.Objectives, o.terms)
		}
	}
}

func (c *compiled) addRule(compiled engine.Rule, rule hardRule, of *subject) {
	c.Rules, c.rules = append(c.Rules, compiled), append(c.rules, ownedRule{rule, of})
}

// scope is for the next rule to be added. It numbers the domains that have only holders as it meets them.
func (c *compiled) scope(name string, roles ...*role) engine.Scope {
	scope := engine.Scope{Roles: indexes(roles), Key: c.keyIndex(name), Origin: int32(len(c.rules))}
	key := c.keys[scope.Key]
	for _, r := range roles {
		for _, i := range r.holders {
			if domain := key.number(&c.Nodes[i]); domain != engine.None {
				if scope.Held == nil {
					scope.Held = map[int32]int32{}
				}
				scope.Held[domain]++
			}
		}
	}
	c.Keys[scope.Key].Domains = len(key.names)
	return scope
}

func indexes(roles []*role) []int32 {
	list := make([]int32, len(roles))
	for i, r := range roles {
		list[i] = r.index
	}
	return list
}

// defaultSteps takes about a second for a thousand nodes, and grows with the fleet up to a limit.
func (m *model) defaultSteps() int64 { return 24_000_000 + 6000*int64(min(len(m.Nodes), 50_000)) }

func (m *model) steps() int64 { return cmp.Or(m.Steps, m.defaultSteps()) }

// stepsEach shares the budget among the solves that one question takes.
func (m *model) stepsEach(solves int) int64 { return max(1, m.steps()/int64(max(1, solves))) }

// publicError turns the engine's refusals into bad input.
func (c *compiled) publicError(err error) error {
	switch {
	case errors.Is(err, engine.ErrTooManyPairs):
		return refuse(source.Diagnostic{Kind: source.OverLimit, Message: fmt.Sprintf(
			"the problem has more than %d pairs of a role and a kind of node that can take it", c.Pairs)})
	case errors.Is(err, engine.ErrTooManySeats):
		return refuse(c.tooManySeats())
	case errors.Is(err, flow.ErrOverflow):
		return refuse(source.Diagnostic{Kind: source.OverLimit, Message: err.Error() + "; use smaller costs and weights"})
	}
	return err
}
