package allocate_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/internal/testkit/testslow"
)

// Steps and allocations depend only on the problem, so they guard speed on any
// machine. Each bound is about a quarter above what the solver takes.
func TestEffortStaysWithinBounds(t *testing.T) {
	testslow.Only(t)
	for _, c := range []struct {
		shape              string
		nodes, roles       int
		steps, allocations int64
	}{
		{"models", 20_000, 50, 270_000, 6_800},
		{"short", 20_000, 50, 220_000, 6_900},
		{"spread", 20_000, 50, 4_500_000, 25_000},
		{"unique", 20_000, 50, 4_400_000, 16_000},
		{"unique-short", 10_000, 50, 5_600_000, 15_000},
		{"wide-costs", 10_000, 50, 3_200_000, 13_000},
		{"reshuffled", 4000, 50, 13_000_000, 84_000},
		{"unique", 1000, 500, 1_500_000, 60_000},
	} {
		p := fleetgen.Problem(fleetgen.Shapes()[c.shape], c.nodes, c.roles, 1)
		var steps int64
		var err error
		allocations := int64(testing.AllocsPerRun(1, func() { _, steps, err = solveCounting(p) }))
		if err != nil || steps > c.steps || allocations > c.allocations {
			t.Errorf("%+v took %d steps and %d allocations, with the error %v", c, steps, allocations, err)
		}
	}
}

func TestEvenSpreadTakesFewSteps(t *testing.T) {
	testslow.Only(t)
	steps := map[int]int64{}
	for nodes, most := range map[int]int64{2000: 890_000, 10_000: 5_800_000, 100_000: 81_000_000} {
		result, took, err := solveCounting(fleetgen.Placement("even", nodes, 0.9, 1))
		if err != nil || result.Undecided != nil || took > most {
			t.Errorf("%d nodes took %d steps, undecided %v, with the error %v", nodes, took, result.Undecided, err)
		}
		steps[nodes] = took
	}
	if steps[100_000] > 15*steps[10_000] {
		t.Errorf("ten times the nodes take more than 15 times the steps: %v", steps)
	}
}

// With a fraction of its default budget, the search must settle every seat of each shape.
func TestTheSearchSettlesSeatsEarly(t *testing.T) {
	testslow.Only(t)
	for _, shape := range searchShapes {
		for seed := range uint64(3) {
			p := fleetgen.Placement(shape.name, shape.nodes, shape.load, seed+1)
			p.Steps = 6_000_000
			result, took, err := solveCounting(p)
			err = cmp.Or(err, allocate.Verify(t.Context(), p, result))
			if err != nil || took > 2*p.Steps {
				t.Fatalf("%s, seed %d: took %d steps, with the error %v", shape.name, seed+1, took, err)
			}
			open := result.Undecided
			seatsOpen := open != nil && open.Objective != allocate.CompactObjective && open.Objective != allocate.ShareObjective && open.Objective != allocate.CostObjective
			if seatsOpen || shape.name == "planted" && !result.Complete || shape.name == "quorums" && open != nil {
				t.Errorf("%s, seed %d: complete is %t, and %v", shape.name, seed+1, result.Complete, open)
			}
		}
	}
}

func TestLargeQuorumsAreProved(t *testing.T) {
	testslow.Only(t)
	for seed := range uint64(8) {
		result, _, err := solveCounting(fleetgen.Placement("quorums", 10_000, 0.95, seed+1))
		if err != nil || result.Undecided != nil {
			t.Errorf("seed %d: undecided %v, with the error %v", seed+1, result.Undecided, err)
		}
	}
}

// Swaps of one rack for another leave one of these over a percent from the bound.
func TestTenantsComeCloseToTheirShares(t *testing.T) {
	testslow.Only(t)
	for seed := range uint64(3) {
		result, _, err := solveCounting(fleetgen.Placement("tenants", 1200, 1, seed+1))
		if open := result.Undecided; err != nil || open != nil && (open.Objective != allocate.ShareObjective || open.Value > 1.002*open.Bound) {
			t.Errorf("seed %d: undecided %v, with the error %v", seed+1, open, err)
		}
	}
}

// With limits on six levels a part of the network has thousands of vertices, and one search can cross them all.
func TestDeepLimitsTakeFewSteps(t *testing.T) {
	testslow.Only(t)
	p := fleetgen.Problem(fleetgen.Shapes()["unique"], 20_000, 20, 1)
	for level := range 6 {
		key := fmt.Sprint("l", level)
		for i := range p.Nodes {
			p.Nodes[i].Labels = p.Nodes[i].Labels.With(key, fmt.Sprint(i>>(2*level+2)))
		}
		for r := range p.Roles {
			p.Roles[r].Count, p.Roles[r].Spread = 200, append(p.Roles[r].Spread, allocate.Spread{By: key, Max: 1 << level})
		}
	}
	if _, steps, err := solveCounting(p); err != nil || steps > 64_000_000 {
		t.Errorf("it took %d steps, with the error %v", steps, err)
	}
}
