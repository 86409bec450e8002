package tests

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestResultIsProvedAndIgnoresOrder(t *testing.T) { checkOrderless(t, anyProblem) }

func checkOrderless(t *testing.T, draw func(*rapid.T) allocate.Problem) {
	rapid.Check(t, func(t *rapid.T) {
		p := draw(t)
		before := allocatetest.Describe(p)
		if diff := cmp.Diff(testplan.Solve(t, p), testplan.Solve(t, allocatetest.Shuffled(p).Draw(t, "shuffled"))); diff != "" {
			t.Fatalf("the order changed the result:\n%s", diff)
		}
		if diff := cmp.Diff(before, allocatetest.Describe(p)); diff != "" {
			t.Fatalf("the problem was changed:\n%s", diff)
		}
	})
}

func TestSeedChangesOnlyTies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, o := anyProblem(t), allocate.Options{Seed: rapid.Uint64().Draw(t, "seed")}
		seeded := testplan.Must(allocate.Solve(t.Context(), p, o))(t)
		plain := testplan.Solve(t, p)
		if seeded.Undecided == nil && plain.Undecided == nil && testplan.Score(t, p, seeded).Compare(testplan.Score(t, p, plain)) != 0 {
			t.Fatal("the seeded plan is not as good")
		}
		again := testplan.Must(allocate.Solve(t.Context(), allocatetest.Shuffled(p).Draw(t, "shuffled"), o))(t)
		if diff := cmp.Diff(seeded, again); diff != "" {
			t.Fatalf("one seed gave two results:\n%s", diff)
		}
	})
}

func TestAFreeNodeNeverHurts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProblem(t)
		p.MaxMoves = nil // under which a node that must be kept does hurt
		fewer := failing(p, func(n allocate.Node) bool { return isFree(p, n) && rapid.IntRange(0, 4).Draw(t, "drop") == 4 })
		result := testplan.Solve(t, p)
		with, less := testplan.Score(t, p, result), testplan.Score(t, p, testplan.Solve(t, fewer))
		if result.Undecided == nil && with.Compare(less) < 0 {
			t.Fatalf("%+v with all nodes is worse than %+v with fewer", with, less)
		}
	})
}

func TestAPlanFedBackChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProblem(t)
		first := testplan.Solve(t, p)
		if first.Undecided != nil {
			return // a second search may go further
		}
		next, gone := p.WithPrevious(first.Assignments)
		next.Steps = 0
		second := testplan.Must(allocate.Solve(t.Context(), next, allocate.Options{Seed: rapid.Uint64().Draw(t, "seed")}))(t)
		if diff := cmp.Diff(first.ByRole(), second.ByRole()); diff != "" || gone != nil {
			t.Fatalf("gone %v, plan:\n%s", gone, diff)
		}
		if i := slices.IndexFunc(second.Changes, func(c allocate.Change) bool { return c.Kind != allocate.Keep }); i >= 0 {
			t.Fatalf("unexpected %+v", second.Changes[i])
		}
	})
}

func TestCheckOnlyCountsHolders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProblem(t)
		checked := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{CheckOnly: true, Prove: true}))(t)
		if err := allocate.Verify(t.Context(), p, checked); err != nil {
			t.Fatal(err)
		}
		holders := without(p, func(n allocate.Node) bool { return isFree(p, n) })
		if diff := cmp.Diff(testplan.Solve(t, holders).Assignments, checked.Assignments); diff != "" {
			t.Fatal(diff)
		}
	})
}

// Only large fleets reach the scale models, and only many roles the plain search. The last
// size has no atomic role, and enough offers for a shortlist where nodes are unique.
func TestLargeFleetsAreProved(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	for name, shape := range fleetgen.Shapes() {
		for _, size := range []struct {
			nodes, roles int
			atomic       bool
		}{{1500, 30, true}, {3000, 4, true}, {300, 260, true}, {4000, 40, false}}[:testslow.Cases(1, 4)] {
			t.Run(fmt.Sprint(name, size), func(t *testing.T) {
				t.Parallel()
				p := fleetgen.Problem(shape, size.nodes, size.roles, 7)
				for i := range p.Roles {
					p.Roles[i].Atomic = size.atomic && i%7 == 3
				}
				result := testplan.Solve(t, p)
				slices.Reverse(p.Nodes)
				slices.Reverse(p.Roles)
				if again := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t); !cmp.Equal(result.ByRole(), again.ByRole()) {
					t.Error("the order changed the plan")
				}
			})
		}
	}
}
