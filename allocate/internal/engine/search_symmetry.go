package engine

import (
	"fmt"
	"slices"
)

// alike returns the roles that could stand in for a rule's, and the domains that could stand
// in for one of its domains, at this node of the search. Once the branch that sends the roles
// to that domain is done, sending any of the first to any of the second would only repeat
// it. It looks for those only while seats are all that counts.
func (b *brancher) alike(rule Rule, domain int32) (roles, domains []int32) {
	scope := rule.scope()
	if b.goal >= b.Served || b.isForced() || b.has(Stay) {
		return scope.Roles, []int32{domain}
	}
	for other := range int32(b.Keys[scope.Key].Domains) {
		if other == domain || b.sameDomains(scope.Key, domain, other) {
			domains = append(domains, other)
		}
	}
	if len(scope.Roles) > 1 {
		return scope.Roles, domains
	}
	for other := range int32(len(b.Roles)) {
		if other == scope.Roles[0] || b.sameRoles(scope.Roles[0], other) {
			roles = append(roles, other)
		}
	}
	return roles, domains
}

// distinctions are what tells roles and domains apart, besides the bounds of offers.
type distinctions struct {
	keys    []int32           // that some rule uses
	special map[[2]int32]bool // a key and a domain with holders, or None if no two of its domains are alike
	// rules describes those of each role, or is unique to it.
	rules []string
}

type distinctionsKey struct{}

func (b *brancher) distinctions() *distinctions {
	return remember(b.network, distinctionsKey{}, func() *distinctions {
		d := &distinctions{special: map[[2]int32]bool{}, rules: make([]string, len(b.Roles))}
		for _, rule := range b.Rules {
			if rule.scope() != nil {
				d.add(rule)
			}
		}
		for _, t := range b.trees {
			for _, l := range t.levels {
				if l.branched {
					d.special[[2]int32{l.key, None}] = true
				}
			}
		}
		return d
	})
}

func (d *distinctions) add(rule Rule) {
	scope := rule.scope()
	if !slices.Contains(d.keys, scope.Key) {
		d.keys = append(d.keys, scope.Key)
	}
	for domain := range scope.Held {
		d.special[[2]int32{scope.Key, domain}] = true
	}
	for _, r := range scope.Roles {
		if rule.likeness() != "" && len(scope.Roles) == 1 && len(scope.Held) == 0 {
			d.rules[r] += fmt.Sprintln(rule.likeness(), scope.Key)
		} else {
			d.rules[r] += fmt.Sprintln("role", r)
		}
	}
}

func (b *brancher) sameDomains(key, one, other int32) bool {
	d := b.distinctions()
	if d.special[[2]int32{key, None}] || d.special[[2]int32{key, one}] || d.special[[2]int32{key, other}] {
		return false
	}
	return slices.EqualFunc(b.seen.inDomain[key][one], b.seen.inDomain[key][other], func(x, y int32) bool {
		differs := func(k int32) bool { return k != key && b.Keys[k].Domain[x] != b.Keys[k].Domain[y] }
		if b.Size[x] != b.Size[y] || slices.ContainsFunc(d.keys, differs) {
			return false
		}
		for r := range int32(len(b.Roles)) {
			if b.offerBounds(r, x) != b.offerBounds(r, y) {
				return false
			}
		}
		return true
	})
}

// sameRoles holds only for roles whose size is decided.
func (b *brancher) sameRoles(one, other int32) bool {
	rules, role := b.distinctions().rules, b.Roles[one]
	if role != b.Roles[other] || rules[one] != rules[other] || b.owed(one) != role.most() || b.owed(other) != role.most() {
		return false
	}
	return !slices.ContainsFunc(role.Offers.Classes(), func(class int32) bool { return b.offerBounds(one, class) != b.offerBounds(other, class) })
}

func (b *brancher) offerBounds(role, class int32) (bounds [2]int32) {
	b.meter.Spend(2)
	if b.seen.canTake(role, class) {
		bounds[0], bounds[1] = b.Bounds(b.offer(role, class))
	}
	return bounds
}
