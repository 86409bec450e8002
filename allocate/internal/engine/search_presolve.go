package engine

import (
	"slices"
)

// A presolver lets rules take away offers and seats that no valid plan can use. That makes
// the bounds of a search sharper, and spares its moves. Like roles still share their offers.
type presolver struct {
	*Problem
	tiers []roleTiers
	nodes map[domainsOf][]int32
	large map[largeDomains]*Offers
}

type domainsOf struct {
	offers *Offers
	key    int32
}

type largeDomains struct {
	domainsOf
	nodes int64
}

func (p *Problem) presolved() *Problem {
	copied := *p
	copied.Roles = slices.Clone(p.Roles)
	t := &presolver{Problem: &copied, nodes: map[domainsOf][]int32{}, large: map[largeDomains]*Offers{}}
	t.tiers = p.tiersOfRoles()
	for _, rule := range p.Rules {
		rule.presolve(t)
	}
	return t.Problem
}

// nodesByDomain counts the nodes that one of some roles could take. Do not change the result.
func (t *presolver) nodesByDomain(key int32, roles ...int32) []int32 {
	of := domainsOf{t.Roles[roles[0]].Offers, key}
	if !t.shareOffers(roles) {
		return t.NodesByDomain(key, roles)
	}
	if t.nodes[of] == nil {
		t.nodes[of] = t.countNodes(key, of.offers.Classes())
	}
	return t.nodes[of]
}

func (p *Problem) shareOffers(roles []int32) bool {
	return !slices.ContainsFunc(roles, func(r int32) bool { return p.Roles[r].Offers != p.Roles[roles[0]].Offers })
}

// NodesByDomain counts in each domain the nodes that one of some roles could take.
func (p *Problem) NodesByDomain(key int32, roles []int32) []int32 {
	var classes []int32
	for i, r := range roles {
		if i == 0 || p.Roles[r].Offers != p.Roles[roles[i-1]].Offers {
			classes = union(classes, p.Roles[r].Offers.Classes())
		}
	}
	return p.countNodes(key, classes)
}

func (p *Problem) countNodes(key int32, classes []int32) []int32 {
	nodes := make([]int32, p.Keys[key].Domains)
	for _, class := range classes {
		if domain := p.Keys[key].Domain[class]; domain != None {
			nodes[domain] += p.Size[class]
		}
	}
	return nodes
}

func (t *presolver) keepDomains(role, key int32, keep func(domain int32) bool) {
	domainOf := t.Keys[key].Domain
	t.Roles[role].Offers = t.Roles[role].Offers.only(func(class int32) bool { return keep(domainOf[class]) })
}

// keepLarge keeps a role to the domains that have so many nodes for a unit of roles.
func (t *presolver) keepLarge(role, key int32, unit []int32, needed int64) {
	nodes := t.nodesByDomain(key, unit...)
	keep := func(domain int32) bool { return int64(nodes[domain]) >= needed }
	if !t.shareOffers(unit) {
		t.keepDomains(role, key, keep)
		return
	}
	like := largeDomains{domainsOf{t.Roles[role].Offers, key}, needed}
	if t.large[like] == nil {
		t.keepDomains(role, key, keep)
		t.large[like] = t.Roles[role].Offers
	}
	t.Roles[role].Offers = t.large[like]
}

// atMost limits the new seats of a role.
func (t *presolver) atMost(role int32, nodes int64) {
	r := &t.Roles[role]
	r.unreachable += int32(max(0, int64(r.most())-nodes))
}

// atomicWith returns those of some roles that must be complete if one role gets a node.
func (t *presolver) atomicWith(role int32, roles []int32) []int32 {
	if !t.Tiers[t.tiers[role][Needed]].Atomic {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(roles), func(r int32) bool { return t.tiers[r][Needed] != t.tiers[role][Needed] })
}
