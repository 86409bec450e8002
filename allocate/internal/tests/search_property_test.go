package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
)

// checkShortages requires that each is true, and that there is one only if no plan is complete.
func checkShortages(t rapid.TB, w *twin, result allocate.Result) {
	for _, s := range result.Shortages {
		most, anywhere := w.mostFilled(s.Roles, w.staying(result, s)), w.mostFilled(s.Roles, nil)
		if most > s.Have || s.Have >= s.Need {
			t.Fatalf("%s, but a plan fills %d", s, most)
		}
		if s.Repack && (!s.Staying || anywhere <= filled(w, result, s.Roles) && len(s.Roles) == 1) {
			t.Fatalf("%s, but no plan fills more than %d", s, anywhere)
		}
	}
}

// staying returns the seats that a shortage takes for holders.
func (w *twin) staying(result allocate.Result, s allocate.Shortage) map[seat]int {
	if !s.Staying {
		return nil
	}
	return w.find(result).protected
}

func filled(w *twin, result allocate.Result, roles []string) int {
	return int(w.sum(roles, func(r allocate.Role) int { return min(r.Count, len(result.Nodes(r.Name))) }))
}

func TestScoresAreInTheTwinsOrder(t *testing.T) { checkScores(t, smallProblem) }

func checkScores(t *testing.T, draw func(*rapid.T) allocate.Problem) {
	rapid.Check(t, func(t *rapid.T) {
		p := draw(t)
		w := newTwin(p)
		score := func(plan twinPlan) allocate.Score {
			return testplan.Must(allocate.Evaluate(t.Context(), p, w.assignments(plan)))(t)
		}
		for range 10 {
			a, b := rapid.SampledFrom(w.plans).Draw(t, "one"), rapid.SampledFrom(w.plans).Draw(t, "other")
			if got, want := score(a).Compare(score(b)), slices.Compare(a.score, b.score); got != want {
				t.Fatalf("%v against %v is %d, not %d", a.seats, b.seats, got, want)
			}
		}
	})
}

func TestAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Several to a case, since this is the test that matters most.
		for range 15 {
			checkBest(t, smallProblem(t))
		}
	})
}

func checkBest(t rapid.TB, p allocate.Problem) allocate.Result {
	result, w := testplan.Solve(t, p), newTwin(p)
	if diff := cmp.Diff(w.best(anyPlan), w.find(result).score); diff != "" {
		t.Fatalf("%v scores (-best +got):\n%s\non %v", result.ByRole(), diff, w.goals)
	}
	if result.Undecided != nil || result.Complete != (result.Shortages == nil) {
		t.Fatalf("undecided: %v, with the shortages %v", result.Undecided, result.Shortages)
	}
	checkShortages(t, w, result)
	return result
}

func TestASearchsShortagesNameNoRoleThatPlaysNoPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			p := smallProblem(t)
			p.MaxMoves = nil
			for r := range p.Roles {
				p.Roles[r].Atomic = false
			}
			for g := range p.Groups {
				p.Groups[g].Atomic = false
			}
			w := newTwin(p)
			result := testplan.Solve(t, p)
			for _, s := range result.Shortages {
				for i, name := range s.Roles {
					others := slices.Delete(slices.Clone(s.Roles), i, i+1)
					if result.Proof == nil && w.mostFilled(others, w.staying(result, s)) < s.Need-w.role(name).Count {
						t.Fatalf("%s, but the others are short without %s", s, name)
					}
				}
			}
		}
	})
}

// admits reports whether an undecided objective has a plan's value, a bound on the best, and nothing open before it.
func (w *twin) admits(u *allocate.Undecided, got, best []int64) bool {
	rounding := 1e-3
	scale := map[allocate.Objective]float64{
		allocate.ShareObjective: -shareScale, allocate.UnlabelledObjective: -1, allocate.CompactObjective: -1,
		allocate.EvenObjective: -1, allocate.CostObjective: -1, allocate.SpendObjective: -1,
	}[u.Objective]
	if u.Objective == allocate.BalanceObjective {
		scale, rounding = -100*float64(stepsPerUnit(u.Name)), 0.5
	} else if scale == 0 {
		scale = 1
	}
	for at, g := range w.goals {
		if g == (goal{u.Objective, u.Priority, u.Name, u.Term}) && slices.Equal(got[:at], best[:at]) &&
			scale*u.Bound >= float64(best[at])-rounding && math.Abs(scale*u.Value-float64(got[at])) <= rounding {
			return true
		}
	}
	return false
}

