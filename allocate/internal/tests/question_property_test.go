package tests

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/profile"
)

func complete(t *rapid.T, p allocate.Problem) bool {
	return testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t).Complete
}

// completeProblem has many holders, some of them of shared profiles or oddly placed.
func completeProblem(t *rapid.T) allocate.Problem {
	p := allocatetest.Solvable(features(t)).Draw(t, "problem")
	p.Nodes, p.MaxMoves, p.Repack = p.Nodes[:min(len(p.Nodes), 16)], nil, rapid.Bool().Draw(t, "repack")
	for r := range p.Roles {
		p.Roles[r].Together = slices.DeleteFunc(p.Roles[r].Together, func(rule allocate.Together) bool { return rule.Size > 1 })
	}
	for i := range p.Nodes {
		switch node := &p.Nodes[i]; rapid.IntRange(0, 7).Draw(t, "twist") {
		case 5:
			node.Role = rapid.SampledFrom(p.Roles).Draw(t, "role").Name
		case 6:
			node.Labels = node.Labels.With(allocate.ProfileLabel, "p")
		case 7:
			node.Role, node.Labels = p.Roles[0].Name, node.Labels.With("zone", "z1")
			if p.Topology == nil {
				p.Topology = []string{"rack"} // which may now lie in two zones
			}
		}
	}
	for r := range p.Roles {
		for s := range p.Roles[r].Spread {
			p.Roles[r].Spread[s].Max = rapid.IntRange(1, 3).Draw(t, "max")
		}
	}
	for {
		result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
		if result.Complete {
			t.Log("\n" + allocatetest.Describe(p))
			return p
		}
		for r, role := range p.Roles {
			p.Roles[r].Count = min(role.Count, len(result.Nodes(role.Name)))
		}
	}
}

func TestCriticalAgreesWithASolvePerNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := completeProblem(t)
		var want []string
		for _, node := range p.Nodes {
			if !complete(t, failing(p, func(n allocate.Node) bool { return n.Name == node.Name })) {
				want = append(want, node.Name)
			}
		}
		if diff := cmp.Diff(want, testplan.Must(allocate.Critical(t.Context(), p))(t)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestHeadroomIsTheLargestSurge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := completeProblem(t)
		for _, room := range testplan.Must(allocate.Headroom(t.Context(), p))(t) {
			fits := func(extra int) bool {
				surge := []allocate.Seats{{Role: room.Role, Count: extra}}
				return testplan.Must(allocate.Surge(t.Context(), p, surge, allocate.Options{}))(t).Complete
			}
			if !fits(room.Count) || fits(room.Count+1) {
				t.Fatalf("%+v: fits %t, one more fits %t", room, fits(room.Count), fits(room.Count+1))
			}
		}
	})
}

func crosses(p allocate.Problem) bool {
	return slices.ContainsFunc(p.Nodes, func(n allocate.Node) bool { _, fed := n.Labels.Get("feed"); return fed })
}

func TestLossesAgreeWithRemovingEachRack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := completeProblem(t)
		p.Nodes = append(p.Nodes, allocate.Node{Name: "away", Role: "other", Labels: profile.NewLabels(map[string]string{"rack": "r9", "zone": "z9"})})
		for _, loss := range testplan.Must(allocate.Losses(t.Context(), p, "rack"))(t) {
			rest := failing(p, func(n allocate.Node) bool { rack, _ := p.Domain(&n, "rack"); return rack == loss.Value })
			want := testplan.Must(allocate.Solve(t.Context(), rest, allocate.Options{Prove: true}))(t)
			if loss.Undecided || want.Complete != (loss.Shortages == nil) {
				t.Fatalf("%+v, but a plan without it has the shortages %v", loss, want.Shortages)
			}
			if want.Proof == nil || len(p.Groups) > 0 || crosses(p) {
				continue // a search may prove the same by other shortages
			}
			// A zone that is left with one rack can be named as either.
			diff := cmp.Diff(want.Shortages, loss.Shortages, cmpopts.IgnoreFields(allocate.Shortage{}, "Domains"))
			want.Shortages = loss.Shortages
			if err := allocate.Verify(t.Context(), rest, want); diff != "" || err != nil {
				t.Fatalf("without %s: %v\n%s", loss.Value, err, diff)
			}
		}
	})
}

