package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/allocate/adapter/memory"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(50, 500)) }

func drawProblem(t *rapid.T) (p allocate.Problem) {
	profiles := []string{"a", "b", "c"}
	for i := range rapid.IntRange(1, 7).Draw(t, "nodes") {
		p.Nodes = append(p.Nodes, candidate(fmt.Sprint("n", i), rapid.SliceOfN(rapid.SampledFrom(profiles), 1, 3).Draw(t, "fits")...))
	}
	for _, name := range profiles {
		p.Roles = append(p.Roles, role(name, rapid.IntRange(0, 2).Draw(t, "count")))
	}
	return p
}

// twin is what a run amounts to when nothing goes wrong.
func twin(t *rapid.T, p allocate.Problem, keep bool) map[string]string {
	result, err := allocate.Solve(context.Background(), p, allocate.Options{})
	check(t, err)
	return statesOf(result, keep)
}

func statesOf(result allocate.Result, keep bool) map[string]string {
	states := map[string]string{}
	for _, assignment := range result.Assignments {
		for _, node := range assignment.Nodes {
			states[node] = assignment.Role
			if keep {
				states[node] += "@me!"
			}
		}
	}
	maps.DeleteFunc(states, func(string, string) bool { return !result.Complete })
	return states
}

// drawFault fails some calls, before or after their effect, and all from a crash on.
func drawFault(t *rapid.T, kinds ...error) memory.Fault {
	type mishap struct {
		err   error
		after bool
	}
	mishaps := map[int]mishap{}
	for range rapid.IntRange(0, 6).Draw(t, "faults") {
		err := rapid.SampledFrom(kinds).Draw(t, "kind")
		mishaps[rapid.IntRange(0, 30).Draw(t, "call")] = mishap{err, errors.Is(err, adapter.TryAgain) && rapid.Bool().Draw(t, "after")}
	}
	crash, calls := rapid.IntRange(0, 80).Draw(t, "crash"), 0
	var mu sync.Mutex
	return func(call memory.Call) error {
		mu.Lock()
		defer mu.Unlock()
		m := mishaps[calls]
		calls++
		switch {
		case calls > crash:
			return errors.New("crashed")
		case m.err == nil:
			return call.Do()
		case m.after:
			_ = call.Do()
		}
		return m.err
	}
}

func TestFaultsLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, o := drawProblem(t), quick("me")
		o.KeepClaims, o.Concurrency, o.Attempts = rapid.Bool().Draw(t, "keep"), rapid.IntRange(1, 3).Draw(t, "concurrency"), 2
		fleet, want := memory.NewFleet(p.Nodes...), twin(t, p, o.KeepClaims)
		fleet.Inject(drawFault(t, adapter.TryAgain, adapter.TryAgain, adapter.Conflict, adapter.Denied))
		report, err := adapter.Reconcile(context.Background(), fleet, goalOf(p.Roles...), o)

		// A node is as planned or as it was, unless the report says otherwise.
		got, due := state(t, fleet), map[string]string{}
		if report.Written || err == nil {
			due = maps.Clone(want)
		}
		if report.Written && slices.ContainsFunc(report.Warnings, func(d source.Diagnostic) bool { return strings.Contains(d.Message, "set aside") }) {
			due = statesOf(report.Result, o.KeepClaims)
		}
		for _, change := range report.Left {
			delete(got, change.Node.Name)
			delete(due, change.Node.Name)
		}
		expect(t, fmt.Sprint("after a run that ended with ", err), due, got)

		// The next run may fill the seats with other nodes, but fills just as many.
		fleet.Inject(nil)
		_, err = adapter.Reconcile(context.Background(), fleet, goalOf(p.Roles...), o)
		check(t, err)
		expect(t, "after running again", slices.Sorted(maps.Values(want)), slices.Sorted(maps.Values(state(t, fleet))))
	})
}

func TestRivalsNeverShareANode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, keep := drawProblem(t), rapid.Bool().Draw(t, "keep")
		fleet, reports := memory.NewFleet(p.Nodes...), make([]adapter.Report, len(p.Roles))
		var listed, runs sync.WaitGroup
		listed.Add(len(p.Roles))
		for i, r := range p.Roles {
			o, meet := quick(r.Name), sync.OnceFunc(func() { listed.Done(); listed.Wait() })
			o.KeepClaims, o.Progress = keep, func(p adapter.Progress) {
				if p.Done > 0 {
					meet()
				}
			}
			runs.Go(func() { reports[i], _ = adapter.Reconcile(context.Background(), fleet, goalOf(r), o) })
		}
		runs.Wait()
		want := map[string]string{}
		for i, r := range p.Roles {
			for _, node := range reports[i].Result.Nodes(r.Name) {
				if reports[i].Written && keep {
					want[node] += r.Name + "@" + r.Name + "!"
				} else if reports[i].Written {
					want[node] += r.Name
				}
			}
		}
		expect(t, "state", want, state(t, fleet))
	})
}
