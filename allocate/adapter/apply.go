package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
)

// Applied says what became of a plan's changes. It is valid even with an error.
type Applied struct {
	_ [0]func()

	// Changes are the writes that the plan takes, in order. Of an incomplete plan
	// they only release what an earlier run left, unless [Options.Partial] is set.
	Changes []Change
	// Written reports that the nodes now have the plan's profiles and kept claims.
	// Otherwise this run's changes are undone, but for Left.
	Written bool
	// Left are the claims and tags that should have been removed and could not be,
	// or of which the service would not say. The owner's next run takes them over.
	Left []Change
}

// Apply writes a plan that was made from a snapshot. It claims each node that
// needs a change, checks that all are still as the snapshot had them, tags them
// with their roles' profiles, and releases them unless the claims are to be kept.
// It never takes a role from a node.
//
// If any of that fails, or the context ends, Apply undoes what it did. The error is
// of kind [Conflict] or [Gone] if the snapshot is stale.
func Apply(ctx context.Context, to Service, s Snapshot, roles []allocate.Role, plan allocate.Result, o Options) (Applied, error) {
	if err := o.checkOwner(); err != nil {
		return Applied{}, err
	}
	r, stop := start(ctx, o)
	defer stop()
	return apply(r, to, s, roles, plan)
}

// Release removes the claims that the owner has on the named nodes, and leaves
// their profiles. It passes over a node that has no such claim. A name that the fleet
// lacks, or a node that is in use, is an error, and then nothing is released.
func Release(ctx context.Context, from Service, names []string, o Options) (Applied, error) {
	if err := o.checkOwner(); err != nil {
		return Applied{}, err
	}
	o.Inspector = nil
	r, stop := start(ctx, o)
	defer stop()
	s, err := (&observer{runner: r, fleet: from}).take()
	if err != nil {
		return Applied{}, err
	}
	var applied Applied
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		i, found := slices.BinarySearchFunc(s.Nodes, name, func(n Node, name string) int { return cmp.Compare(n.Name, name) })
		switch {
		case !found:
			return Applied{}, badInput(source.Dangling, "there is no node %q to release", name)
		case s.Nodes[i].Claim.Owner != o.Owner:
		case s.Nodes[i].InUse:
			return Applied{}, fmt.Errorf("cannot release %s: %w: it is in use", prose.Name(name), Conflict)
		default:
			applied.Changes = append(applied.Changes, Change{Action: Releasing, Node: s.Nodes[i], Claim: s.Nodes[i].Claim})
		}
	}
	if o.DryRun {
		return applied, nil
	}
	applied.Left, err = remove(r, from, Releasing, claimsOf(applied.Changes))
	applied.Written = err == nil
	return applied, err
}

func apply(r runner, to Service, s Snapshot, roles []allocate.Role, plan allocate.Result) (Applied, error) {
	if err := checkRoles(roles, r.Options); err != nil {
		return Applied{}, err
	}
	wanted := plan.Complete || r.Partial
	if !wanted {
		plan.Assignments = nil
	}
	work, err := stagesOf(s.Nodes, roles, plan.Assignments, r.Options)
	if err != nil {
		return Applied{}, err
	}
	applied := Applied{Changes: work.all()}
	if r.DryRun {
		return applied, nil
	}
	if applied.Left, err = remove(r, to, Releasing, claimsOf(work.leftovers)); err != nil {
		return applied, err
	}
	w := &writer{runner: r, service: to}
	if err := w.write(work); err != nil {
		applied.Left = w.undo()
		return applied, withLeft(err, applied.Left)
	}
	applied.Written = wanted
	applied.Left, err = remove(r.cleanup(), to, Releasing, claimsOf(work.releases))
	return applied, withLeft(err, applied.Left)
}

func claimsOf(releases []Change) []Change {
	claims := make([]Change, len(releases))
	for i, release := range releases {
		claims[i] = release.as(Claiming)
	}
	return claims
}

func withLeft(err error, left []Change) error {
	if len(left) == 0 {
		return err
	}
	return fmt.Errorf("%w; not undone: %s", err, prose.List(left, Change.String, "and"))
}

// A writer makes the changes of one plan, and remembers those that may have landed.
type writer struct {
	runner
	service Service

	mu           sync.Mutex
	claims, tags []Change
}

