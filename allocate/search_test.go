package allocate_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/profile"
)

// These problems are too large for the brancher alone, and too tight for a greedy plan.

func solveChecked(t *testing.T, p allocate.Problem) (allocate.Result, int64) {
	t.Helper()
	result, steps, err := solveCounting(p)
	if err := cmp.Or(err, allocate.Verify(t.Context(), p, result)); err != nil {
		t.Fatal(err)
	}
	return result, steps
}

func TestPlantedPlansAreFound(t *testing.T) {
	for _, kind := range []string{"full", "crossed", "apart"} {
		for seed, nodes := range []int{50, 100, 200} {
			t.Run(fmt.Sprint(kind, nodes), func(t *testing.T) {
				p := fleetgen.Hard(kind, nodes, uint64(seed))
				p.Steps = 5_000_000
				if result, _ := solveChecked(t, p); !result.Complete {
					t.Error(result.Undecided, result.Shortages)
				}
			})
		}
	}
}

func TestCountingShowsWhatCannotFit(t *testing.T) {
	for _, kind := range []string{"tenants", "crossfeed", "quorum", "jobs", "pairs"} {
		for _, nodes := range []int{100, 1000} {
			p := fleetgen.Hard(kind, nodes, 1)
			p.Steps = 200_000
			if result, _ := solveChecked(t, p); len(result.Shortages) == 0 {
				t.Errorf("%s on %d nodes has no shortage: %v", kind, nodes, result.Undecided)
			}
		}
	}
}

// Filling each tier by its own search of the whole network would take far more.
func TestManyTiersTakeFewSteps(t *testing.T) {
	for kind, most := range map[string]int64{"tiers": 1_000_000, "atomics": 2_500_000} {
		if _, steps := solveChecked(t, fleetgen.Hard(kind, 4000, 1)); steps > most {
			t.Errorf("%s takes %d steps", kind, steps)
		}
	}
}

func moves(r allocate.Result) (n int) {
	for _, c := range r.Changes {
		if c.Kind == allocate.Move || c.Kind == allocate.Release {
			n++
		}
	}
	return n
}

// A fifth of the jobs start afresh, and fit exactly on the nodes that they had.
func TestAReplanThatNeedsNoMoveMakesNone(t *testing.T) {
	p := fleetgen.Hard("full", 200, 1)
	first, _ := solveChecked(t, p)
	var running []allocate.Assignment
	for i, job := range p.Groups {
		for _, role := range job.Roles {
			if i%5 != 0 {
				running = append(running, allocate.Assignment{Role: role, Nodes: first.Nodes(role)})
			}
		}
	}
	p, _ = p.WithPrevious(running)
	for _, p.Repack = range []bool{false, true} {
		if result, _ := solveChecked(t, p); !result.Complete || moves(result) > 0 {
			t.Errorf("with repack %t, complete is %t and %d seats move", p.Repack, result.Complete, moves(result))
		}
	}
}

// Every rack of ten has one idle node, so a gang of seven fits once six seats have moved.
func TestARepackMovesLittleMoreThanItMust(t *testing.T) {
	var p allocate.Problem
	for i := range 1000 {
		node := allocate.Node{Name: fmt.Sprint("n", i)}
		if node.Labels = node.Labels.With("rack", fmt.Sprint(i/10)); i%10 > 0 {
			node.Previous = fmt.Sprint("job-", i/10, "-", (i%10-1)/3)
			if i%10%3 == 1 {
				p.Roles = append(p.Roles, allocate.Role{Name: node.Previous, Count: 3, Atomic: true, Spread: []allocate.Spread{{By: "rack", Max: 3}}})
			}
		}
		p.Nodes = append(p.Nodes, node)
	}
	p.Repack, p.Roles = true, append(p.Roles, allocate.Role{Name: "arriving", Count: 7, Atomic: true, Together: []allocate.Together{{By: "rack"}}})
	if result, _ := solveChecked(t, p); !result.Complete || moves(result) != 6 {
		t.Errorf("complete is %t, and %d seats move", result.Complete, moves(result))
	}
}

func TestAReplanIsNoDearerThanAFirstPlan(t *testing.T) {
	stream := fleetgen.NewStream(4000, 200, 40, 1)
	first, firstSteps := solveChecked(t, stream.Problem)
	stream.Run(first)
	for _, maxMoves := range []*int{nil, new(5)} {
		stream.MaxMoves = maxMoves
		again, steps := solveChecked(t, stream.Problem)
		if steps > firstSteps || slices.ContainsFunc(again.Changes, func(c allocate.Change) bool { return c.Kind != allocate.Keep }) {
			t.Errorf("the first plan took %d steps, and the replan %d, with %d moves", firstSteps, steps, moves(again))
		}
	}
}

