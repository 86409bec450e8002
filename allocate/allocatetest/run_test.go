package allocatetest_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

// greedy gives each role the first nodes that fit. Its plan comes from maps, so is in any order.
func greedy(p allocate.Problem) (plan []allocate.Assignment) {
	roleOf := map[string]string{}
	for _, role := range p.Roles {
		for _, node := range p.Nodes {
			if role.Count > 0 && roleOf[node.Name] == "" && profile.Mismatches(role.Require, node.Machine()) == nil {
				roleOf[node.Name] = role.Name
				role.Count--
			}
		}
	}
	nodes := map[string][]string{}
	for node, role := range roleOf {
		nodes[role] = append(nodes[role], node)
	}
	for role := range nodes {
		plan = append(plan, allocate.Assignment{Role: role, Nodes: nodes[role]})
	}
	return plan
}

func muster(p allocate.Problem) []allocate.Assignment {
	result, err := allocate.Solve(context.Background(), p, allocate.Options{})
	if err != nil {
		panic(err)
	}
	return result.Assignments
}

// A recorder keeps what a test would print, and lets it go on.
type recorder struct {
	testing.TB
	printed strings.Builder
}

func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.printed, format+"\n", args...) }
func (r *recorder) Logf(format string, args ...any)   { r.Errorf(format, args...) }
func (r *recorder) Log(args ...any)                   { fmt.Fprintln(&r.printed, args...) }

func setFlag(t *testing.T, name, value string) {
	old := flag.Lookup(name).Value.String()
	t.Cleanup(func() { _ = flag.Set(name, old) })
	if err := flag.Set(name, value); err != nil {
		t.Fatal(err)
	}
}

// failure returns what Check prints, and the problem in that as the command would read it.
func failure(t *testing.T, seed int, a allocatetest.Allocator, problems *rapid.Generator[allocate.Problem], laws ...allocatetest.Law) (string, allocate.Problem) {
	t.Helper()
	setFlag(t, "rapid.seed", fmt.Sprint(seed))
	setFlag(t, "rapid.checks", "5000")
	setFlag(t, "rapid.nofailfile", "true")
	r := &recorder{TB: t}
	allocatetest.Check(r, a, problems, laws...)
	printed := r.printed.String()
	_, file, _ := strings.Cut(printed, "the smallest failure found:")
	loaded, _, err := load.Files(t.Context(), []source.File{{Name: "failure", Data: []byte(strings.ReplaceAll(file, "\n", "\n        "))}}, load.Options{})
	if err != nil || strings.Count(printed, `"version"`) != 1 || len(printed) > 1500 {
		t.Fatalf("%v, in:\n%s", err, printed)
	}
	return printed, loaded.Problem
}

func TestGreedyFailsOnTwoNodesWithEachGenerator(t *testing.T) {
	seeds := testslow.Cases(1, 20)
	for name, generator := range map[string]func(allocatetest.Features) *rapid.Generator[allocate.Problem]{
		"Small": allocatetest.Small, "Contended": allocatetest.Contended, "Solvable": allocatetest.Solvable, "OneShort": allocatetest.OneShort,
		"Planted": func(f allocatetest.Features) *rapid.Generator[allocate.Problem] {
			return allocatetest.Planted(allocatetest.Contended(f))
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := 1; seed <= seeds; seed++ {
				// rapid counts up from its seed, so seeds that are near would share problems.
				printed, p := failure(t, seed<<32, greedy, generator(allocatetest.Features{Conditions: seed%2 == 0}), allocatetest.FillsSeats)
				if len(p.Nodes) != 2 || len(p.Roles) != 2 || allocatetest.FillsSeats(greedy, p) == nil {
					t.Errorf("seed %d:\n%s", seed, printed)
				}
			}
		})
	}
}

func TestAMessageRepeatsWhateverOrderThePlanIsIn(t *testing.T) {
	failures := 0
	for seed := range 30 {
		p := allocatetest.Contended(flowFeatures()).Example(seed)
		first, second := allocatetest.FindsBest(greedy, p), allocatetest.FindsBest(greedy, p)
		if fmt.Sprint(first) != fmt.Sprint(second) {
			t.Fatalf("%v\nand then\n%v", first, second)
		}
		if first != nil {
			failures++
		}
	}
	if failures == 0 {
		t.Error("nothing failed")
	}
}

func TestMusterObeysEveryLaw(t *testing.T) {
	allocatetest.Check(t, muster, allocatetest.Small(allocatetest.LatestFeatures()),
		allocatetest.FillsSeats, allocatetest.FindsBest, allocatetest.IgnoresOrder, allocatetest.Stable, allocatetest.Monotonic)
}

