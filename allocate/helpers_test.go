package allocate_test

import (
	"context"
	"hash/crc32"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/internal/testrapid"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

func TestMain(m *testing.M) { testrapid.Run(m, 1000) }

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

func node(name string, traitNames ...string) allocate.Node {
	return allocate.Node{Name: name, Traits: traits.NewSet(traitNames...)}
}

func inRack(name, rack string) allocate.Node {
	return allocate.Node{Name: name, Labels: profile.NewLabels(map[string]string{"rack": rack})}
}

func role(name string, count int, traitNames ...string) allocate.Role {
	r := allocate.Role{Name: name, Count: count}
	for _, trait := range traitNames {
		r.Require = append(r.Require, profile.Trait(traits.Has(trait)))
	}
	return r
}

func memory(gib int64) profile.Properties {
	return profile.NewProperties(map[string]profile.Value{profile.Memory: profile.Size(gib, profile.GiB)})
}

func atLeast(gib int64) profile.Condition {
	return profile.Property(profile.Memory, profile.AtLeast(profile.Size(gib, profile.GiB)))
}