func TestEveryRemedyGainsWhatItClaims(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallProblem(t)
		before := testplan.Solve(t, p)
		for _, remedy := range testplan.Must(allocate.Remedies(t.Context(), p, allocate.Options{}))(t) {
			changed := remedy.Apply(p)
			after := testplan.Solve(t, changed)
			var want []allocate.Seats
			for i, a := range after.Assignments {
				if gain := before.Assignments[i].Missing() - a.Missing(); gain != 0 {
					want = append(want, allocate.Seats{Role: a.Role, Count: gain})
				}
			}
			if diff := cmp.Diff(want, remedy.Effects); diff != "" {
				t.Fatalf("%s:\n%s", remedy, diff)
			}
			if remedy.Undecided || slices.Compare(testplan.Score(t, changed, after).Seats, testplan.Score(t, p, before).Seats) <= 0 {
				t.Fatalf("%s: no better", remedy)
			}
		}
	})
}

func TestEveryShortPlanHasChangesThatCompleteIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallProblem(t)
		advice := testplan.Must(allocate.Advise(t.Context(), p, allocate.Options{}))(t)
		if complete(t, p) != (advice.Completion == nil) {
			t.Fatalf("the completion is %v", advice.Completion)
		}
		for _, remedy := range advice.Completion {
			p = remedy.Apply(p)
		}
		if !testplan.Solve(t, p).Complete {
			t.Fatalf("%v leaves it short", advice.Completion)
		}
	})
}

func TestWhyAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallProblem(t)
		result, w := testplan.Solve(t, p), newTwin(p)
		best := w.best(anyPlan)
		for _, node := range w.free {
			for _, role := range p.Roles {
				answer := testplan.Must(allocate.Why(t.Context(), p, result, node.Name, role.Name))(t)
				with := w.best(func(plan twinPlan) bool { return plan.seats[seat{node.Name, role.Name}] > 0 })
				seats := slices.Index(w.goals, goal{objective: allocate.ShareObjective})
				var want []allocate.Cause
				switch {
				case with == nil:
					want = []allocate.Cause{allocate.Unfit, allocate.RoleFull, allocate.DomainFull, allocate.Incomplete, allocate.BreaksRule}
				case slices.Equal(with, best):
					want = []allocate.Cause{allocate.Assigned, allocate.Tie}
				case !slices.Equal(with[:seats], best[:seats]):
					want = []allocate.Cause{allocate.LosesSeats, allocate.Disturbs}
				case slices.Equal(with[:len(with)-1], best[:len(best)-1]):
					want = []allocate.Cause{allocate.CostsMore}
				default:
					want = []allocate.Cause{allocate.SkewsShares, allocate.MovesNodes, allocate.ArrangesWorse}
				}
				if !slices.Contains(want, answer.Cause) || answer.Undecided {
					t.Fatalf("%s; but with it the best is %v, against %v", answer, with, best)
				}
			}
		}
	})
}

func TestWhyAgreesWithTheProblem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallProblem(t)
		result := testplan.Solve(t, p)
		for i, node := range p.Nodes {
			for _, role := range p.Roles {
				answer := testplan.Must(allocate.Why(t.Context(), p, result, node.Name, role.Name))(t)
				if has := slices.Contains(result.Nodes(role.Name), node.Name); has != (answer.Cause == allocate.Assigned) {
					t.Fatal(answer)
				}
				// A tie is real exactly if the least bribe tips it.
				if answer.Cause != allocate.Tie && answer.Cause != allocate.CostsMore || answer.Cost > 1<<29 {
					continue
				}
				for bribe, tips := range map[int64]bool{answer.Cost + 1: true, answer.Cost - 1: false} {
					bribed := withBribe(p, i, role.Name, bribe)
					if slices.Contains(testplan.Solve(t, bribed).Nodes(role.Name), node.Name) != tips {
						t.Fatalf("%s, but a bribe of %d says otherwise", answer, bribe)
					}
				}
			}
		}
	})
}

