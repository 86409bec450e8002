package kubernetes_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/kubernetes"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(50, 5000)) }

// A scheduler judges plans for one world.
type scheduler interface {
	// list returns the world's resources, with only its running pods known to the scheduler.
	list() ([]json.RawMessage, error)
	evict(*pod) error
	// schedule returns the pod's node, or "" if it is unschedulable.
	schedule(p *pod, pinnedTo string) (string, error)
}

// A tally counts what trials have shown.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(verdict string, p *pod) {
	t.Lock()
	defer t.Unlock()
	t.counts[verdict]++
	for _, feature := range p.features() {
		t.counts[verdict+" with "+feature]++
	}
}

// check demands that each constraint was seen both to be met and to be in play when a pod was refused.
func (t *tally) check(tb testing.TB) {
	tb.Log(t.counts)
	for _, verdict := range []string{"bound", "refused"} {
		for _, feature := range []string{
			"init containers", "pod requests", "host ports", "node selector", "node affinity", "tolerations", "affinity", "anti-affinity", "spread", "volume", "priority",
		} {
			if t.counts[verdict+" with "+feature] == 0 {
				tb.Errorf("no pod was %s with %s", verdict, feature)
			}
		}
	}
}

func (w *world) plan(ctx context.Context, objects []json.RawMessage) ([]kubernetes.Pod, allocate.Result, error) {
	c, _, err := kubernetes.ReadCluster(listOf(slices.Concat(objects, priorityClassObjects())), kubernetes.Options{Drain: w.drain})
	if err != nil {
		return nil, allocate.Result{}, err
	}
	c.Problem.Consolidate = w.consolidate
	result, err := allocate.Solve(ctx, c.Problem, allocate.Options{})
	return c.Pods(result), result, err
}

// trial carries out muster's plan. Each pod must be bound where muster put it, and each that is left over must fit nowhere.
func trial(ctx context.Context, w *world, s scheduler, seen *tally) error {
	objects, err := s.list()
	if err != nil {
		return err
	}
	fates, result, err := w.plan(ctx, objects)
	if err != nil || len(fates) != len(w.pods) {
		return fmt.Errorf("%d of %d pods have a fate: %w", len(fates), len(w.pods), err)
	}
	named := map[string]*pod{}
	for _, p := range w.pods {
		named[p.id()] = p
	}
	// Otherwise a pod could fit where muster did not look, or in room that the plan gave to one that is not planned.
	isExact := result.Undecided == nil
	for _, f := range fates {
		p := named[f.Namespace+"/"+f.Name]
		if isExact = isExact && (f.Fate != kubernetes.NotPlanned || f.Role == ""); f.Fate == kubernetes.NotPlanned {
			seen.add(string(f.Fate), p)
		}
		if f.From != "" && f.To != f.From {
			if err := s.evict(p); err != nil {
				return err
			}
		}
	}
	for _, f := range fates {
		if p := named[f.Namespace+"/"+f.Name]; f.To != "" && f.To != f.From {
			if got, err := s.schedule(p, f.To); got != f.To || err != nil {
				return fmt.Errorf("%s is not bound to %s (%w) in %v", p.id(), f.To, err, fates)
			}
			seen.add("bound", p)
		}
	}
	for _, f := range fates {
		p := named[f.Namespace+"/"+f.Name]
		// A pod that tolerates a cordon may go back to a node that is drained.
		mayReturn := w.drain != nil && slices.Contains(p.Spec.Tolerations, taint{Operator: "Exists"})
		if isExact && !mayReturn && (f.Fate == kubernetes.Pending || f.Fate == kubernetes.Evicted) {
			if got, err := s.schedule(p, ""); got != "" || err != nil {
				return fmt.Errorf("%s fits on %q (%w) after %v", p.id(), got, err, fates)
			}
			seen.add("refused", p)
		}
	}
	return nil
}

func drawWorld(t *rapid.T) *world { return generate("w", rapid.Uint64().Draw(t, "seed")) }

func TestPlansAgreeWithANaiveScheduler(t *testing.T) {
	seen := &tally{counts: map[string]int{}}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		if err := trial(t.Context(), w, newNaive(w), seen); err != nil {
			t.Fatal(err, "\n", w)
		}
	})
	seen.check(t)
}

func TestWithNothingPendingNothingChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.drain, w.consolidate = nil, false
		for _, p := range w.pods {
			p.Spec.NodeName = pick(w, w.nodes...).Metadata.Name
		}
		fates, result, err := w.plan(t.Context(), w.objects())
		if err != nil || !result.Complete || len(fates) != len(w.pods) || slices.ContainsFunc(fates, func(p kubernetes.Pod) bool { return p.To != p.From }) {
			t.Fatal(fates, err, "\n", w)
		}
	})
}

func TestTheOrderOfResourcesHasNoEffect(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		objects := slices.Concat(w.objects(), priorityClassObjects())
		want, _, err := kubernetes.ReadCluster(listOf(objects), kubernetes.Options{Drain: w.drain})
		w.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		got, _, _ := kubernetes.ReadCluster(listOf(objects), kubernetes.Options{Drain: w.drain})
		if diff := cmp.Diff(want.Problem, got.Problem, cmpopts.IgnoreTypes(source.Position{})); diff != "" || err != nil {
			t.Fatal(diff, err)
		}
	})
}
