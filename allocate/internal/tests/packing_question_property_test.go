package tests

import (
	"errors"
	"maps"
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

func plan(t *rapid.T, p allocate.Problem) allocate.Result {
	return testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
}

// completePacking lowers the counts until the plan is complete. Half of the time that plan then runs, so
// that the seats which must stay matter.
func completePacking(t *rapid.T) (allocate.Problem, allocate.Result) {
	p := smallPacking(t)
	result := plan(t, p)
	for ; !result.Complete; result = plan(t, p) {
		for r, role := range p.Roles {
			for p.Roles[r].Count = min(role.Count, len(result.Nodes(role.Name))); p.Check() != nil; {
				p.Roles[r].Count-- // to whole blocks
			}
		}
	}
	if rapid.Bool().Draw(t, "runs") {
		running, _ := p.WithBought(result.Assignments).WithPrevious(result.Assignments)
		if again := plan(t, running); again.Complete {
			p, result = running, again
		}
	}
	t.Log("\n" + allocatetest.Describe(p))
	return p, result
}

func TestCriticalOfAPackingAgreesWithASolvePerNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, result := completePacking(t)
		fleet := p.WithBought(result.Assignments)
		var want []string
		for _, node := range fleet.Nodes {
			if !complete(t, failing(fleet, func(n allocate.Node) bool { return n.Name == node.Name })) {
				want = append(want, node.Name)
			}
		}
		slices.Sort(want)
		if diff := cmp.Diff(want, testplan.Must(allocate.Critical(t.Context(), p))(t)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestHeadroomOfAPackingIsTheLargestSurgeWithoutBuying(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, result := completePacking(t)
		fleet := p.WithBought(result.Assignments)
		fleet.Catalog = nil
		for _, room := range testplan.Must(allocate.Headroom(t.Context(), p))(t) {
			fits := func(extra int) (complete, inBlocks bool) {
				surged, err := allocate.Surge(t.Context(), fleet, []allocate.Seats{{Role: room.Role, Count: extra}}, allocate.Options{})
				return surged.Complete, err == nil
			}
			if complete, _ := fits(room.Count); !complete {
				t.Fatalf("%+v does not fit", room)
			}
			for more, inBlocks := 1, false; !inBlocks; more++ {
				var complete bool
				if complete, inBlocks = fits(room.Count + more); complete {
					t.Fatalf("%+v, but %d more fit", room, more)
				}
			}
		}
	})
}

func TestLossesOfAPackingAgreeWithRemovingEachDomain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallPacking(t)
		if rapid.Bool().Draw(t, "complete") {
			p, _ = completePacking(t)
		}
		p.Nodes = append(p.Nodes, allocate.Node{Name: "away", Role: "other", Labels: profile.NewLabels(map[string]string{"rack": "r9", "zone": "z9"})})
		result, key := plan(t, p), rapid.SampledFrom([]string{"rack", "zone", allocate.NodeLabel}).Draw(t, "key")
		fleet := p.WithBought(result.Assignments)
		for _, loss := range testplan.Must(allocate.Losses(t.Context(), p, key))(t) {
			isLost := func(n allocate.Node) bool { domain, _ := p.Domain(&n, key); return domain == loss.Value }
			rest := failing(fleet, isLost)
			rest.Catalog = slices.DeleteFunc(slices.Clone(rest.Catalog), func(e allocate.CatalogEntry) bool { return isLost(e.Node(0)) })
			want := plan(t, rest)
			if loss.Undecided || want.Complete != (loss.Shortages == nil) {
				t.Fatalf("%+v, but a plan without it has the shortages %v", loss, want.Shortages)
			}
			var down []allocate.Assignment
			for _, a := range result.Assignments {
				survives := func(name string) bool {
					return !isLost(fleet.Nodes[slices.IndexFunc(fleet.Nodes, func(n allocate.Node) bool { return n.Name == name })])
				}
				if nodes := slices.DeleteFunc(slices.Clone(a.Nodes), survives); len(nodes) > 0 {
					down = append(down, allocate.Assignment{Role: a.Role, Count: a.Count, Nodes: nodes})
				}
			}
			if diff := cmp.Diff(down, loss.Down); diff != "" {
				t.Fatal(diff)
			}
			if alone := testplan.Must(allocate.LossOf(t.Context(), p, key, loss.Value))(t); (alone.Shortages == nil) != want.Complete || !cmp.Equal(alone.Down, down) {
				t.Fatalf("%+v, but by itself %+v", loss, alone)
			}
		}
	})
}