func withBribe(p allocate.Problem, node int, role string, weight int64) allocate.Problem {
	p.Nodes, p.Roles = slices.Clone(p.Nodes), slices.Clone(p.Roles)
	p.Nodes[node].Labels = p.Nodes[node].Labels.With("bribed", "yes")
	r := &p.Roles[slices.IndexFunc(p.Roles, func(r allocate.Role) bool { return r.Name == role })]
	r.Prefer = append(slices.Clone(r.Prefer), allocate.Preference{When: []profile.Condition{profile.HasLabel("bribed")}, Weight: weight})
	return p
}

func TestExplanationsAccountForEveryNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProblem(t)
		result := testplan.Solve(t, p)
		all := testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{}))(t)
		few := testplan.Must(allocate.Explain(t.Context(), allocatetest.Shuffled(p).Draw(t, "shuffled"), result, allocate.ExplainOptions{Misses: 2}))(t)
		if result.Complete != (all == nil) {
			t.Fatalf("complete is %t, with %d explanations", result.Complete, len(all))
		}
		for i, x := range all {
			if x.Unavailable+x.HeldElsewhere+x.Holders+x.Free != len(p.Nodes) || x.Holders+x.Eligible+len(x.Misses) != len(p.Nodes) {
				t.Fatalf("the numbers do not add up: %+v", x)
			}
			if slices.ContainsFunc(x.Misses, func(m allocate.Miss) bool { return m.Summary() == "" }) {
				t.Fatalf("a miss has no cause: %v", x.Misses)
			}
			x.Misses, x.MoreMisses = x.Misses[:min(2, len(x.Misses))], max(0, len(x.Misses)-2)
			if diff := cmp.Diff(x, few[i], cmpopts.EquateEmpty()); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

// Whatever Verify accepts with a proof must be as good as the best plan.
func TestVerifyAcceptsNoWorsePlan(t *testing.T) {
	rejected := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 8 { // since few forgeries are valid and worse
			rejected += oneIf(checkForgery(t))
		}
	})
	if rejected == 0 && !testing.Short() {
		t.Error("no forgery was worse than the best plan")
	}
}

func checkForgery(t *rapid.T) (wasWorse bool) {
	p := smallProblem(t)
	best := testplan.Solve(t, p)
	if best.Proof == nil {
		return false
	}
	// The best plan of a slightly different problem is a plausible forgery.
	other := allocatetest.Shuffled(p).Draw(t, "copy")
	for i := range other.Nodes {
		other.Nodes[i].Cost = rapid.Int64Range(-3, 9).Draw(t, "cost")
		other.Nodes[i].Previous = rapid.SampledFrom([]string{other.Nodes[i].Previous, ""}).Draw(t, "previous")
	}
	for r := range other.Roles {
		role := &other.Roles[r]
		switch rapid.IntRange(0, 5).Draw(t, "change") {
		case 0, 1:
			role.Priority += int64(1 - min(1, len(other.Groups)))
		case 2:
			role.Arrange = nil
		case 3:
			role.Share = rapid.IntRange(0, 3).Draw(t, "share")
		case 4:
			role.Max = 0
		}
	}
	other.Rebalance = rapid.Bool().Draw(t, "rebalance")
	forged := testplan.Solve(t, other)
	got, err := allocate.Evaluate(t.Context(), p, forged.Assignments)
	if err != nil || got.Compare(testplan.Score(t, p, best)) == 0 {
		return false
	}
	forged.Cost, forged.Changes = got.Cost, nil
	for _, forged.Proof = range []*allocate.Proof{forged.Proof, best.Proof, {}} {
		if forged.Proof == nil {
			continue
		}
		if _, ok := errors.AsType[*allocate.PlanError](allocate.Verify(t.Context(), p, forged)); !ok {
			t.Fatalf("accepted %s with %+v", fmt.Sprint(forged.ByRole()), forged.Proof)
		}
	}
	return true
}
