package engine

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate/internal/flow"
	"github.com/muster/muster/internal/testkit/testrapid"
)

func TestMain(m *testing.M) { testrapid.Run(m, 100) }

// drawProblem uses every feature that a shortlist allows. Only its largest size reaches the scale model.
func drawProblem(t *rapid.T) *Problem {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	classes := rapid.SampledFrom([]int{3, 40, 200, 2500}).Draw(t, "classes")
	roles := rapid.IntRange(1, 12).Draw(t, "roles")
	dearest := rapid.SampledFrom([]int64{1, 4, 1000}).Draw(t, "dearest")
	percentOfFleet := rapid.SampledFrom([]int{10, 90, 100, 150}).Draw(t, "demand")
	p := &Problem{Pairs: unlimited, Tiers: []Tier{{}, {}, {}, {Kind: Extra}}, Served: 4}
	own, replan := make([]int64, classes), rapid.Bool().Draw(t, "replan")
	for class := range own {
		own[class] = rng.Int64N(dearest) - dearest/4
		p.Size, p.Previous = append(p.Size, 1+rng.Int32N(2)), append(p.Previous, None)
		if replan {
			p.Previous[class] = rng.Int32N(int32(roles)+1) - 1
		}
	}
	var shares Objective
	for r := range int32(roles) {
		role := Role{Held: rng.Int32N(2), Count: rng.Int32N(2 + 2*p.nodes()*int32(percentOfFleet)/100/int32(roles))}
		role.Max, role.Offers = role.Count, drawOffers(rng, own, dearest)
		if r > 0 && rng.IntN(5) == 0 {
			role.Offers = p.Roles[r-1].Offers
		}
		if rng.IntN(4) == 0 {
			role.Max += 1 + rng.Int32N(int32(classes))
			p.Tiers[3].Roles = append(p.Tiers[3].Roles, r)
		}
		if rng.IntN(6) == 0 {
			shares = append(shares, &Share{Role: r, Weight: 1 + rng.Int64N(3), Scale: 6})
		}
		tier := &p.Tiers[rng.IntN(3)]
		p.Roles, tier.Roles = append(p.Roles, role), append(tier.Roles, r)
	}
	if shares != nil {
		p.Objectives = append(p.Objectives, shares)
	}
	if replan {
		p.Objectives = append(p.Objectives, Objective{&Kept{}})
	}
	p.Objectives = append(p.Objectives, Objective{Cost{}})
	return p
}

func drawOffers(rng *rand.Rand, own []int64, dearest int64) *Offers {
	offers, density := &Offers{own: own}, rng.Float64()
	if rng.IntN(3) > 0 {
		return drawTariff(rng, own, dearest, density)
	}
	for class, cost := range own {
		if rng.Float64() < density {
			discount := rng.Int64N(3) * (dearest / 4)
			offers.add(int32(class), cost-discount)
			offers.dearest, offers.bestDiscount = max(offers.dearest, cost-discount, discount-cost), max(offers.bestDiscount, discount)
		}
	}
	return offers
}

func drawTariff(rng *rand.Rand, own []int64, dearest int64, density float64) *Offers {
	c := &Classes{Size: make([]int32, len(own)), cost: own, dearest: dearest, offers: map[string]*Offers{}}
	need := Need{All: Conditions{0}, Judge: None}
	for condition := range 1 + rng.IntN(4) {
		c.matches = append(c.matches, bitsetOf(own, func(int64) bool { return rng.Float64() < density })...)
		if density = 0.5; condition > 0 {
			need.Prefer = append(need.Prefer, Preference{Conditions{condition}, (rng.Int64N(4) - 1) * (dearest / 4)})
		}
	}
	offers, _ := c.Offers(need)
	return offers
}

// An outcome is all that two best plans must have in common.
type outcome struct {
	Seats              []int32
	Shares, Kept, Cost int64
	Cuts               []Cut
}

func outcomeOf(p *Problem, s Solution) outcome {
	o := outcome{Seats: make([]int32, len(p.Tiers)), Kept: p.Kept(s.Plan), Cuts: s.Cuts}
	for t, tier := range p.Tiers {
		for _, r := range tier.Roles {
			o.Seats[t] += p.Roles[r].filled(s.Plan.Seats(r), tier.Kind)
		}
	}
	for _, share := range everything[*Share](p) {
		o.Shares += share.value(p.Roles[share.Role].Held + s.Plan.Seats(share.Role))
	}
	for r, allocations := range s.Plan {
		o.Cost += p.Roles[r].Offers.Total(allocations)
	}
	return o
}

func TestAShortlistIsAsGoodAsAllOffers(t *testing.T) {
	var tried, solved int
	rapid.Check(t, func(t *rapid.T) {
		p, meter := drawProblem(t), flow.NewMeter(t.Context())
		whole, err := newNetwork(meter, p, p.claims(toSolve))
		if err != nil || !p.canShortlist() {
			t.Fatalf("the problem is unfit, with the error %v", err)
		}
		tried++
		s, ok := solveByShortlist(meter, p, p.claims(toSolve).shareTrees(), false)
		if !ok {
			return
		}
		solved++
		if diff := cmp.Diff(outcomeOf(p, whole.solve(false)), outcomeOf(p, s)); diff != "" {
			t.Fatalf("(-all offers +shortlist)\n%s", diff)
		}
	})
	if 10*solved < 9*tried {
		t.Errorf("a shortlist solved only %d of %d problems", solved, tried)
	}
}
