package allocate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

// These problems have hundreds of small roles that are nearly alike. Taken one by one, each role
// would be paired with most nodes, or solved with all the others.

func hostName(i int) string { return fmt.Sprintf("n%05d", i) }

// hosts lie in racks of ten, and have one of a few costs.
func hosts(rng *rand.Rand, count int) (nodes []allocate.Node) {
	for i := range count {
		nodes = append(nodes, allocate.Node{Name: hostName(i), Cost: rng.Int64N(4), Labels: profile.Labels{}.With("rack", fmt.Sprint(i/10))})
	}
	return nodes
}

// preferredHosts has roles that each prefer a few hosts, which others may prefer too.
func preferredHosts(rng *rand.Rand, roles, nodes int) allocate.Problem {
	p := allocate.Problem{Nodes: hosts(rng, nodes)}
	for r := range roles {
		role := allocate.Role{Name: fmt.Sprint("j", r), Count: 1 + rng.IntN(2), Priority: rng.Int64N(2)}
		for range 1 + rng.IntN(3) {
			when := []profile.Condition{profile.Label(allocate.NodeLabel, hostName(rng.IntN(nodes)), hostName(rng.IntN(nodes)))}
			role.Prefer = append(role.Prefer, allocate.Preference{When: when, Weight: 1 + rng.Int64N(5)})
		}
		p.Roles = append(p.Roles, role)
	}
	return p
}

// heldServices has roles of three seats in three racks, which hold up to two nodes anywhere.
func heldServices(rng *rand.Rand, roles, nodes int) allocate.Problem {
	p, order := allocate.Problem{Nodes: hosts(rng, nodes)}, rng.Perm(nodes)
	for r := range roles {
		p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("j", r), Count: 3, Spread: []allocate.Spread{{By: "rack", Max: 1}}})
		for range rng.IntN(3) {
			p.Nodes[order[0]].Role, order = p.Roles[r].Name, order[1:]
		}
	}
	return p
}

func solveProved(t *testing.T, p allocate.Problem) allocate.Result {
	t.Helper()
	result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Prove: true}))(t)
	if err := allocate.Verify(t.Context(), p, result); err != nil || result.Proof == nil {
		t.Fatalf("the plan is not proved: %v", err)
	}
	return result
}

func TestRolesWithTheirOwnPreferencesGetTheBestPlan(t *testing.T) {
	for seed := range uint64(2) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := preferredHosts(rng, 260, 360+80*int(seed))
		for r := 0; r < len(p.Roles); r += 7 {
			p.Roles[r].Atomic = true
		}
		p, _ = p.WithPrevious(solveProved(t, p).Assignments)
		for r, other := range preferredHosts(rng, len(p.Roles), len(p.Nodes)).Roles {
			p.Roles[r].Prefer, p.Nodes[r].Unavailable = other.Prefer, r%9 == 0
		}
		p.Repack = seed%2 == 0
		solveProved(t, p)
		// A search and its polish must count the same costs as the verifier.
		p.Roles, p.Steps = append(p.Roles, allocate.Role{Name: "gang", Count: 1, Priority: -1, Together: []allocate.Together{{By: "rack"}}}), 100_000
		solveChecked(t, p)
	}
}

func TestRolesWithLimitsAndHoldersGetTheBestPlan(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := heldServices(rng, 12+rng.IntN(10), 50+rng.IntN(40))
		for r := range p.Roles {
			p.Roles[r].Atomic, p.Roles[r].Priority = seed%3 == 0, rng.Int64N(2)
		}
		for i := 0; i < len(p.Nodes) && seed%2 == 0; i++ { // one huge rack, so that limits leave seats empty
			if p.Nodes[i].Cost = int64(i); i >= 20 {
				p.Nodes[i].Labels = p.Nodes[i].Labels.With("rack", "huge")
			}
		}
		p, _ = p.WithPrevious(solveProved(t, p).Assignments)
		for i := 0; i < len(p.Nodes); i += 4 {
			p.Nodes[i].Drain = true
		}
		solveProved(t, p)
	}
}