// Each phase of the search has a problem here that the others do worse on, with so small a budget.
func TestEachPhaseOfTheSearchPullsItsWeight(t *testing.T) {
	within := func(steps int64, p allocate.Problem) allocate.Result {
		p.Steps = steps
		result, _ := solveChecked(t, p)
		return result
	}
	if filled := len(within(1, fleetgen.Hard("full", 200, 1)).Changes); filled < 180 {
		t.Errorf("a greedy plan fills %d seats", filled)
	}
	if cost := within(300_000, fleetgen.Placement("quorums", 200, 0.95, 1)).Cost; cost > 285 {
		t.Errorf("a polished plan costs %d", cost)
	}
	if u := within(200_000, fleetgen.Placement("quorums", 192, 0.95, 1)).Undecided; u != nil {
		t.Errorf("the repair of the relaxed plan leaves %v", u)
	}
	if result := within(200_000, crowdedRacks(1)); !result.Complete || moves(result) > 8 {
		t.Errorf("after ejection chains, complete is %t and %d seats move", result.Complete, moves(result))
	}
}

// crowdedRacks has a gang and some loose seats running in each rack of ten, and a job that needs a whole rack.
func crowdedRacks(seed uint64) (p allocate.Problem) {
	rng, loose := rand.New(rand.NewPCG(seed, 0)), make([]int, 12)
	together := []allocate.Together{{By: "rack"}}
	for rack := range 20 {
		gang := allocate.Role{Name: fmt.Sprint("gang", rack), Count: 2 + rng.IntN(4), Atomic: true, Together: together}
		running := slices.Repeat([]string{gang.Name}, gang.Count)
		for _, r := range rng.Perm(len(loose))[:10-gang.Count-rng.IntN(4)] {
			running, loose[r] = append(running, fmt.Sprint("loose", r)), loose[r]+1
		}
		for n, previous := range append(running, "", "", "")[:10] {
			p.Nodes = append(p.Nodes, allocate.Node{Name: fmt.Sprint("n", rack, "-", n), Previous: previous, Labels: profile.NewLabels(map[string]string{"rack": fmt.Sprint(rack)})})
		}
		p.Roles = append(p.Roles, gang)
	}
	for r, count := range loose {
		p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("loose", r), Count: count, Priority: int64(r % 3), Spread: []allocate.Spread{{By: "rack", Max: 1}}})
	}
	p.Roles = append(p.Roles, allocate.Role{Name: "top", Count: 10, Priority: 9, Atomic: true, Together: together})
	return p
}

// Rivals run in each rack, so the running plan is of no use as it is. The greedy means must bring one of them back.
func TestRivalsThatShareRacksLeaveOneInPlaceWithoutABudget(t *testing.T) {
	const racks = 40
	p := allocate.Problem{Steps: 1}
	for i := range racks {
		red, blue := fmt.Sprint("red", i), fmt.Sprint("blue", i)
		p.Roles = append(p.Roles, allocate.Role{Name: red, Count: 1, MoveCost: int64(1 + i%2*2)}, allocate.Role{Name: blue, Count: 1, MoveCost: 2})
		p.Groups = append(p.Groups, allocate.Group{Name: fmt.Sprint("rivals", i), Roles: []string{red, blue}, Apart: []string{"rack"}})
		for n, previous := range []string{red, blue, "", ""} {
			p.Nodes = append(p.Nodes, allocate.Node{Name: fmt.Sprint("n", i, "-", n), Previous: previous, Labels: profile.NewLabels(map[string]string{"rack": fmt.Sprint(i)})})
		}
	}
	stay := map[bool]int{}
	for _, change := range testplan.Solve(t, p).Changes {
		if change.Kind == allocate.Keep {
			stay[strings.HasPrefix(change.Role, "red")]++
		}
	}
	if stay[true] != racks/2 || stay[false] != racks/2 {
		t.Errorf("%d red and %d blue seats stay, and not the dearer one in each of %d racks", stay[true], stay[false], racks)
	}
}

// Each node is one slot of a server, and a tenth of the servers are new.
func TestLevellingAGroupMovesTheFewestAndSettles(t *testing.T) {
	const old, servers, slots, roles = 20, 22, 16, 88
	p := allocate.Problem{Rebalance: true, Steps: 1_000_000, Groups: []allocate.Group{{Name: "all", Arrange: []allocate.Arrangement{{Even: "server"}}}}}
	for r := range roles {
		p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("shard", r), Count: 3, Spread: []allocate.Spread{{By: "server", Max: 1}}})
		p.Groups[0].Roles = append(p.Groups[0].Roles, p.Roles[r].Name)
	}
	for server := range servers {
		for slot := range slots {
			node := allocate.Node{Name: fmt.Sprint(server, "-", slot), Labels: profile.NewLabels(map[string]string{"server": fmt.Sprint(server)})}
			if replica := slot*old + server; server < old && replica < 3*roles {
				node.Previous = p.Roles[replica/3].Name
			}
			p.Nodes = append(p.Nodes, node)
		}
	}
	for _, want := range []int{(servers - old) * 3 * roles / servers, 0} {
		result, moved := testplan.Solve(t, p), 0
		for _, change := range result.Changes {
			if change.From != "" {
				moved++
			}
		}
		if u := result.Undecided; moved != want || u != nil && u.Objective != allocate.KeptObjective {
			t.Errorf("%d seats move, want %d; %v", moved, want, u)
		}
		p, _ = p.WithPrevious(result.Assignments)
	}
}
