package tests

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/internal/testkit/testfiles"
	"github.com/muster/muster/internal/testkit/testjson"
	"github.com/muster/muster/profile"
)

// packingFeatures draws all, or so few that most nodes are in play and room is what runs out.
func packingFeatures(t *rapid.T) allocatetest.Features {
	every := allocatetest.LatestFeatures()
	lean := every
	lean.Conditions, lean.Profiles, lean.AnyOf, lean.Unavailable, lean.Sticky, lean.Taints = false, false, false, false, false, false
	fresh := allocatetest.Features{Uses: true, Catalog: true, Consolidate: true, Balance: true, Costs: true, Max: true, Priorities: true}
	ruled := allocatetest.Features{Uses: true, Skew: true, Spread: true, Groups: true, Together: true, Even: true, Compact: true, Catalog: true}
	running := allocatetest.Features{Balance: true, Consolidate: true, Catalog: true, Holders: true, Drain: true, Rebalance: true, MoveCosts: true, MaxMoves: true}
	return rapid.SampledFrom([]allocatetest.Features{every, lean, fresh, ruled, running}).Draw(t, "features")
}

func smallPacking(t *rapid.T) allocate.Problem {
	return withJudges(t, allocatetest.Small(packingFeatures(t)).Draw(t, "problem"))
}

func anyPacking(t *rapid.T) allocate.Problem {
	f := packingFeatures(t)
	p := rapid.OneOf(allocatetest.Small(f), allocatetest.Contended(f), allocatetest.Solvable(f), allocatetest.OneShort(f)).Draw(t, "problem")
	p.Steps = 300_000
	if len(p.Nodes) > 4 {
		p.MaxMoves = nil // whose first search has the default budget
	}
	return withJudges(t, p)
}

func TestPackingScoresAreInTheTwinsOrder(t *testing.T) { checkScores(t, smallPacking) }

// The plans are the twin's with one seat more, fewer or elsewhere, so that many are only just wrong.
func TestTheVerifierAcceptsJustTheTwinsPlans(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		p := smallPacking(t)
		p.MaxMoves = nil // which takes the solver
		w := newTwin(p)
		for range 20 {
			plan := w.assignments(rapid.SampledFrom(w.plans).Draw(t, "plan"))
			a := &plan[rapid.IntRange(0, len(plan)-1).Draw(t, "role")]
			if len(p.Nodes) > 0 && rapid.Bool().Draw(t, "adds") {
				a.Nodes = append(a.Nodes, rapid.SampledFrom(p.Nodes).Draw(t, "node").Name)
			}
			if at := rapid.IntRange(0, len(a.Nodes)).Draw(t, "drops"); at < len(a.Nodes) {
				// The twin has no gap in the numbers of bought nodes, and settles which role gets a profile's holder.
				isListed := slices.ContainsFunc(p.Nodes, func(n allocate.Node) bool { return n.Name == a.Nodes[at] && heldProfile(p, n) == "" })
				a.Nodes = slices.Delete(a.Nodes, at, at+oneIf(isListed))
			}
			_, err := allocate.Evaluate(t.Context(), p, plan)
			if isValid := w.find(allocate.Result{Assignments: plan}).score != nil; isValid != (err == nil) {
				t.Fatalf("%v is valid to the twin: %t; the verifier says: %v", plan, isValid, err)
			}
			verdicts[err == nil]++
		}
	})
	if len(verdicts) < 2 {
		t.Errorf("the verdicts are %v", verdicts)
	}
}

func TestPackingAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			p := smallPacking(t)
			checkStated(t, p, checkBest(t, p))
		}
	})
}

// checkStated requires of a result what Verify lets one from another tool leave out.
func checkStated(t rapid.TB, p allocate.Problem, r allocate.Result) {
	if spend := testplan.Score(t, p, r).Spend; r.Spend != spend {
		t.Fatalf("the result spends %d, and its plan %d", r.Spend, spend)
	}
	if buys := len(p.WithBought(r.Assignments).Nodes) > len(p.Nodes); buys != (len(r.Bought) > 0) {
		t.Fatalf("the plan %v buys %v", r.ByRole(), r.Bought)
	}
	seats := r.SeatsByNode()
	if len(seats) > 0 && len(r.Changes) == 0 {
		t.Fatal("the result lists no change")
	}
	for _, node := range p.Nodes {
		isEmptied := !node.Unavailable && node.RunningSeats() != nil && node.HeldSeats() == nil && heldProfile(p, node) == "" && seats[node.Name] == nil
		if isEmptied && (p.SharesNodes() || p.Consolidate) && !slices.Contains(r.Emptied, node.Name) {
			t.Fatalf("%s is not among the emptied nodes %v", node.Name, r.Emptied)
		}
	}
}

func TestPackingWithAlmostNoBudgetStillTellsTheTruth(t *testing.T) {
	checkTinyBudgets(t, smallPacking, 4)
}