func sharedProfile(roles int) (p allocate.Problem) {
	for r := range roles {
		p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("j", r), Count: 1 + r%2, Profile: "compute"})
		p.Nodes = append(p.Nodes,
			allocate.Node{Name: hostName(2 * r), Labels: profile.Labels{}.With("profile", "compute")},
			allocate.Node{Name: hostName(2*r + 1), Labels: profile.Labels{}.With("compute_profile", "1")})
	}
	return p
}

func TestRolesOfOneProfileHaveTheRoomThatSolvingShows(t *testing.T) {
	p := sharedProfile(6)
	for _, room := range testplan.Must(allocate.Headroom(t.Context(), p))(t) {
		for _, more := range []int{room.Count, room.Count + 1} {
			result := testplan.Must(allocate.Surge(t.Context(), p, []allocate.Seats{{Role: room.Role, Count: more}}, allocate.Options{}))(t)
			if result.Complete != (more == room.Count) {
				t.Errorf("%s has room for %d, but with %d more complete is %t", room.Role, room.Count, more, result.Complete)
			}
		}
	}
}

// unfitRequests has roles that each ask for a trait that no node has.
func unfitRequests(rng *rand.Rand, roles int) allocate.Problem {
	p := allocate.Problem{Nodes: hosts(rng, 2*roles)}
	for r := range roles {
		p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("j", r), Count: 1, Require: []profile.Condition{profile.HasTrait(fmt.Sprint("CUSTOM_", r%2))}})
	}
	return p
}

func TestManyShortagesAreCompletedByNewNodes(t *testing.T) {
	p := unfitRequests(rand.New(rand.NewPCG(1, 0)), 200)
	completion := testplan.Must(allocate.Advise(t.Context(), p, allocate.Options{}))(t).Completion
	for _, remedy := range completion {
		p = remedy.Apply(p)
	}
	addsNone := func(r allocate.Remedy) bool { return r.Kind != allocate.AddNodes }
	if result, _ := solveChecked(t, p); !result.Complete || len(p.Nodes) != 600 || slices.ContainsFunc(completion, addsNone) {
		t.Errorf("after %v there are %d nodes, and complete is %t", completion, len(p.Nodes), result.Complete)
	}
}

// Work that grew with the square of the roles would be sixteen times as much.
func TestFourTimesTheRolesTakeAboutFourTimesTheWork(t *testing.T) {
	testslow.Only(t)
	const mostTimes = 7
	solving := func(p allocate.Problem) int64 {
		_, steps, err := solveCounting(p)
		return testplan.Must(steps, err)(t)
	}
	for name, job := range map[string]func(rng *rand.Rand, roles int) (steps int64){
		"preferred hosts": func(rng *rand.Rand, roles int) int64 {
			// A node takes a step for each 64 conditions, which is left out here.
			p := preferredHosts(rng, roles, 2*roles)
			return solving(p) - int64(len(p.Nodes)*2*roles/64)
		},
		"held services": func(rng *rand.Rand, roles int) int64 { return solving(heldServices(rng, roles, 5*roles)) },
		"drained services": func(rng *rand.Rand, roles int) int64 {
			p := heldServices(rng, roles, 5*roles)
			for i := range p.Nodes {
				p.Nodes[i].Role, p.Nodes[i].Drain = "", i%11 == 0
				if i < 3*roles {
					p.Nodes[i].Previous = p.Roles[i%roles].Name
				}
			}
			testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Prove: true}))(t)
			return solving(p)
		},
		"headroom of a profile": func(_ *rand.Rand, roles int) int64 {
			steps, _, err := headroomSteps(sharedProfile(roles))
			return testplan.Must(steps, err)(t)
		},
		"remedies": func(rng *rand.Rand, roles int) int64 {
			return int64(len(testplan.Must(allocate.Advise(t.Context(), unfitRequests(rng, roles), allocate.Options{}))(t).Remedies))
		},
	} {
		var steps, bytes [2]int64
		for i, roles := range []int{300, 1200} {
			bytes[i] = int64(allocatedBy(func() { steps[i] = job(rand.New(rand.NewPCG(1, 0)), roles) }))
		}
		if t.Log(name, steps, bytes); steps[1] > mostTimes*steps[0] || bytes[1] > mostTimes*bytes[0] {
			t.Errorf("%s: the steps are %d, and the bytes allocated %d", name, steps, bytes)
		}
	}
}
