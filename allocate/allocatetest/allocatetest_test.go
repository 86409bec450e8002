package allocatetest_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(15, 150)) }

// flowFeatures are some that need no search, so that every plan is the best.
func flowFeatures() allocatetest.Features {
	return allocatetest.Features{
		Conditions: true, Priorities: true, Atomic: true, Costs: true, Previous: true,
		Holders: true, Unavailable: true, Profiles: true, Spread: true, Taints: true,
	}
}

func always(plan []allocate.Assignment) allocatetest.Allocator {
	return func(allocate.Problem) []allocate.Assignment { return plan }
}

// anyFeatures has all of them half the time, since that is where they interfere.
func anyFeatures(t *rapid.T) allocatetest.Features {
	f := flowFeatures()
	if rapid.Bool().Draw(t, "some") {
		for _, on := range []*bool{&f.Conditions, &f.Priorities, &f.Atomic, &f.Costs, &f.Previous, &f.Holders, &f.Unavailable, &f.Profiles, &f.Spread, &f.Taints} {
			*on = rapid.Bool().Draw(t, "feature")
		}
	}
	return f
}

func solve(t *rapid.T, p allocate.Problem) allocate.Result {
	result, err := allocate.Solve(t.Context(), p, allocate.Options{Seed: rapid.Uint64().Draw(t, "seed")})
	if err != nil {
		t.Fatalf("%v\n%s", err, allocatetest.Describe(p))
	}
	return result
}

func TestEmptySeats(t *testing.T) {
	for name, c := range map[string]struct {
		generator func(allocatetest.Features) *rapid.Generator[allocate.Problem]
		want      int
	}{"Solvable": {allocatetest.Solvable, 0}, "OneShort": {allocatetest.OneShort, 1}} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			p, empty := c.generator(anyFeatures(t)).Draw(t, "problem"), 0
			for _, a := range solve(t, p).Assignments {
				empty += a.Missing()
			}
			if empty != c.want {
				t.Fatalf("%d seats are empty\n%s", empty, allocatetest.Describe(p))
			}
		}))
	}
}

func TestContendedWantsEveryNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, seats := allocatetest.Contended(anyFeatures(t)).Draw(t, "problem"), 0
		for _, role := range p.Roles {
			seats += role.Count
		}
		if seats < len(p.Nodes) {
			t.Fatalf("%d seats for %d nodes", seats, len(p.Nodes))
		}
	})
}

func TestEachFeatureAppearsOnlyWhenAskedFor(t *testing.T) {
	marks := map[string]allocatetest.Features{
		"memory": {Conditions: true}, "priority": {Priorities: true}, "atomic": {Atomic: true},
		"cost": {Costs: true}, "previously": {Previous: true}, "holds": {Holders: true},
		"unavailable": {Unavailable: true}, "profile": {Profiles: true}, "at most": {Spread: true},
		"taints": {Taints: true}, "skew": {Skew: true}, "consolidate": {Consolidate: true},
	}
	for want, features := range marks {
		var all strings.Builder
		for seed := range 60 {
			all.WriteString(allocatetest.Describe(allocatetest.Small(features).Example(seed)))
		}
		got := slices.DeleteFunc(slices.Collect(maps.Keys(marks)), func(mark string) bool { return !strings.Contains(all.String(), mark) })
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%+v gives %q", features, got)
		}
	}
}

func TestShuffledKeepsTheContent(t *testing.T) {
	p, orders := allocate.Problem{Nodes: []allocate.Node{{Name: "a"}, {Name: "b"}}, Roles: []allocate.Role{{Name: "x"}, {Name: "y"}}}, map[string]bool{}
	for seed := range 100 {
		s := allocatetest.Shuffled(p).Example(seed)
		orders[s.Nodes[0].Name+s.Nodes[1].Name+s.Roles[0].Name+s.Roles[1].Name] = true
	}
	if diff := cmp.Diff(map[string]bool{"abxy": true, "abyx": true, "baxy": true, "bayx": true}, orders); diff != "" {
		t.Error(diff)
	}
}

func TestChecksAcceptAnyBestPlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := allocatetest.Small(anyFeatures(t)).Draw(t, "problem")
		plan := solve(t, p).Assignments
		if err := errors.Join(allocatetest.FillsSeats(always(plan), p), allocatetest.FindsBest(always(plan), p)); err != nil {
			t.Fatal(err)
		}
	})
}

// Each wrong allocator is the right one, made blind to one part of the problem.
func TestChecksCatchAllocatorsThatOverlookSomething(t *testing.T) {
	for name, c := range map[string]struct {
		node       func(*allocate.Node)
		role       func(*allocate.Role)
		fillsSeats bool
	}{
		"conditions":  {role: func(r *allocate.Role) { r.Require = nil }},
		"priorities":  {role: func(r *allocate.Role) { r.Priority = 0 }},
		"atomic":      {role: func(r *allocate.Role) { r.Atomic = false }},
		"profiles":    {role: func(r *allocate.Role) { r.Profile = "" }},
		"taints":      {node: func(n *allocate.Node) { n.Taints = nil }},
		"spread":      {role: func(r *allocate.Role) { r.Spread = nil }},
		"holders":     {node: func(n *allocate.Node) { n.Role = "" }},
		"unavailable": {node: func(n *allocate.Node) { n.Unavailable = false }},
		"previous":    {node: func(n *allocate.Node) { n.Previous = "" }, fillsSeats: true},
		"costs":       {node: func(n *allocate.Node) { n.Cost = 0 }, fillsSeats: true},
		"preferences": {role: func(r *allocate.Role) { r.Prefer = nil }, fillsSeats: true},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range 1000 {
				p := allocatetest.Small(flowFeatures()).Example(seed)
				blind := allocate.Problem{Nodes: changed(p.Nodes, c.node), Roles: changed(p.Roles, c.role)}
				result, err := allocate.Solve(t.Context(), blind, allocate.Options{})
				if err != nil {
					t.Fatal(err)
				}
				filled := allocatetest.FillsSeats(always(result.Assignments), p)
				if c.fillsSeats && filled != nil {
					t.Fatal(filled)
				}
				if allocatetest.FindsBest(always(result.Assignments), p) != nil && (filled != nil || c.fillsSeats) {
					return
				}
			}
			t.Error("it was never caught")
		})
	}
}

func changed[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := 0; change != nil && i < len(items); i++ {
		change(&items[i])
	}
	return items
}