func TestPackingIgnoresOrderAndLeavesItsInputAlone(t *testing.T) {
	checkOrderless(t, anyPacking)
}

func TestAPackingFedBackIsNoWorse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyPacking(t)
		checkNoWorse(t, p, rapid.SampledFrom([]int64{1, p.Steps}).Draw(t, "steps"))
	})
}

func checkNoWorse(t rapid.TB, p allocate.Problem, steps int64) {
	p.Roles = slices.Clone(p.Roles)
	for r := range p.Roles {
		p.Roles[r].Sticky = false
	}
	last := testplan.Solve(t, p)
	next, _ := p.WithBought(last.Assignments).WithPrevious(last.Assignments)
	next.Steps = steps
	again := testplan.Solve(t, next)
	before, after := testplan.Score(t, next, last), testplan.Score(t, next, again)
	if order := after.Compare(before); order < 0 || order == 0 && !cmp.Equal(last.ByRole(), again.ByRole()) {
		t.Fatalf("the plan is no better:\n%+v %v\nbecame %+v %v", before, last.ByRole(), after, again.ByRole())
	}
}

func TestPlantedPackingsAreComplete(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := allocatetest.Solvable(packingFeatures(t)).Draw(t, "problem")
		t.Log("\n" + allocatetest.Describe(p))
		checkComplete(t, p)
	})
}

func checkComplete(t rapid.TB, p allocate.Problem) {
	p.MaxMoves, p.Steps = nil, 3_000_000
	if result := testplan.Solve(t, p); !result.Complete {
		t.Fatalf("the plan is not complete: %v; undecided: %v", result.Shortages, result.Undecided)
	}
}

func TestPackingsSurviveJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := testjson.Survives(t, allocatetest.Small(packingFeatures(t)).Draw(t, "problem"))
		result := testjson.Survives(t, testplan.Solve(t, p))
		if err := allocate.Verify(t.Context(), p, result); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAJudgedSeatStaysOnATaintedNode(t *testing.T) {
	cpus := func(n int64) profile.Properties { return profile.Properties{}.With("cpus", profile.Number(n)) }
	p := allocate.Problem{
		Nodes: []allocate.Node{
			{Name: "clean", Properties: cpus(4)},
			{Name: "tainted", Properties: cpus(4), Taints: []string{"gpu"}, Running: map[string]int{"web": 1}},
		},
		Roles: []allocate.Role{{Name: "web", Count: 1, Uses: cpus(1), Judge: func(allocate.Node) allocate.Judgment { return allocate.Judgment{} }}},
	}
	if got := testplan.Solve(t, p).Nodes("web"); !slices.Equal(got, []string{"tainted"}) {
		t.Errorf("web is on %v", got)
	}
}

// Each order of like requests would be a plan of its own, and no sum shows that the last is too many.
func TestLikeRequestsAreTriedInOneOrder(t *testing.T) {
	text := `
nodes:
  - {name: a, properties: {cpus: 4}}
  - {name: b, properties: {cpus: 2.5}}
  - {name: c, properties: {cpus: 5}, traits: [CUSTOM_A], previous: whole}
  - {name: d, properties: {cpus: 5}, previous: {last: 2}}
roles:
  - {name: whole, count: 1, traits: [CUSTOM_A]}
  - {name: last, count: 2, priority: -1, uses: {cpus: 1}}
`
	for i := range 20 {
		text += fmt.Sprintf("  - {name: r%d, count: 1, uses: {cpus: 0.5}}\n", i)
	}
	p := problem(t, text)
	p.Steps = 2_000_000
	if result := testplan.Solve(t, p); result.Undecided != nil || len(result.Nodes("last")) != 1 {
		t.Errorf("the last role has %v: %v", result.Nodes("last"), result.Undecided)
	}
}

// The usual generators seldom draw like roles on like nodes, where first fit is wrong.
func TestPackingsWithLikeRolesAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := func(label string, least, most int) int { return rapid.IntRange(least, most).Draw(t, label) }
		text := fmt.Sprintf("balance: [{resource: cpus, at: %d}]\nnodes:\n", 25*number("line", 1, 4))
		for i := range number("nodes", 2, 3) {
			text += fmt.Sprintf("  - {name: n%d, cost: %d, properties: {cpus: %d}}\n", i, number("cost", 1, 2), 3*number("room", 2, 3))
		}
		text += "roles:\n"
		for kind := range 2 {
			count, cpus := number("count", 1, 2), number("cpus", 2, 4)
			for i := range 2 {
				text += fmt.Sprintf("  - {name: r%d-%d, count: %d, uses: {cpus: %d}}\n", i, kind, count, cpus)
			}
		}
		p, _, err := planfile.ReadProblem(testfiles.Text("f", text))
		checkBest(t, testplan.Must(p, err)(t))
	})
}
