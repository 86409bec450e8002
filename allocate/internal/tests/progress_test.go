package tests

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
)

func TestAStoppedSearchClaimsOnlyWhatIsTrue(t *testing.T) {
	stop, undecided := make(chan struct{}), 0
	close(stop)
	for _, draw := range []func(*rapid.T) allocate.Problem{smallProblem, smallPacking} {
		rapid.Check(t, func(t *rapid.T) {
			p := draw(t)
			result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Stop: stop}))(t)
			if err := allocate.Verify(t.Context(), p, result); err != nil {
				t.Fatal(err)
			}
			undecided += oneIf(checkClaims(t, p, result))
		})
	}
	if undecided == 0 {
		t.Error("no search was stopped")
	}
}

func TestProgressIsTrueAndChangesNothing(t *testing.T) {
	for name, p := range map[string]allocate.Problem{
		"whole": fleetgen.Placement("gangs", 512, 1.1, 1), "shared": fleetgen.Packing("churned", 200, 1),
	} {
		t.Run(name, func(t *testing.T) {
			p.Steps = 3_000_000
			var seen []allocate.Undecided
			watched := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Progress: func(u allocate.Undecided) { seen = append(seen, u) }}))(t)
			last := watched.Undecided
			if diff := cmp.Diff(testplan.Solve(t, p).Assignments, watched.Assignments); diff != "" || last == nil || len(seen) < 2 {
				t.Fatalf("%d reports, and in the end %v:\n%s", len(seen), last, diff)
			}
			for _, u := range seen {
				isSame := u.Objective == last.Objective && u.Name == last.Name && u.Priority == last.Priority
				if isSame && (last.Value < min(u.Value, u.Bound) || last.Value > max(u.Value, u.Bound)) {
					t.Errorf("%s; but in the end %s", u, last)
				}
			}

			stop, reports := make(chan struct{}), 0
			p.Steps = 1 << 60
			stopped := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Stop: stop, Progress: func(allocate.Undecided) {
				if reports++; reports == 2 {
					close(stop)
				}
			}}))(t)
			if err := allocate.Verify(t.Context(), p, stopped); err != nil || stopped.Undecided == nil {
				t.Errorf("a stopped search gave %v and %v", stopped.Undecided, err)
			}
		})
	}
}
