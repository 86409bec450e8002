package allocatetest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
)

// CheckFilled returns an error unless a plan is valid, and fills the seats that
// muster's does. It suits an allocator that ignores costs and previous roles. To
// check only that a plan is valid, use [allocate.Evaluate].
func CheckFilled(p allocate.Problem, plan []allocate.Assignment) error {
	return check(p, plan, func(got, best allocate.Score) bool { return slices.Equal(got.Seats, best.Seats) })
}

// CheckBest returns an error unless a plan is valid, and as good as muster's on
// every objective. It may break ties in its own way.
func CheckBest(p allocate.Problem, plan []allocate.Assignment) error {
	return check(p, plan, func(got, best allocate.Score) bool { return got.Compare(best) == 0 })
}

func check(p allocate.Problem, plan []allocate.Assignment, goodEnough func(got, best allocate.Score) bool) error {
	got, err := allocate.Evaluate(p, plan)
	if err != nil {
		return fmt.Errorf("the plan %s is not valid: %w\n%s", describePlan(plan), err, Describe(p))
	}
	result, err := allocate.Solve(context.Background(), p, allocate.Options{})
	if err != nil {
		return err
	}
	best, err := allocate.Evaluate(p, result.Assignments)
	if err != nil || goodEnough(got, best) {
		return err
	}
	score := func(s allocate.Score) string {
		return fmt.Sprintf("fills %v seats, keeps %d and costs %d", s.Seats, s.Kept, s.Cost)
	}
	return fmt.Errorf("the plan %s %s, but %s %s\n%s",
		describePlan(plan), score(got), describePlan(result.Assignments), score(best), Describe(p))
}

// Shuffled generates the same problem with its nodes, its roles and their lists
// in other orders, none of which should change a plan.
func Shuffled(p allocate.Problem) *rapid.Generator[allocate.Problem] {
	return rapid.Custom(func(t *rapid.T) allocate.Problem {
		rapid.Bool().Draw(t, "shuffle") // rapid insists on a draw, even for an empty problem
		shuffled := allocate.Problem{Nodes: shuffle(t, p.Nodes), Roles: shuffle(t, p.Roles)}
		for i := range shuffled.Roles {
			role := &shuffled.Roles[i]
			role.Require, role.Prefer, role.Spread = shuffle(t, role.Require), shuffle(t, role.Prefer), shuffle(t, role.Spread)
		}
		return shuffled
	})
}

func shuffle[T any](t *rapid.T, items []T) []T { return rapid.Permutation(items).Draw(t, "order") }

// Describe returns a problem as one line for each node and role, for a failing
// test to print.
func Describe(p allocate.Problem) string {
	var b strings.Builder
	part := func(present bool, format string, args ...any) {
		if present {
			fmt.Fprintf(&b, format, args...)
		}
	}
	for _, n := range p.Nodes {
		part(true, "%s: traits [%s]", n.Name, n.Traits)
		for name, value := range n.Properties.All() {
			part(true, ", %s %s", name, value)
		}
		for key, value := range n.Labels.All() {
			part(true, ", %s=%s", key, value)
		}
		part(n.Cost != 0, ", cost %d", n.Cost)
		part(n.Role != "", ", holds %s", n.Role)
		part(n.Previous != "", ", previously %s", n.Previous)
		part(n.Unavailable, ", unavailable")
		b.WriteByte('\n')
	}
	for _, r := range p.Roles {
		part(true, "%s: count %d, requires %v", r.Name, r.Count, r.Require)
		part(r.Priority != 0, ", priority %d", r.Priority)
		part(r.Atomic, ", atomic")
		part(r.Profile != "", ", profile %s", r.Profile)
		for _, preference := range r.Prefer {
			part(true, ", prefers %v by %d", preference.When, preference.Weight)
		}
		for _, spread := range r.Spread {
			part(true, ", at most %d per %s", spread.Max, spread.By)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func describePlan(plan []allocate.Assignment) string {
	parts := make([]string, len(plan))
	for i, a := range plan {
		parts[i] = a.Role + ": " + strings.Join(a.Nodes, " ")
	}
	return "{" + strings.Join(parts, "; ") + "}"
}
