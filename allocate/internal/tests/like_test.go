package tests

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/profile"
)

// withCopies adds roles that are like the others, or differ from them in one respect.
func withCopies(t *rapid.T, p allocate.Problem) allocate.Problem {
	p.Roles = slices.Clone(p.Roles)
	for _, role := range p.Roles {
		role.Name += "-copy"
		role.Priority += rapid.Int64Range(-1, 1).Draw(t, "priority")
		switch rapid.IntRange(0, 9).Draw(t, "without") {
		case 5:
			role.Require = nil
		case 6:
			role.AnyOf = nil
		case 7:
			role.Prefer = nil
		case 8:
			role.Profile = ""
		case 9:
			role.Spread, role.Together, role.Arrange = nil, nil, nil
		}
		p.Roles = append(p.Roles, role)
	}
	return p
}

// unlike means the same as p, but leaves the verifier no shortcut: a role with a judge is like no
// other, and no shortlist is drawn from alternatives.
func unlike(p allocate.Problem) allocate.Problem {
	p.Roles = slices.Clone(p.Roles)
	for i := range p.Roles {
		role := &p.Roles[i]
		if role.Judge == nil {
			role.Judge = func(allocate.Node) allocate.Judgment { return allocate.Judgment{} }
		}
		if len(role.AnyOf) == 0 {
			role.Require, role.AnyOf = nil, [][]profile.Condition{role.Require}
		}
	}
	return p
}

func TestVerifyGivesTheSameVerdictWithoutShortcuts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := withCopies(t, smallProblem(t))
		result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Prove: true}))(t)
		agree := func(p allocate.Problem) {
			if quick, slow := allocate.Verify(t.Context(), p, result), allocate.Verify(t.Context(), unlike(p), result); (quick == nil) != (slow == nil) {
				t.Fatalf("got %v, and without shortcuts %v", quick, slow)
			}
		}
		agree(p)
		// One more node, or one that comes from another role, can make the proof or a shortage false.
		result.Changes = nil
		for i, node := range p.Nodes {
			changed := p
			node.Name, node.Cost = "added", node.Cost+rapid.Int64Range(-2, 2).Draw(t, "cost")
			changed.Nodes = append(slices.Clone(p.Nodes), node)
			agree(changed)
			for _, role := range p.Roles {
				changed.Nodes = slices.Clone(p.Nodes)
				changed.Nodes[i].Previous = role.Name
				agree(changed)
			}
		}
		for i := 0; result.Proof != nil && i < len(result.Proof.Prices); i++ {
			result.Proof.Prices[i].Cost += rapid.Int64Range(-2, 2).Draw(t, "price")
			agree(p)
		}
	})
}

func TestLikeRolesAreExplainedAsEachIsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := withCopies(t, smallProblem(t))
		result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
		explain := func(roles ...string) []allocate.Explanation {
			result.Shortages = []allocate.Shortage{{Roles: roles}}
			return testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{}))(t)
		}
		var names []string
		for _, role := range p.Roles {
			names = append(names, role.Name)
		}
		for _, together := range explain(names...) {
			together.Like = ""
			if diff := cmp.Diff(linesOf(explain(together.Role)[0]), linesOf(together)); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func linesOf(x allocate.Explanation) []string {
	lines := []string{fmt.Sprint(x)}
	for _, f := range x.Filters {
		lines = append(lines, fmt.Sprint(f.Meet, f.Left))
	}
	return lines
}

// requests has a role for each machine that is asked for. They are of three kinds, or each names its host.
func requests(nodes, roles int, pinned bool) (p allocate.Problem) {
	for i := range nodes {
		labels := profile.NewLabels(map[string]string{"host": fmt.Sprint(i), "model": fmt.Sprint(i % 3)})
		p.Nodes = append(p.Nodes, allocate.Node{Name: fmt.Sprint("n", i), Labels: labels})
	}
	for i := range roles {
		condition := profile.LabelNotIn("model", fmt.Sprint(i%3))
		if pinned {
			condition = profile.Label("host", fmt.Sprint(i))
		}
		p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("r", i), Count: 1, Require: []profile.Condition{condition}})
	}
	return p
}

// A watchedContext counts the looks at it, and ends after some if that is not zero.
type watchedContext struct {
	context.Context
	looks, endsAfter int
}

func (c *watchedContext) Err() error {
	c.looks++
	if c.endsAfter > 0 && c.looks > c.endsAfter {
		return context.Canceled
	}
	return nil
}

