package engine

import (
	"fmt"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// Strays is the term that counts the new seats that are in no domain of its key. It comes before
// [Even] or [Compact], to which such seats would cost nothing.
type Strays struct {
	Scope
	neverBranched
}

// HasStrays reports whether some role of a scope could take a node that is in no domain.
func (p *Problem) HasStrays(scope Scope) bool {
	domainOf := p.Keys[scope.Key].Domain
	return slices.Contains(domainOf, None) && slices.ContainsFunc(scope.Roles, func(r int32) bool {
		return slices.ContainsFunc(p.Roles[r].Offers.Classes(), func(class int32) bool { return domainOf[class] == None })
	})
}

func (s *Strays) changed(*changing) measure { return s }

// claim lets a role share its offers only with those that pay the same for them.
func (s *Strays) claim(c *claims) {
	for _, r := range s.Roles {
		c.likeness[r] += fmt.Sprintln("strays", s.Key, c.objective)
	}
}

func (s *Strays) price(n *network, costs *flow.Costs) bool {
	domainOf := n.Keys[s.Key].Domain
	for i := 0; i < len(s.Roles) && costs != nil; i++ {
		r, t := s.Roles[i], n.treeOf[s.Roles[i]]
		for e := 0; e < t.offers.Len() && t.roles[0] == r; e++ {
			n.linear(costs)[t.firstOffer+int32(e)] += int64(oneIf(domainOf[t.offers.Classes()[e]] == None))
		}
		for _, h := range n.bypasses(r) {
			n.linear(costs)[h.arc] += int64(oneIf(domainOf[h.class] == None))
		}
	}
	return true
}

type straysGauge struct{ domainOf []int32 }

func (s *Strays) gauge(st *state) (gauge, int64) { return straysGauge{st.Keys[s.Key].Domain}, 0 }

func (g straysGauge) shift(_, class, by int32) int64 {
	return int64(by * oneIf(g.domainOf[class] == None))
}