func TestABudgetOfAlmostNothingStillTellsTheTruth(t *testing.T) {
	checkTinyBudgets(t, smallProblem, 10)
}

func checkTinyBudgets(t *testing.T, draw func(*rapid.T) allocate.Problem, perCase int) {
	undecided := 0
	rapid.Check(t, func(t *rapid.T) {
		for range perCase {
			p := draw(t)
			p.Steps = rapid.SampledFrom([]int64{1, 300, 3000}).Draw(t, "steps")
			undecided += oneIf(checkTruthful(t, p))
		}
	})
	if undecided == 0 && !testing.Short() {
		t.Error("no search ran out of steps")
	}
}

// checkTruthful requires that a result claims only what is true, and reports whether that includes a bound.
func checkTruthful(t rapid.TB, p allocate.Problem) (isBounded bool) {
	return checkClaims(t, p, testplan.Solve(t, p))
}

func checkClaims(t rapid.TB, p allocate.Problem, result allocate.Result) (isBounded bool) {
	w := newTwin(p)
	u, got, best := result.Undecided, w.find(result).score, w.best(anyPlan)
	if u != nil && u.Objective == allocate.MovesObjective {
		return false
	} else if got == nil {
		t.Fatalf("%v is not valid", result.ByRole())
	}
	checkShortages(t, w, result)
	if u == nil && !slices.Equal(got, best) {
		t.Fatalf("%v is called the best, but %v is", got, best)
	} else if u != nil && !w.admits(u, got, best) {
		t.Fatalf("%s; but it scores %v, and the best %v, on %v", u, got, best, w.goals)
	}
	return u != nil
}

func TestASearchIsNoWorseThanTheLastPlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProblem(t)
		for r := range p.Roles {
			p.Roles[r].Sticky = false
		}
		last := testplan.Solve(t, p)
		next, _ := p.WithPrevious(last.Assignments)
		next.Steps = 1
		if testplan.Score(t, next, testplan.Solve(t, next)).Compare(testplan.Score(t, next, last)) < 0 {
			t.Fatal("the plan got worse")
		}
	})
}

func TestSurplusIsTheBestSetToRelease(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := smallProblem(t)
		role := p.Roles[0]
		role.Profile = ""
		p.Roles, p.Groups = []allocate.Role{role}, nil
		for i := range p.Nodes {
			p.Nodes[i].Role, p.Nodes[i].Unavailable = role.Name, false
		}
		w, keep := newTwin(p), max(role.Count, role.Max)
		rank := func(kept []allocate.Node) []int64 {
			var unfit, excess, cost, uneven int64
			w.holders[role.Name], w.added[role.Name] = kept, nil
			for _, node := range kept {
				price, ok := w.offer(node, role)
				if !ok {
					plain := role
					plain.Judge = nil
					price, _ = w.offer(node, plain)
					unfit++
				}
				cost += price
			}
			for _, rule := range role.Spread {
				for _, members := range w.tally(rule.By, []string{role.Name}, w.holders) {
					excess, uneven = excess+int64(max(0, members-rule.Max)), uneven+int64(members*members)
				}
			}
			w.holders[role.Name], w.added[role.Name] = nil, kept // so that strays count
			return slices.Concat([]int64{-unfit, -excess}, w.arranged(), []int64{-cost, -uneven})
		}
		var best []int64
		for set := range 1 << len(p.Nodes) {
			var kept []allocate.Node
			for i, node := range p.Nodes {
				if set&(1<<i) != 0 {
					kept = append(kept, node)
				}
			}
			if len(kept) == min(keep, len(p.Nodes)) && (best == nil || slices.Compare(rank(kept), best) > 0) {
				best = rank(kept)
			}
		}
		surplus := testplan.Solve(t, p).Assignments[0].Surplus
		kept := without(p, func(n allocate.Node) bool { return slices.Contains(surplus, n.Name) }).Nodes
		if got := rank(kept); len(kept) != min(keep, len(p.Nodes)) || !slices.Equal(got, best) {
			t.Fatalf("releasing %v ranks %v, and the best %v", surplus, got, best)
		}
	})
}