// With no budget for a search, the witnesses and the counts answer alone.
func TestCriticalOfAPackingTellsTheTruthWithAlmostNoBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, _ := completePacking(t)
		p.Catalog = nil
		poor := p
		poor.Steps = 1
		if !complete(t, p) {
			return
		}
		critical, err := allocate.Critical(t.Context(), poor)
		open, isOpen := errors.AsType[*allocate.UndecidedError](err)
		if !isOpen && err != nil {
			t.Fatal(err)
		} else if isOpen && open.Names == nil {
			return
		}
		for _, node := range p.Nodes {
			isCritical := !complete(t, failing(p, func(n allocate.Node) bool { return n.Name == node.Name }))
			if slices.Contains(critical, node.Name) != isCritical && (!isOpen || !slices.Contains(open.Names, node.Name)) {
				t.Fatalf("%s: critical are %v, with the error %v", node.Name, critical, err)
			}
		}
	})
}

func TestEveryRemedyForAPackingGainsWhatItClaims(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallPacking(t)
		before, advice := plan(t, p), testplan.Must(allocate.Advise(t.Context(), p, allocate.Options{}))(t)
		gains := func(remedy allocate.Remedy) (effects []allocate.Seats) {
			for i, a := range plan(t, remedy.Apply(p)).Assignments {
				if gain := before.Assignments[i].Missing() - a.Missing(); gain != 0 {
					effects = append(effects, allocate.Seats{Role: a.Role, Count: gain})
				}
			}
			return effects
		}
		for _, remedy := range advice.Remedies {
			helps := func(s allocate.Seats) bool {
				return s.Count > 0 && slices.Contains(before.Shortages[remedy.Shortage].Roles, s.Role)
			}
			if diff := cmp.Diff(gains(remedy), remedy.Effects); diff != "" || remedy.Undecided || !slices.ContainsFunc(remedy.Effects, helps) {
				t.Fatalf("%s:\n%s", remedy, diff)
			}
		}
		if before.Complete != (advice.Completion == nil) {
			t.Fatalf("the completion is %v", advice.Completion)
		}
		for _, remedy := range advice.Completion {
			isBack := func(n allocate.Node) bool { return !n.Unavailable && !n.Drain && slices.Contains(remedy.Nodes, n.Name) }
			if remedy.Kind == allocate.ReturnNodes && slices.ContainsFunc(p.Nodes, isBack) {
				t.Fatalf("%v returns a node twice", advice.Completion)
			}
			p = remedy.Apply(p)
		}
		if !complete(t, p) {
			t.Fatalf("%v leaves it short", advice.Completion)
		}
	})
}

// causesAt returns those that fit a plan which is first worse at some goal.
func causesAt(w *twin, with, best []int64) []allocate.Cause {
	if with == nil {
		return []allocate.Cause{allocate.Unfit, allocate.NoRoom, allocate.RoleFull, allocate.DomainFull, allocate.Incomplete, allocate.BreaksRule}
	}
	for at := range with {
		if with[at] != best[at] {
			return []allocate.Cause{map[allocate.Objective]allocate.Cause{
				allocate.StayObjective: allocate.Disturbs, allocate.RefillObjective: allocate.LosesSeats, allocate.AtomicObjective: allocate.LosesSeats,
				allocate.SeatsObjective: allocate.LosesSeats, allocate.SpendObjective: allocate.SpendsMore, allocate.ExtraObjective: allocate.LosesSeats,
				allocate.ShareObjective: allocate.SkewsShares, allocate.KeptObjective: allocate.MovesNodes, allocate.UnlabelledObjective: allocate.ArrangesWorse,
				allocate.CompactObjective: allocate.ArrangesWorse, allocate.EvenObjective: allocate.ArrangesWorse,
				allocate.BalanceObjective: allocate.BalancesWorse, allocate.CostObjective: allocate.CostsMore,
			}[w.goals[at].objective]}
		}
	}
	return []allocate.Cause{allocate.Tie}
}

