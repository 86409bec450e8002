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
	"github.com/muster/muster/profile"
)

// padded means the same as p, but is large enough for remedies to be tried on a part of it. Its
// added nodes are down, and no role can take one.
func padded(p allocate.Problem) allocate.Problem {
	p.Nodes = slices.Clone(p.Nodes)
	for i := range 64 {
		p.Nodes = append(p.Nodes, allocate.Node{Name: fmt.Sprint("pad", i), Unavailable: true})
	}
	return p
}

// manyShortages has roles that each ask for one of a few pools, and some idle nodes in none.
func manyShortages(t *rapid.T) allocate.Problem {
	f := wholeNodeFeatures()
	f.Together, f.Compact, f.Crossing, f.MaxMoves = false, false, false, false
	f.Groups = rapid.IntRange(0, 9).Draw(t, "groups") == 9
	f.Conditions = rapid.Bool().Draw(t, "conditions")
	p := withCopies(t, allocatetest.Small(f).Draw(t, "problem"))
	pool := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	for i := range p.Nodes {
		p.Nodes[i].Labels = p.Nodes[i].Labels.With("pool", pool.Draw(t, "pool"))
		p.Nodes[i].Unavailable = rapid.IntRange(0, 3).Draw(t, "down") == 3
	}
	for i := range rapid.IntRange(0, 4).Draw(t, "spare") {
		p.Nodes = append(p.Nodes, allocate.Node{Name: fmt.Sprint("spare", i), Labels: profile.Labels{}.With("pool", "none")})
	}
	for r := range p.Roles {
		role := &p.Roles[r]
		role.Require = slices.Concat(role.Require, []profile.Condition{profile.HasLabel("pool"), profile.Label("pool", pool.Draw(t, "pool"))})
	}
	t.Log("\n" + allocatetest.Describe(p))
	return p
}

// gainByPriority leaves out which of several equal roles gains, since that is a tie.
func gainByPriority(p allocate.Problem, effects []allocate.Seats) map[int64]int {
	gains := map[int64]int{}
	for _, effect := range effects {
		priority := p.Roles[slices.IndexFunc(p.Roles, func(r allocate.Role) bool { return r.Name == effect.Role })].Priority
		if gains[priority] += effect.Count; gains[priority] == 0 {
			delete(gains, priority)
		}
	}
	return gains
}

// checkGain solves the whole problem with a remedy, and returns that problem.
func checkGain(t *rapid.T, p allocate.Problem, remedy allocate.Remedy) allocate.Problem {
	changed := remedy.Apply(p)
	before, after := testplan.Solve(t, p), testplan.Solve(t, changed)
	var effects []allocate.Seats
	for i, a := range after.Assignments {
		effects = append(effects, allocate.Seats{Role: a.Role, Count: before.Assignments[i].Missing() - a.Missing()})
	}
	if diff := cmp.Diff(gainByPriority(p, effects), gainByPriority(p, remedy.Effects)); diff != "" && remedy.Kind != allocate.LowerCount {
		t.Fatalf("%s (-whole +claimed):\n%s", remedy, diff)
	}
	return changed
}

func TestRemediesTriedOnAPartAgreeWithSolvingTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		small := manyShortages(t)
		p := padded(small)
		advice := testplan.Must(allocate.Advise(t.Context(), p, allocate.Options{}))(t)
		eased := map[int]bool{}
		for _, remedy := range advice.Remedies {
			checkGain(t, p, remedy)
			eased[remedy.Shortage] = true
		}
		for _, remedy := range testplan.Must(allocate.Remedies(t.Context(), small, allocate.Options{}))(t) {
			if !eased[remedy.Shortage] {
				t.Fatalf("found nothing, though the whole gives %s", remedy)
			}
		}
		for _, remedy := range advice.Completion {
			p = checkGain(t, p, remedy)
		}
		if !testplan.Solve(t, p).Complete {
			t.Fatalf("%v leaves it short", advice.Completion)
		}
	})
}

// The twin drops each condition and solves, where the adviser first asks a repair.
func TestEveryConditionWorthDroppingIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := manyShortages(t)
		before := testplan.Solve(t, p)
		remedies := testplan.Must(allocate.Remedies(t.Context(), p, allocate.Options{}))(t)
		for _, role := range p.Roles {
			at := slices.IndexFunc(before.Shortages, func(s allocate.Shortage) bool { return slices.Contains(s.Roles, role.Name) })
			drop := allocate.Remedy{Kind: allocate.DropCondition, Role: role.Name, Condition: role.Require[len(role.Require)-1]}
			after := testplan.Solve(t, drop.Apply(p))
			helps := slices.Compare(testplan.Score(t, drop.Apply(p), after).Seats, testplan.Score(t, p, before).Seats) > 0
			if at < 0 || !helps || min(len(after.Nodes(role.Name)), role.Count) <= len(before.Nodes(role.Name)) {
				continue
			}
			if !slices.ContainsFunc(remedies, func(r allocate.Remedy) bool { return r.Role == role.Name && r.Condition.Equal(drop.Condition) }) {
				t.Fatalf("%s would help, but is not among %v", drop, remedies)
			}
		}
	})
}

// Twins share a tree, and one of them stands in for all.
func TestQuestionsAboutTwinsAgreeWithThoseAboutUnlikeRoles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := wholeNodeFeatures()
		f.Together, f.Compact, f.Groups, f.Crossing, f.MaxMoves = false, false, false, false, false
		p := allocatetest.Solvable(f).Draw(t, "problem")
		searched := rapid.Bool().Draw(t, "searched")
		if searched {
			p.Nodes, p.Roles = p.Nodes[:min(len(p.Nodes), 10)], p.Roles[:1]
			p.Roles[0].Together = []allocate.Together{{By: "zone"}}
		}
		p.Nodes = append(p.Nodes, allocate.Node{Name: "away", Role: "other", Labels: profile.NewLabels(map[string]string{"rack": "r9", "zone": "z9"})})
		for r, role := range p.Roles {
			role.Count, role.Max = (role.Count+2)/3, 0
			p.Roles[r] = role
			for _, suffix := range []string{"-2", "-3"} {
				twin := role
				twin.Name += suffix
				p.Roles = append(p.Roles, twin)
			}
		}
		answers := func(p allocate.Problem) (texts []string) {
			texts = append(texts, fmt.Sprint(allocate.Critical(t.Context(), p)))
			if !searched || complete(t, p) { // or else it is a tie which twin goes short
				texts = append(texts, fmt.Sprint(allocate.Headroom(t.Context(), p)))
			}
			for _, loss := range testplan.Must(allocate.Losses(t.Context(), p, "rack"))(t) {
				lacking := 0
				for _, s := range loss.Shortages {
					lacking += s.Need - s.Have
				}
				if searched { // which may prove the same by other shortages
					lacking = min(lacking, 1)
				}
				texts = append(texts, fmt.Sprint(loss.Value, lacking))
			}
			return texts
		}
		if diff := cmp.Diff(answers(unlike(p)), answers(p)); diff != "" {
			t.Fatalf("%s\n%s", allocatetest.Describe(p), diff)
		}
	})
}
