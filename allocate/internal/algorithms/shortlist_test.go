package algorithms

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/allocate/internal/flow"
	"github.com/muster/muster/internal/testkit/testrapid"
)

const conditions = 40

// drawClasses has nodes that nearly all differ. Each condition is met by a share of its own, and one judge has seen all.
func drawClasses(rng *rand.Rand, nodes, roles int, dearest int64, replan bool) *engine.Classes {
	sorter, order := engine.NewSorter(nodes, 1, 0, 1), make([]int32, nodes)
	var facts engine.Facts
	for node := range int32(nodes) {
		if order[node] = node; node == 0 || rng.IntN(4) > 0 {
			facts = engine.Facts{Matches: []uint64{0}, Cost: rng.Int64N(dearest) - dearest/4, Previous: engine.None, Verdicts: []int64{rng.Int64N(dearest)}}
			for condition := range conditions {
				if rng.IntN(conditions+10) < condition+10 {
					facts.Matches[0] |= 1 << condition
				}
			}
			if replan {
				facts.Previous = rng.Int32N(int32(roles)+1) - 1
			}
		}
		sorter.Add(node, &facts)
	}
	return sorter.Classes(order)
}

// drawNeed gives offers in both forms: a judge or many preferences have them listed.
func drawNeed(rng *rand.Rand, dearest int64) engine.Need {
	need := engine.Need{All: engine.Conditions{rng.IntN(conditions)}, Judge: engine.None}
	if rng.IntN(8) == 0 {
		need.Judge = 0
	}
	for range rng.IntN(7) {
		when := engine.Conditions{rng.IntN(conditions / 2), conditions/2 + rng.IntN(conditions/2)}
		need.Prefer = append(need.Prefer, engine.Preference{When: when[rng.IntN(2):], Weight: (rng.Int64N(4) - 1) * (dearest / 4)})
	}
	return need
}

// drawProblem uses every feature that a shortlist allows, and is just large enough for one. Only
// that with the fewest roles reaches the scale model.
func drawProblem(t *rapid.T) *engine.Problem {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	roles := rapid.SampledFrom([]int{24, 24, 70, 200}).Draw(t, "roles")
	dearest := rapid.SampledFrom([]int64{1, 4, 1000}).Draw(t, "dearest")
	percentOfFleet := rapid.SampledFrom([]int{10, 90, 100, 150}).Draw(t, "demand")
	nodes, replan, hasShares := 220_000/roles, rapid.Bool().Draw(t, "replan"), rng.IntN(3) == 0
	classes := drawClasses(rng, nodes, roles, dearest, replan)
	p := &engine.Problem{Size: classes.Size, Previous: classes.Previous, Pairs: math.MaxInt32, Tiers: []engine.Tier{{}, {}, {}, {Kind: engine.Extra}}, Served: 4}
	var shares engine.Objective
	for r := range int32(roles) {
		role := engine.Role{Held: rng.Int32N(2), Count: rng.Int32N(int32(2 + 2*nodes*percentOfFleet/100/roles))}
		role.Max = role.Count
		if role.Offers, _ = classes.Offers(drawNeed(rng, dearest)); r > 0 && rng.IntN(12) == 0 {
			role.Offers = p.Roles[r-1].Offers
		}
		if rng.IntN(roles) == 0 {
			role.Max += 1 + rng.Int32N(int32(nodes))
			p.Tiers[3].Roles = append(p.Tiers[3].Roles, r)
		}
		if hasShares && rng.IntN(6) == 0 {
			shares = append(shares, &engine.Share{Role: r, Weight: 1 + rng.Int64N(3), Scale: 6})
		}
		tier := &p.Tiers[rng.IntN(3)]
		p.Roles, tier.Roles = append(p.Roles, role), append(tier.Roles, r)
	}
	if shares != nil {
		p.Objectives = append(p.Objectives, shares)
	}
	if replan {
		p.Objectives = append(p.Objectives, engine.Objective{&engine.Kept{}})
	}
	p.Objectives = append(p.Objectives, engine.Objective{engine.Cost{}})
	return p
}

// An outcome is all that two best plans must have in common.
type outcome struct {
	Needed             [3]int32
	Seats              int32
	Shares, Kept, Cost int64
	Cuts               []engine.Cut
}

func outcomeOf(t *rapid.T, p *engine.Problem) (o outcome, steps int64) {
	meter := flow.NewMeter(t.Context())
	s, err := engine.Solve(meter, p, engine.Options{Explain: true})
	if err != nil || s.Searched {
		t.Fatalf("searched is %t, and the error %v", s.Searched, err)
	}
	o.Kept, o.Cuts = p.Kept(s.Plan), s.Cuts
	for tier := range o.Needed {
		for _, r := range p.Tiers[tier].Roles {
			o.Needed[tier] += p.Missing(s.Plan, r)
			o.Seats, o.Cost = o.Seats+s.Plan.Seats(r), o.Cost+p.Roles[r].Offers.Total(s.Plan[r])
		}
	}
	for _, term := range p.Objectives[0] {
		if share, ok := term.(*engine.Share); ok {
			members := int64(p.Roles[share.Role].Held + s.Plan.Seats(share.Role))
			o.Shares += members * members * share.Scale / share.Weight
		}
	}
	return o, meter.Steps()
}

func TestAShortlistIsAsGoodAsAllOffers(t *testing.T) {
	var tried, quicker int
	cases := func(t *rapid.T) {
		p := drawProblem(t)
		got, steps := outcomeOf(t, p)
		whole := *p
		whole.Objectives = append(slices.Clip(p.Objectives), nil) // a shortlist needs the cost to come last
		want, allSteps := outcomeOf(t, &whole)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("(-all offers +shortlist)\n%s", diff)
		}
		if tried++; steps < allSteps {
			quicker++
		}
	}
	testrapid.CheckFewer(t, 8, cases)
	if 4*quicker < tried && !testing.Short() { // which leaves a single case
		t.Errorf("a shortlist took fewer steps on only %d of %d problems", quicker, tried)
	}
}
