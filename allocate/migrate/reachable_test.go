package migrate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/migrate"
	"github.com/muster/muster/internal/testkit/testslow"
)

func wavesToTheBestPlan(t *testing.T, p allocate.Problem) (allocate.Result, migrate.Migration) {
	t.Helper()
	best, err := allocate.Solve(t.Context(), p, allocate.Options{Prove: true})
	must(t, err)
	must(t, allocate.Verify(t.Context(), p, best))
	m, err := migrate.Plan(t.Context(), p, best.Assignments)
	must(t, err)
	return best, m
}

// Each fleet is tried with x and y exchanged too, so that no order of ties can pass by luck.
func TestOfEqualPlansOneThatCanBeReachedIsPreferred(t *testing.T) {
	for _, c := range []struct {
		name, fleet string
		waves       int
	}{
		{"a role that cannot move stays where another can make room", `
repack: true
roles: [{name: $1, count: 1, max_surge: 0}, {name: $2, count: 1}, {name: new, count: 1, labels: {fast: "1"}}]
nodes: [{name: a, labels: {fast: "1"}, previous: x}, {name: b, labels: {fast: "1"}, previous: y}, {name: c}]`, 3},
		{"or where another host can be emptied", `
consolidate: true
roles: [{name: $1, count: 1, uses: {cpus: 1}, max_surge: 0}, {name: $2, count: 1, uses: {cpus: 1}}]
nodes: [{name: a, capacity: {cpus: 2}, previous: x}, {name: b, capacity: {cpus: 2}, previous: y}]`, 2},
		{"a full fleet swaps with the role that may go down", `
roles: [{name: $1, count: 1, max_down: 1}, {name: $2, count: 1}, {name: z, count: 1, labels: {fast: "1"}}]
repack: true
nodes: [{name: a, labels: {fast: "1"}, previous: x}, {name: b, labels: {fast: "1"}, previous: y}, {name: c, previous: z}]`, 4},
		{"two roles take idle nodes, and not each other's", `
roles: [{name: $1, count: 1, labels: {p: "1"}}, {name: $2, count: 1, labels: {q: "1"}}]
nodes: [{name: a, labels: {q: "1"}, previous: $1}, {name: b, labels: {p: "1"}, previous: $2}, {name: c, labels: {p: "1"}}, {name: d, labels: {q: "1"}}]`, 2},
	} {
		for _, names := range []*strings.Replacer{strings.NewReplacer("$1", "x", "$2", "y"), strings.NewReplacer("$1", "y", "$2", "x")} {
			if _, m := wavesToTheBestPlan(t, read(t, names.Replace(c.fleet))); !m.Complete || len(m.Waves) != c.waves {
				t.Errorf("%s: got %s %v, want %d waves", c.name, brief(m.Waves), m.Blocked, c.waves)
			}
		}
	}
}

// The preference is a heuristic, so it may miss a few.
func TestFewBestPlansAreBlockedWhereAnEqualOneIsNot(t *testing.T) {
	testslow.Only(t)
	random, reachable, missed := rand.New(rand.NewPCG(1, 2)), 0, 0
	for i := range 300 {
		p := read(t, crowdedFleet(random, i%2 == 0))
		best, m := wavesToTheBestPlan(t, p)
		switch {
		case !best.Complete || len(m.Waves) == 0 && m.Complete:
		case m.Complete:
			reachable++
		case hasReachableEqual(t, p, best):
			missed++
			t.Log(describe(p, best.Assignments))
		}
	}
	if reachable < 50 || missed > reachable/50 {
		t.Errorf("%d plans are blocked although an equal one is not, and %d can be reached", missed, reachable)
	}
}

// crowdedFleet has four roles of one seat, some of which run where they no longer qualify.
func crowdedFleet(random *rand.Rand, shared bool) string {
	oneOf := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	text, uses, nodes := "repack: true\nroles:\n", "", 4+random.IntN(2)
	if shared {
		text, uses, nodes = "consolidate: true\nroles:\n", ", uses: {cpus: 1}", 2+random.IntN(2)
	}
	for r := range 4 {
		text += fmt.Sprintf("  - {name: r%d, count: 1%s%s%s}\n", r, uses, oneOf("", "", ", max_down: 1", ", max_surge: 0"), oneOf("", ", labels: {kind: a}", ", labels: {kind: b}", ""))
	}
	running := make([][]string, nodes)
	for place, r := range random.Perm(4) {
		running[place%nodes] = append(running[place%nodes], fmt.Sprintf("r%d: 1", r))
	}
	text += "nodes:\n"
	for n, seats := range running {
		text += fmt.Sprintf("  - {name: n%d, capacity: {cpus: 2}, labels: {kind: %s}, previous: {%s}}\n", n, oneOf("a", "b"), strings.Join(seats, ", "))
	}
	return text
}

func hasReachableEqual(t *testing.T, p allocate.Problem, best allocate.Result) bool {
	highest, err := allocate.Evaluate(t.Context(), p, best.Assignments)
	must(t, err)
	var try func(plan []allocate.Assignment) bool
	try = func(plan []allocate.Assignment) bool {
		if len(plan) < len(p.Roles) {
			return slices.ContainsFunc(p.Nodes, func(n allocate.Node) bool {
				return try(append(plan, allocate.Assignment{Role: p.Roles[len(plan)].Name, Count: 1, Nodes: []string{n.Name}}))
			})
		}
		if score, err := allocate.Evaluate(t.Context(), p, plan); err != nil || score.Compare(highest) != 0 {
			return false
		}
		m, err := migrate.Plan(t.Context(), p, plan)
		must(t, err)
		return m.Complete
	}
	return try(nil)
}
