package engine

import (
	"fmt"
	"math/bits"

	"github.com/muster/muster/allocate/internal/flow"
)

// Share is the term members² × Scale / Weight of one role, rounded down.
//
// A role's next member adds (2×members+1) / Weight. Which roles a flow should serve depends
// only on the order of those fractions. With weights up to 1,000 two that differ do so by
// at least a millionth, so with a Scale of a million, rounding down keeps their order.
type Share struct {
	unscoped
	neverBranched
	Role          int32
	Weight, Scale int64
}

// OrderScale is the scale with which a flow is exact.
const OrderScale = 1_000_000

func (s *Share) roles(*Problem) []int32 { return []int32{s.Role} }

func (s *Share) changed(*changing) measure { return s }

func (s *Share) claim(c *claims) {
	c.seatLikeness[s.Role] += fmt.Sprintln(s.Weight, c.Roles[s.Role].Held, c.Roles[s.Role].Had, c.Roles[s.Role].Count, c.Roles[s.Role].most())
}

func (s *Share) price(n *network, costs *flow.Costs) bool {
	for _, kind := range seatKinds {
		seats := n.seatsOf[s.Role][kind]
		if seats == nil || seats.roles[0] != s.Role || costs == nil {
			continue
		}
		members, _ := n.Roles[s.Role].span(kind)
		before, alike := int64(members), int32(len(seats.roles))
		costs.Curves = append(costs.Curves, flow.Curve{Arc: seats.arc, Marginal: func(flow int32) int64 {
			return (2*(before+int64(flow/alike)) + 1) * s.Scale / s.Weight
		}})
	}
	return true
}

// value holds while members² × Scale fits in 63 bits, which [Problem.exactShares] sees to.
func (s *Share) value(members int32) int64 {
	return int64(members) * int64(members) * s.Scale / s.Weight
}

type shareGauge struct {
	*Share
	members int32
	reading int64
}

func (s *Share) gauge(st *state) (gauge, int64) {
	held := st.Roles[s.Role].Held
	g := &shareGauge{s, held, s.value(held)}
	return g, g.reading
}

func (g *shareGauge) shift(_, _, by int32) int64 {
	before := g.reading
	g.members += by
	g.reading = g.value(g.members)
	return g.reading - before
}

// exactShares returns the problem with a scale that every weight divides. A search needs
// that, since it compares the values of whole plans. If the numbers would grow too large
// the values are rounded, and the index of that objective is returned instead of None.
func (p *Problem) exactShares() (exact *Problem, scale int64, rounded int) {
	shares := everything[*Share](p)
	members := p.mostSeats()
	for _, role := range p.Roles {
		members += int64(role.Held)
	}
	const largestSum = 1 << 56
	largest := int64(largestSum) >> (2 * bits.Len64(uint64(members)))
	scale = 1
	for _, s := range shares {
		scale = min(scale/gcd(scale, s.Weight)*s.Weight, largest+1)
		if scale > largest {
			break
		}
	}
	copied := *p
	copied.Objectives, rounded = make([]Objective, len(p.Objectives)), None
	for k, objective := range p.Objectives {
		for _, term := range objective {
			if s, ok := term.(*Share); ok {
				term = &Share{Role: s.Role, Weight: s.Weight, Scale: scale}
				if scale%s.Weight != 0 {
					rounded = k
				}
			}
			copied.Objectives[k] = append(copied.Objectives[k], term)
		}
	}
	return &copied, scale, rounded
}

// unit allows for roles that trade whole classes. A member more or fewer changes the term by about
// twice the role's members, of which a role has several classes' worth.
func (s *Share) unit(st *state) float64 {
	const classesOfMembers = 10
	return classesOfMembers * float64(s.Scale) * float64(st.nodes()+1) / float64(st.classesInUse()+1)
}