func (w *writer) write(work stages) error {
	if err := w.claim(work.claims); err != nil {
		return err
	}
	// No tag is written until every node is secured, so most conflicts leave no trace.
	secured := slices.Concat(work.claims, work.tags)
	slices.SortStableFunc(secured, byNode)
	secured = slices.CompactFunc(secured, func(a, b Change) bool { return byNode(a, b) == 0 })
	if err := w.untilFailure(Checking, len(secured), func(i int) error { return w.check(secured[i]) }); err != nil {
		return err
	}
	return w.untilFailure(Tagging, len(work.tags), func(i int) error { return w.send(&w.tags, w.service.Tag, work.tags[i]) })
}

func (w *writer) claim(claims []Change) error {
	if batch, ok := w.service.(BatchClaimer); ok && len(claims) > 0 {
		w.tell(Claiming, 0, len(claims))
		landed, err := w.retry(func() error { return batch.ClaimAll(w.lasting, claims) })
		if landed {
			w.claims = claims
		}
		if landed || !isUnsupported(err) {
			return failed("claim "+prose.Count(len(claims), "node"), err)
		}
	}
	// The first claim goes alone. Rivals with the same plan meet there, so one of
	// them gets all of the nodes instead of each getting some.
	var firstErr error
	first := make(chan struct{})
	return w.untilFailure(Claiming, len(claims), func(i int) error {
		if i == 0 {
			defer close(first)
			firstErr = w.send(&w.claims, w.service.Claim, claims[0])
			return firstErr
		}
		if <-first; firstErr != nil {
			return nil
		}
		return w.send(&w.claims, w.service.Claim, claims[i])
	})
}

func (w *writer) send(log *[]Change, call func(context.Context, Change) error, change Change) error {
	landed, err := w.retry(func() error { return call(w.lasting, change) })
	if landed {
		w.mu.Lock()
		defer w.mu.Unlock()
		*log = append(*log, change)
	}
	return failed(change.String(), err)
}

func (w *writer) check(change Change) error {
	now, err := read(w.runner, func(ctx context.Context) (Node, error) { return w.service.Node(ctx, change.Node.ID) })
	if what := difference(change, now); err == nil && what != "" {
		err = fmt.Errorf("%w: its %s changed after the snapshot", Conflict, what)
	}
	return failed("use "+prose.Name(change.Node.Name), err)
}

// difference names a part of a node that is not as a change assumes, or is "".
func difference(change Change, now Node) string {
	switch then := change.Node; {
	case now.Claim != change.Claim:
		return "claim"
	case now.Unavailable != then.Unavailable || now.InUse != then.InUse:
		return "state"
	case now.Name != then.Name:
		return "name"
	case now.Role != then.Role:
		return "role"
	case !now.Labels.Equal(then.Labels):
		return "labels"
	case !now.Traits.Equal(then.Traits):
		return "traits"
	case !now.Properties.Equal(then.Properties):
		return "properties"
	case !now.Devices.Equal(then.Devices):
		return "devices"
	}
	return ""
}

func (w *writer) undo() (left []Change) {
	// The failure that matters is the one that is being undone.
	tags, _ := remove(w.cleanup(), w.service, Undoing, w.tags)
	claims, _ := remove(w.cleanup(), w.service, Undoing, w.claims)
	left = slices.Concat(claims, tags)
	slices.SortStableFunc(left, byNode)
	return left
}

// remove takes back claims or tags, and returns those that remain.
func remove(r runner, service Service, action Action, changes []Change) (left []Change, _ error) {
	errs := r.each(action, len(changes), func(i int) error {
		change := changes[i]
		reverse, call := change.as(Releasing), service.Release
		if change.Action == Tagging {
			reverse, call = change, service.Tag
			reverse.Profile = change.Node.profile()
		}
		_, err := r.retry(func() error { return unlessGone(call(r.lasting, reverse)) })
		if err == nil || !mayRemain(r, service, change) {
			return nil
		}
		return failed(reverse.String(), err)
	})
	for i, err := range errs {
		if err != nil {
			left = append(left, changes[i])
		}
	}
	return left, gravest(errs...)
}

func mayRemain(r runner, fleet Fleet, change Change) bool {
	now, err := read(r, func(ctx context.Context) (Node, error) { return fleet.Node(ctx, change.Node.ID) })
	switch {
	case err != nil:
		return !errors.Is(err, Gone)
	case change.Action == Tagging:
		return now.profile() == change.Profile
	}
	return now.Claim == change.Claim
}