func TestEachFaultIsCaught(t *testing.T) {
	restless := func(p allocate.Problem) []allocate.Assignment {
		slices.SortStableFunc(p.Nodes, func(a, b allocate.Node) int { return len(a.Previous) - len(b.Previous) })
		return greedy(p)
	}
	crashing := func(p allocate.Problem) []allocate.Assignment {
		p.Nodes = p.Nodes[min(len(p.Nodes), 1) : 2-len(p.Nodes)]
		return nil
	}
	stopsAtThree := func(p allocate.Problem) []allocate.Assignment {
		if len(p.Nodes) > 2 {
			return nil
		}
		return muster(p)
	}
	for want, c := range map[string]struct {
		allocator allocatetest.Allocator
		features  allocatetest.Features
		laws      []allocatetest.Law
		nodes     int
	}{
		"is unavailable":     {greedy, allocatetest.Features{Unavailable: true}, nil, 1},
		"in the order":       {greedy, allocatetest.Features{}, []allocatetest.Law{allocatetest.IgnoresOrder}, 1},
		"which is no better": {restless, allocatetest.Features{}, []allocatetest.Law{allocatetest.Stable}, 2},
		"but without":        {stopsAtThree, allocatetest.Features{}, []allocatetest.Law{allocatetest.Monotonic}, 3},
		"run_test.go":        {crashing, allocatetest.Features{}, nil, 2},
		"keeps 0 and costs":  {greedy, allocatetest.Features{Costs: true}, []allocatetest.Law{allocatetest.FindsBest}, 2},
	} {
		printed, p := failure(t, 1, c.allocator, allocatetest.Contended(c.features), c.laws...)
		if !strings.Contains(printed, want) || len(p.Nodes) > max(c.nodes, 2) {
			t.Errorf("want %q on %d nodes, got\n%s", want, c.nodes, printed)
		}
	}
}

func TestShrinkTakesAwayAllThatDoesNotMatter(t *testing.T) {
	const want = "n: traits []\nr: count 1, requires []\n"
	rapid.Check(t, func(t *rapid.T) {
		p := allocatetest.Contended(allocatetest.LatestFeatures()).Draw(t, "problem")
		for i := range p.Roles {
			p.Roles[i].Count = max(p.Roles[i].Count, 1)
		}
		if p.Check() != nil {
			t.Skip("one seat is not a whole block")
		}
		before := allocatetest.Describe(p)
		small := allocatetest.Shrink(p, func(p allocate.Problem) bool { return len(p.Nodes) > 0 })
		small.Nodes[0].Name, small.Roles[0].Name = "n", "r"
		if got := allocatetest.Describe(small); got != want || allocatetest.Describe(p) != before {
			t.Fatal(got)
		}
	})
}

func TestPlantedProblemsHaveACompletePlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own := allocatetest.Small(allocatetest.LatestFeatures()).Draw(t, "own")
		before := allocatetest.Describe(own)
		p := allocatetest.Planted(rapid.Just(own)).Draw(t, "planted")
		if !solve(t, p).Complete || allocatetest.Describe(own) != before {
			t.Fatal(allocatetest.Describe(p))
		}
	})
}

func TestPlantedKeepsASpreadLimit(t *testing.T) {
	node := allocate.Node{Labels: profile.Labels{}.With("rack", "r1")}
	own := allocate.Problem{Nodes: slices.Repeat([]allocate.Node{node}, 30), Roles: []allocate.Role{{Spread: []allocate.Spread{{By: "rack", Max: 2}}}}}
	if role := allocatetest.Planted(rapid.Just(own)).Example(1).Roles[0]; role.Count != 2 || role.Spread[0].Max != 2 {
		t.Errorf("%+v", role)
	}
}

func TestEachKindOfConditionAppearsOnlyWhenAskedFor(t *testing.T) {
	for want, features := range map[string]allocatetest.Features{
		"!": {ForbiddenTraits: true}, "in:": {OneOfTraits: true}, "memory": {PropertyConditions: true}, "zone": {LabelConditions: true},
	} {
		drawn := 0
		for seed := range 60 {
			for _, role := range allocatetest.Small(features).Example(seed).Roles {
				for _, c := range role.Require {
					if text := c.Parts().Name + c.Parts().Term.String(); strings.HasPrefix(text, want) {
						drawn++
					} else if !strings.HasPrefix(text, "CUSTOM_") {
						t.Errorf("%s comes with %s", c, want)
					}
				}
			}
		}
		if drawn == 0 {
			t.Errorf("%s is never drawn", want)
		}
	}
}
