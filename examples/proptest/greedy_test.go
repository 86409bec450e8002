package proptest

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
)

// The allocator knows only counts and required traits, so it gets no other features.
var problems = allocatetest.Small(allocatetest.Features{})

func TestGreedyPlansAreValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := problems.Draw(t, "problem")
		if _, err := allocate.Evaluate(p, greedy(p)); err != nil {
			t.Fatalf("%v\n%s", err, allocatetest.Describe(p))
		}
	})
}

// For an allocator that should pass, call rapid.Check with t itself.
func TestGreedyLeavesSeatsEmpty(t *testing.T) {
	// Shrinking is a search that may stop short, so the seed is fixed.
	setFlags(t, map[string]string{"rapid.seed": "1", "rapid.checks": "5000", "rapid.nofailfile": "true"})

	var smallest allocate.Problem
	var failure error
	rapid.Check(expectingFailure{t}, func(t *rapid.T) {
		p := problems.Draw(t, "problem")
		if err := allocatetest.CheckFilled(p, greedy(p)); err != nil {
			smallest, failure = p, err // rapid runs its smallest failure last
			t.Fatal(err)
		}
	})
	if failure == nil {
		t.Fatal("greedy was not caught")
	}
	if len(smallest.Nodes) != 2 || len(smallest.Roles) != 2 {
		t.Errorf("the failure shrank to %d nodes and %d roles, not 2 and 2", len(smallest.Nodes), len(smallest.Roles))
	}
}

// expectingFailure keeps rapid's verdict from the real test.
type expectingFailure struct{ *testing.T }

func (expectingFailure) Errorf(string, ...any) {}

func setFlags(t *testing.T, values map[string]string) {
	set := func(name, value string) {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range values {
		old := flag.Lookup(name).Value.String()
		t.Cleanup(func() { set(name, old) })
		set(name, value)
	}
}
