package allocate_test

import (
	"fmt"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

// These are too large for exhaustive search, and first fit falls short on each, so each needs some phase of the packer.
func TestPackingsOfMiddleSize(t *testing.T) {
	solve := func(p allocate.Problem) (result allocate.Result, moves int) {
		p.Steps = 10_000_000
		result = testplan.Solve(t, p)
		for _, change := range result.Changes {
			if change.Kind == allocate.Release {
				moves++
			}
		}
		return result, moves
	}
	for shape, nodes := range map[string]int{"vms": 200, "services": 200, "planted": 30} {
		if result, _ := solve(fleetgen.Packing(shape, nodes, 1)); !result.Complete || result.Undecided != nil {
			t.Errorf("%s: complete is %v, and %v", shape, result.Complete, result.Undecided)
		}
	}

	churned := fleetgen.Packing("churned", 200, 1)
	seats := seatsWanted(churned)
	if result, moves := solve(churned); result.Undecided.Objective != allocate.KeptObjective || moves > seats*62/100 {
		t.Errorf("churned: %d of %d seats move, and %v", moves, seats, result.Undecided)
	}
	churned.MaxMoves = new(seats * 15 / 100)
	drained := allocate.Result{Assignments: fleetgen.Greedy(churned)}.SeatsByNode()
	if result, _ := solve(churned); int(result.Spend) > len(drained)*9/10 {
		t.Errorf("with few moves it spends %d, where draining the emptiest spends %d", result.Spend, len(drained))
	}

	extras := fleetgen.Packing("vms", 200, 1)
	extras.Consolidate = false
	for i := range extras.Roles {
		r := &extras.Roles[i]
		r.Count, r.Max, r.Share, r.Spread = 1, 100, 1, nil
	}
	if result, _ := solve(extras); result.Undecided.Objective == allocate.ExtraObjective && result.Undecided.Value < 0.9*result.Undecided.Bound {
		t.Errorf("with shares %v", result.Undecided)
	}

	result, _ := solve(fleetgen.Packing("shards", 30, 1))
	if u := result.Undecided; u != nil && (u.Objective != allocate.KeptObjective || u.Value < 0.99*u.Bound) {
		t.Errorf("shards: %v", u)
	}
}

func size(cpus, gib int64) profile.Properties {
	return profile.NewProperties(map[string]profile.Value{profile.CPUs: profile.Number(cpus), profile.Memory: profile.Size(gib, profile.GiB)})
}

// Each case changes a fleet of virtual servers so that, with so small a budget, it does worse without one phase.
func TestEachPhaseOfThePackerPullsItsWeight(t *testing.T) {
	solve := func(seed uint64, steps int64, change func(*allocate.Problem)) (result allocate.Result, seats int) {
		p := fleetgen.Packing("vms", 60, seed)
		p.Consolidate, p.Steps = false, steps
		change(&p)
		result = testplan.Solve(t, p)
		for _, a := range result.Assignments {
			seats += len(a.Nodes)
		}
		return result, seats
	}
	bought, _ := solve(1, 1, func(p *allocate.Problem) {
		for i := range int64(24) {
			cpus := int64(8) << (i % 4)
			gib := cpus << (1 + i%3)
			p.Catalog = append(p.Catalog, allocate.CatalogEntry{Name: fmt.Sprint("type", i), Capacity: size(cpus, gib), Cost: (4*cpus + gib) * (100 + i*7%23)})
		}
		p.Nodes = nil
	})
	if bought.Spend > 3_300_000 {
		t.Errorf("after downsizing, the plan spends %d", bought.Spend)
	}
	if overloaded, _ := solve(4, 100_000, func(p *allocate.Problem) { p.Nodes = p.Nodes[:30] }); overloaded.Undecided != nil {
		t.Errorf("after filling by patterns, %v", overloaded.Undecided)
	}
	urgent, _ := solve(1, 1, func(p *allocate.Problem) {
		p.Nodes = p.Nodes[:30]
		*p, _ = p.WithPrevious(fleetgen.Greedy(*p))
		p.Roles = append(p.Roles, allocate.Role{Name: "urgent", Count: 6, Priority: 1, Uses: size(16, 64)})
	})
	if seats := len(urgent.Nodes("urgent")); seats < 6 || moves(urgent) > 2 {
		t.Errorf("preempting gives %d seats, and moves %d", seats, moves(urgent))
	}
	_, seats := solve(1, 1_000_000, func(p *allocate.Problem) {
		p.Nodes = p.Nodes[:25]
		for i := range p.Roles {
			r := &p.Roles[i]
			r.Count, r.Spread, r.Together = min(r.Count, 6), nil, []allocate.Together{{By: allocate.NodeLabel}}
		}
	})
	if seats < 163 {
		t.Errorf("ruin and recreate fills %d seats of gangs", seats)
	}
}

// Work that grows with the square of the size would take 64 times as much.
func TestPackingEffortGrowsWithTheJob(t *testing.T) {
	testslow.Only(t)
	const nodes, timesLarger, mostGrowth = 240, 8, 16
	eachRole := func(change func(i int, r *allocate.Role)) func(*allocate.Problem) {
		return func(p *allocate.Problem) {
			for i := range p.Roles {
				change(i, &p.Roles[i])
			}
		}
	}
	for name, change := range map[string]func(*allocate.Problem){
		"priorities": eachRole(func(i int, r *allocate.Role) { r.Priority = int64(i) }),
		"skew":       eachRole(func(_ int, r *allocate.Role) { r.Spread = []allocate.Spread{{By: "zone", Skew: 1}} }),
		"gangs": eachRole(func(_ int, r *allocate.Role) {
			r.Count, r.Atomic, r.Together = min(r.Count, 5), true, []allocate.Together{{By: "rack"}}
		}),
		"even":    eachRole(func(_ int, r *allocate.Role) { r.Arrange = []allocate.Arrangement{{Even: "zone"}} }),
		"balance": func(p *allocate.Problem) { p.Balance = []allocate.Balance{{Resource: "cpus", At: new(90)}} },
		"drain": func(p *allocate.Problem) {
			*p, _ = p.WithPrevious(fleetgen.Greedy(*p))
			for i := 0; i < len(p.Nodes); i += 10 {
				p.Nodes[i].Drain = true
			}
		},
		"buying under skews": func(p *allocate.Problem) {
			for _, node := range p.Nodes[:80] {
				p.Catalog = append(p.Catalog, allocate.CatalogEntry{Name: node.Name, Capacity: node.Capacity, Labels: node.Labels})
			}
			p.Nodes = nil
			eachRole(func(_ int, r *allocate.Role) { r.Spread = []allocate.Spread{{By: "zone", Skew: 1}} })(p)
		},
	} {
		at := func(nodes int) (effort [2]int64) {
			p := fleetgen.Packing("vms", nodes, 1)
			p.Consolidate, p.Steps = false, 1 // what a budget pays for is bounded by it
			for i := range p.Nodes {
				p.Nodes[i].Cost = 0
			}
			change(&p)
			effort[1] = int64(testing.AllocsPerRun(1, func() {
				result, steps, err := solveCounting(p)
				if effort[0] = steps; err != nil || !result.Complete {
					t.Errorf("%s is not complete: %v", name, err)
				}
			}))
			return effort
		}
		if small, large := at(nodes), at(timesLarger*nodes); large[0] > mostGrowth*small[0] || large[1] > mostGrowth*small[1] {
			t.Errorf("%s: the steps and allocations grow from %v to %v", name, small, large)
		}
	}
}
