package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// costs returns the part of an objective that the network can express, and the terms
// that it cannot.
func (n *network) costs(objective Objective) (costs flow.Costs, loose []Term) {
	for _, term := range objective {
		if !term.price(n, &costs) {
			loose = append(loose, term)
		}
	}
	return costs, loose
}

// minimize makes the flow cheapest, and returns the potentials that prove it, or nil if
// all flows cost the same. Unless it is the last, it leaves only the cheapest flows
// possible. So no weights need to keep objectives apart, and no sum outgrows its own range.
func (n *network) minimize(objective Objective, last bool) []int64 {
	costs, _ := n.costs(objective)
	if slices.ContainsFunc(costs.Curves, n.canVary) {
		return n.Reoptimize(costs, nil)
	}
	if costs.Linear == nil {
		return nil
	}
	var potential []int64
	if cost, ok := objective[0].(Cost); ok {
		potential = cost.minimize(n, costs.Linear)
	} else if n.HasFewHubs() {
		potential = n.Minimize(costs.Linear, nil)
	} else {
		return n.Reoptimize(costs, nil)
	}
	if !last {
		n.KeepCheapest(costs.Linear, potential)
	}
	return potential
}

func (n *network) canVary(c flow.Curve) bool {
	low, high := n.Bounds(c.Arc)
	return low < high
}

// linear returns the linear costs, which it makes at the first call.
func (n *network) linear(costs *flow.Costs) []int64 {
	if costs.Linear == nil {
		costs.Linear = make([]int64, n.Arcs())
	}
	return costs.Linear
}

// priceLevel claims the arcs of a role's level for a term. Only a term on one role can
// have them, and only one term of each objective.
func (c *claims) priceLevel(term Term, scope *Scope, likeness ...any) {
	if len(scope.Roles) != 1 {
		return
	}
	l := c.level(scope.Roles[0], scope, c.objective, likeness)
	if l.pricedBy == nil {
		l.pricedBy = map[int]Term{}
	}
	if l.pricedBy[c.objective] == nil {
		l.everyDomain, l.pricedBy[c.objective] = true, term
	}
}

// priceDomains puts a curve on each arc that priceLevel claimed for a term. Marginal gives
// the cost of one more member in a domain that has so many. Costs may be nil.
func (n *network) priceDomains(term Term, scope *Scope, costs *flow.Costs, marginal func(members int64) int64) (carried bool) {
	t := n.treeOf[scope.Roles[0]]
	l := t.level(scope.Key)
	if l == nil || len(scope.Roles) != 1 {
		return false
	}
	if t.roles[0] != scope.Roles[0] {
		return true // its twin's term stands for both
	}
	carried = false
	for _, owner := range l.pricedBy {
		carried = carried || owner == term
	}
	if !carried || costs == nil {
		return carried
	}
	// Twins share a domain's nodes equally, so the cost rises once for each round of them.
	twins := int32(len(t.roles))
	curve := func(held int32) func(int32) int64 {
		return func(flow int32) int64 { return marginal(int64(held + flow/twins)) }
	}
	withoutHolders := curve(0)
	for _, d := range l.arcs {
		c := flow.Curve{Arc: d.arc, Marginal: withoutHolders}
		if held := scope.Held[d.domain]; held > 0 {
			c.Marginal = curve(held)
		}
		costs.Curves = append(costs.Curves, c)
	}
	return true
}