func TestWhyOfAPackingAgreesWithBruteForce(t *testing.T) {
	answers := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		p := smallPacking(t)
		result, w := plan(t, p), newTwin(p)
		best := w.best(anyPlan)
		for _, node := range p.Nodes {
			for _, role := range p.Roles {
				answer := testplan.Must(allocate.Why(t.Context(), p, result, node.Name, role.Name))(t)
				if slices.Contains(result.Nodes(role.Name), node.Name) != (answer.Cause == allocate.Assigned) {
					t.Fatal(answer)
				}
				if answers[answer.Undecided]++; answer.Cause == allocate.Assigned || answer.Undecided {
					continue
				}
				with := w.best(func(plan twinPlan) bool { return plan.seats[seat{node.Name, role.Name}] > 0 })
				if !slices.Contains(causesAt(w, with, best), answer.Cause) {
					t.Fatalf("%s; but with it the best is %v, against %v", answer, with, best)
				}
			}
		}
	})
	if answers[true] > answers[false]/20 {
		t.Errorf("%d answers are undecided, and %d are not", answers[true], answers[false])
	}
}

func TestWhyExplainsEachPurchase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallPacking(t)
		result, w := plan(t, p), newTwin(p)
		for _, purchase := range result.Bought {
			node := purchase.Nodes[0]
			answer := testplan.Must(allocate.Why(t.Context(), p, result, node, result.SeatsByNode()[node][0].Role))(t)
			last := purchase.Nodes[len(purchase.Nodes)-1]
			with := w.best(func(plan twinPlan) bool {
				return !slices.ContainsFunc(slices.Collect(maps.Keys(plan.seats)), func(s seat) bool { return s.node == last && plan.seats[s] > 0 })
			})
			if answer.Entry != purchase.Entry || !answer.Undecided && !slices.Contains(causesAt(w, with, w.best(anyPlan)), answer.Otherwise) {
				t.Fatalf("%s; but without it the best is %v, against %v", answer, with, w.best(anyPlan))
			}
		}
	})
}

func TestExplanationsOfAPackingAccountForEveryNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallPacking(t)
		result := plan(t, p)
		all := testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{}))(t)
		shuffled := testplan.Must(allocate.Explain(t.Context(), allocatetest.Shuffled(p).Draw(t, "shuffled"), result, allocate.ExplainOptions{}))(t)
		if diff := cmp.Diff(all, shuffled, cmpopts.EquateEmpty()); diff != "" || result.Complete != (all == nil) {
			t.Fatalf("complete is %t, with %d explanations\n%s", result.Complete, len(all), diff)
		}
		fleet := p.WithBought(result.Assignments)
		nodes := len(fleet.Nodes) + len(slices.DeleteFunc(slices.Clone(fleet.Catalog), func(e allocate.CatalogEntry) bool { return e.Max != nil && *e.Max == 0 }))
		for _, x := range all {
			if x.Unavailable+x.HeldElsewhere+x.Holders+x.Free != nodes || x.Holders+x.Eligible+len(x.Misses) != nodes {
				t.Fatalf("the numbers do not add up to %d: %+v", nodes, x)
			}
			for _, miss := range x.Misses {
				answer := testplan.Must(allocate.Why(t.Context(), p, result, miss.Node, x.Role))(t)
				isStaying := slices.ContainsFunc(result.Shortages, func(s allocate.Shortage) bool { return s.Staying })
				if miss.Summary() == "" || !isStaying && !slices.Contains([]allocate.Cause{allocate.Assigned, allocate.Unfit, allocate.NoRoom}, answer.Cause) {
					t.Fatalf("%q, but %s", miss, answer)
				}
			}
		}
	})
}
