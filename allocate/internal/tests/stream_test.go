package tests

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
)

func TestRunningSeatsGiveWayOnlyForCause(t *testing.T) {
	displaced := 0
	rapid.Check(t, func(t *rapid.T) {
		stream := fleetgen.NewStream(rapid.IntRange(12, 40).Draw(t, "nodes"), 6, 4, rapid.Uint64().Draw(t, "seed"))
		stream.Steps = 300_000
		event := func(happen func()) func(*rapid.T) { return func(*rapid.T) { happen() } }
		t.Repeat(map[string]func(*rapid.T){
			"arrive": event(stream.Arrive), "end": event(stream.End), "fail": event(stream.Fail),
			"return": event(stream.Return), "drain": event(stream.Drain),
			"": func(t *rapid.T) {
				result := testplan.Solve(t, stream.Problem)
				for _, c := range result.Changes {
					if (c.Kind == allocate.Move || c.Kind == allocate.Release) && c.Cause != allocate.RoleUnlisted {
						checkCause(t, stream.Problem, result, c)
						displaced++
					}
				}
				stream.Run(result)
				again := testplan.Must(allocate.Solve(t.Context(), stream.Problem, allocate.Options{}))(t)
				if diff := cmp.Diff(result.ByRole(), again.ByRole()); diff != "" && result.Undecided == nil {
					t.Fatalf("with no event, the plan changed:\n%s", diff)
				}
			},
		})
	})
	if displaced == 0 {
		t.Error("no seat was displaced")
	}
}

// checkCause requires what a change blames to be in the plan. The stream's roles keep their rules
// and counts, so a seat can break a rule only by being part of a gang that has lost a node.
func checkCause(t *rapid.T, p allocate.Problem, result allocate.Result, c allocate.Change) {
	role := func(name string) allocate.Role {
		return p.Roles[slices.IndexFunc(p.Roles, func(r allocate.Role) bool { return r.Name == name })]
	}
	isPreempted := func(other allocate.Change) bool {
		return other.From == c.From && other.Role != "" && role(other.Role).Priority > role(c.From).Priority
	}
	isLost := func(other allocate.Change) bool { return other.From == c.From && other.Kind == allocate.Lose }
	switch {
	case c.Cause == allocate.Preempted && isPreempted(c) && c.For == c.Role:
	case c.Cause == allocate.NotWhole && role(c.From).Atomic && (slices.ContainsFunc(result.Changes, isLost) || slices.ContainsFunc(result.Changes, isPreempted)):
	default:
		t.Fatalf("%+v has no such cause in %+v", c, result.Changes)
	}
}
