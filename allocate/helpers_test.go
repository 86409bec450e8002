package allocate_test

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/internal/testfiles"
	"github.com/muster/muster/internal/testrapid"
)

// After a change to the solver, run many more: RAPID_CHECKS=20000 go test -timeout 0 ./allocate
func TestMain(m *testing.M) { testrapid.Run(m, 120) }

var everything = allocatetest.AllFeatures()

// anyProblem draws from all of the generators.
func anyProblem(t *rapid.T) allocate.Problem {
	return withJudges(t, rapid.OneOf(
		allocatetest.Small(everything), allocatetest.Contended(everything),
		allocatetest.Solvable(everything), allocatetest.OneShort(everything),
	).Draw(t, "problem"))
}

func smallProblem(t *rapid.T) allocate.Problem {
	return withJudges(t, allocatetest.Small(everything).Draw(t, "problem"))
}

func withJudges(t *rapid.T, p allocate.Problem) allocate.Problem {
	for i, role := range p.Roles {
		if rapid.IntRange(0, 5).Draw(t, "judged") == 5 {
			p.Roles[i].Judge = func(n allocate.Node) allocate.Verdict {
				if hash := crc32.ChecksumIEEE([]byte(role.Name + n.Name)); hash%5 != 0 {
					return allocate.Verdict{Cost: int64(hash%7) - 3}
				}
				return allocate.Verdict{Refusal: "unlucky"}
			}
		}
	}
	t.Log("\n" + allocatetest.Describe(p))
	return p
}

// must returns a value whose error fails the test: must(f())(t).
func must[T any](value T, err error) func(rapid.TB) T {
	return func(t rapid.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// solve returns a result that has been verified to be the best.
func solve(t rapid.TB, p allocate.Problem) allocate.Result {
	t.Helper()
	result := must(allocate.Solve(context.Background(), p, allocate.Options{Prove: true}))(t)
	if err := allocate.Verify(p, result); err != nil {
		t.Fatalf("Verify: %v\n%+v", err, result)
	}
	return result
}

func score(t rapid.TB, p allocate.Problem, r allocate.Result) allocate.Score {
	t.Helper()
	return must(allocate.Evaluate(p, r.Assignments))(t)
}

func plan(r allocate.Result) map[string][]string {
	byRole := map[string][]string{}
	for _, a := range r.Assignments {
		byRole[a.Role] = a.Nodes
	}
	return byRole
}

func without(p allocate.Problem, drop func(allocate.Node) bool) allocate.Problem {
	p.Nodes = slices.DeleteFunc(slices.Clone(p.Nodes), drop)
	return p
}

// problem reads a problem in the native format.
func problem(t testing.TB, text string) allocate.Problem {
	t.Helper()
	p, _, err := planfile.ReadProblem(testfiles.Text("f", text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// summary returns a plan as "db: a b; web: c".
func summary(r allocate.Result) string {
	var roles []string
	for _, a := range r.Assignments {
		roles = append(roles, strings.TrimSpace(a.Role+": "+strings.Join(a.Nodes, " ")))
	}
	return strings.Join(roles, "; ")
}

func texts[T fmt.Stringer](items []T) []string {
	var list []string
	for _, item := range items {
		list = append(list, item.String())
	}
	return list
}

func expect[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
