package tests

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/profile"
)

func TestLikeRolesWithPreviousNodesAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallProblem(t)
		for r := range p.Roles {
			role, first := &p.Roles[r], p.Roles[0]
			role.Require, role.AnyOf, role.Prefer, role.Profile, role.Judge = first.Require, first.AnyOf, first.Prefer, first.Profile, nil
			role.Spread, role.Together, role.Arrange = nil, nil, nil
		}
		for i := range p.Nodes {
			p.Nodes[i].Previous = rapid.SampledFrom(p.Roles).Draw(t, "previous").Name
		}
		result, w := testplan.Solve(t, p), newTwin(p)
		if diff := cmp.Diff(w.best(anyPlan), w.find(result).score); diff != "" {
			t.Fatalf("%v scores (-best +got):\n%s", result.ByRole(), diff)
		}
	})
}

// The solver guesses that no node moves. Its prices come from every offer, and Verify checks them.
func TestAReplanOfManySpreadRolesIsProved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const roles, racks = 50, 12
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
		p := allocate.Problem{Rebalance: random.IntN(8) == 0}
		for i := range 2*roles + 4 + random.IntN(12) {
			node := allocate.Node{Name: fmt.Sprint("n", i), Cost: random.Int64N(5), Unavailable: random.IntN(40) == 0}
			if i < 2*roles {
				node.Previous = fmt.Sprint("r", i/2)
			}
			rack := i % racks
			if random.IntN(30) == 0 {
				rack = random.IntN(racks)
			}
			node.Labels = node.Labels.With("rack", fmt.Sprint(rack)).With("zone", fmt.Sprint(rack/3))
			p.Nodes = append(p.Nodes, node)
		}
		for i := range roles {
			p.Roles = append(p.Roles, allocate.Role{
				Name: fmt.Sprint("r", i), Count: 2, Spread: []allocate.Spread{{By: "rack", Max: 1}}, Arrange: []allocate.Arrangement{{Even: "zone"}},
			})
		}
		// It may need a node that a settled role has.
		inRack := []profile.Condition{profile.Label("rack", fmt.Sprint(random.IntN(racks)))}
		p.Roles = append(p.Roles, allocate.Role{Name: "new", Count: random.IntN(3), Priority: random.Int64N(3) - 1, Require: inRack})

		guessed := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
		proved := testplan.Solve(t, p)
		if diff := cmp.Diff(proved.ByRole(), guessed.ByRole()); diff != "" || proved.Proof == nil {
			t.Fatalf("(-proved +guessed):\n%s", diff)
		}
	})
}

// The fleet is large and varied enough to be solved on a shortlist of offers.
func TestALargeReplanOfRequestsIsProved(t *testing.T) {
	const nodes, roles, sizes = 4000, 3000, 40
	random := rand.New(rand.NewPCG(1, 1))
	var p allocate.Problem
	for i := range nodes {
		p.Nodes = append(p.Nodes, allocate.Node{
			Name: fmt.Sprint("n", i), Cost: random.Int64N(1000), Previous: fmt.Sprint("r", random.IntN(2*roles)),
			Properties: profile.Properties{}.With("cpus", profile.Number(random.Int64N(2*sizes))),
		})
	}
	for i := range roles {
		enough := profile.Property("cpus", profile.AtLeast(profile.Number(random.Int64N(sizes))))
		p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("r", i), Count: 1, Require: []profile.Condition{enough}})
	}
	if result := testplan.Solve(t, p); !result.Complete || result.Proof == nil {
		t.Errorf("complete is %t, and the proof is %v", result.Complete, result.Proof)
	}
}