// The verifier looks at its context before each test of a node, so the looks count its work.
func TestVerifyingRequestsTakesLinearWork(t *testing.T) {
	for _, pinned := range []bool{false, true} {
		for _, nodes := range []int{800, 1500} {
			p, ctx := requests(nodes, 1000, pinned), &watchedContext{Context: t.Context()}
			result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Prove: true}))(t)
			if err := allocate.Verify(ctx, p, result); err != nil || ctx.looks < 1000 || ctx.looks > 12_000 {
				t.Errorf("%d nodes, pinned %t: took %d looks, with the error %v", nodes, pinned, ctx.looks, err)
			}
		}
	}
}

func TestACallThatIsStoppedGivesNoAnswer(t *testing.T) {
	p := requests(8, 10, false)
	p.Roles[0].Judge = func(allocate.Node) allocate.Judgment { return allocate.Judgment{} }
	result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Prove: true}))(t)
	for name, call := range map[string]func(context.Context) error{
		"Verify": func(ctx context.Context) error { return allocate.Verify(ctx, p, result) },
		"Evaluate": func(ctx context.Context) error {
			_, err := allocate.Evaluate(ctx, p, result.Assignments)
			return err
		},
		"Explain": func(ctx context.Context) error {
			_, err := allocate.Explain(ctx, p, result, allocate.ExplainOptions{})
			return err
		},
	} {
		whole := &watchedContext{Context: t.Context()}
		if err := call(whole); err != nil || whole.looks < len(p.Nodes) {
			t.Fatalf("%s took %d looks, with the error %v", name, whole.looks, err)
		}
		for looks := 1; looks < whole.looks; looks++ {
			if err := call(&watchedContext{Context: t.Context(), endsAfter: looks}); !errors.Is(err, context.Canceled) {
				t.Errorf("%s, stopped after %d looks: got %v", name, looks, err)
			}
		}
	}
}

func TestExplainingRequestsIsBounded(t *testing.T) {
	p := requests(800, 1000, false)
	result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
	var explanations []allocate.Explanation
	allocations := testing.AllocsPerRun(1, func() {
		explanations = testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{}))(t)
	})
	entries, inFull, served := 0, 0, result.ByRole()
	for _, x := range explanations {
		entries += len(x.Rivals) + len(x.Misses)
		if x.Like == "" && x.MoreRivals+x.MoreMisses == 0 {
			inFull++
		}
		// Each eligible node is taken, by a role of its own.
		if len(x.Rivals)+x.MoreRivals+len(served[x.Role]) != x.Eligible || len(x.Misses)+x.MoreMisses+x.Eligible != len(p.Nodes) {
			t.Fatalf("nodes are not accounted for in %v", x)
		}
	}
	if len(explanations) != 1000 || inFull != 3 || entries > 43_000 || allocations > 60_000 && !testing.Short() {
		t.Errorf("got %d explanations, %d in full, with %d entries and %v allocations", len(explanations), inFull, entries, allocations)
	}
}

func TestAnUnavailableHolderSetsItsRoleApart(t *testing.T) {
	p := allocate.Problem{
		Nodes: []allocate.Node{{Name: "down", Role: "b", Unavailable: true}},
		Roles: []allocate.Role{{Name: "a", Count: 1, Profile: "x"}, {Name: "b", Count: 1, Profile: "x"}},
	}
	result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
	x := testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{}))(t)
	// Only the role that the node does not hold needs it to be a candidate.
	if len(x[0].Misses[0].Mismatches) != 1 || len(x[1].Misses[0].Mismatches) != 0 {
		t.Errorf("got %v", x)
	}
}

func TestOnlySoManyUnlikeRolesAreExplained(t *testing.T) {
	p := requests(2, 3, true)
	p.Roles = append(p.Roles, allocate.Role{Name: "twin", Count: 1, Require: p.Roles[2].Require})
	result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
	result.Shortages = []allocate.Shortage{{Roles: []string{"r0", "r1", "r2", "twin"}}}
	for most, want := range [][]string{{"r0", "r1", "r2", "twin"}, {"r2", "twin"}, {"r0", "r2", "twin"}} {
		var got []string
		for _, x := range testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{UnlikeRoles: most}))(t) {
			got = append(got, x.Role)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with at most %d, got %v, want %v", most, got, want)
		}
	}
}
