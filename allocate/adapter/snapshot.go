package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/muster/muster/allocate/fleet"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/traits/rules"
)

// A Snapshot is a fleet at one time, as one owner sees it.
type Snapshot struct {
	_ [0]func()

	// Nodes are as the service showed them, in order of name.
	Nodes []Node
	// Input has the same nodes as records, and their inspection data, for
	// [fleet.Inspect] or load.Options. In it a node that another owner has claimed
	// is unavailable, and one whose claim this owner keeps holds its role.
	Input    fleet.Input
	Warnings []source.Diagnostic
}

// TakeSnapshot lists a fleet, and fetches its inspection data if the options name an
// inspector. It writes nothing. Without an owner, every claim is another's.
func TakeSnapshot(ctx context.Context, from Fleet, o Options) (Snapshot, error) {
	r, stop := start(ctx, o)
	defer stop()
	return (&observer{runner: r, fleet: from}).take()
}

// An observer takes the snapshots of one run.
type observer struct {
	runner
	fleet Fleet
	// data holds the inspection data by node ID, null where there is none, so that
	// later snapshots do not fetch it again.
	data map[string]rules.Value
	// cannotInspect is why the inspector is of no use.
	cannotInspect atomic.Pointer[error]
}

func (o *observer) take() (s Snapshot, err error) {
	o.tell(Listing, 0, 1)
	s.Nodes, err = read(o.runner, func(ctx context.Context) (nodes []Node, err error) {
		nodes, s.Warnings, err = o.fleet.Nodes(ctx)
		return nodes, err
	})
	if err = cmp.Or(err, checkListing(s.Nodes)); err != nil {
		return Snapshot{}, failed("list the nodes", err)
	}
	o.tell(Listing, 1, 1)
	s.Nodes = slices.SortedFunc(slices.Values(s.Nodes), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	if err := o.inspect(s.Nodes); err != nil {
		return Snapshot{}, err
	}
	if err := o.cannotInspect.Load(); err != nil {
		s.Warnings = append(slices.Clip(s.Warnings),
			source.Diagnostic{Kind: source.Unsupported, Message: fmt.Sprintf("there is no inspection data: %v", *err)})
	}
	for _, node := range s.Nodes {
		s.Input.Records = append(s.Input.Records, node.record(o.Owner))
		if data := o.data[node.ID]; !data.Equal(rules.Value{}) {
			s.Input.Inspections = append(s.Input.Inspections, fleet.Inspection{Node: node.Name, Data: data, Source: node.Source})
		}
	}
	return s, nil
}

func checkListing(nodes []Node) error {
	ids, names := map[string]bool{}, map[string]bool{}
	for _, node := range nodes {
		switch {
		case node.ID == "" || node.Name == "":
			return fmt.Errorf("a node has the ID %q and the name %q, and needs both", node.ID, node.Name)
		case ids[node.ID] || names[node.Name]:
			return fmt.Errorf("two nodes have the ID %q or the name %q", node.ID, node.Name)
		}
		ids[node.ID], names[node.Name] = true, true
	}
	return nil
}

func (o *observer) inspect(nodes []Node) error {
	if o.Inspector == nil {
		return nil
	}
	if o.data == nil {
		o.data = map[string]rules.Value{}
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node Node) bool {
		_, known := o.data[node.ID]
		return known
	})
	data := make([]rules.Value, len(nodes))
	err := o.untilFailure(Inspecting, len(nodes), func(i int) error {
		if o.cannotInspect.Load() != nil {
			return nil
		}
		found, err := read(o.runner, func(ctx context.Context) (rules.Value, error) { return o.Inspector.Inspection(ctx, nodes[i]) })
		switch {
		case err == nil:
			data[i] = found
		case isUnsupported(err):
			o.cannotInspect.Store(&err)
		case !errors.Is(err, Gone):
			return failed("fetch the inspection data of "+prose.Name(nodes[i].Name), err)
		}
		return nil
	})
	for i, node := range nodes {
		o.data[node.ID] = data[i]
	}
	return err
}

// record returns the node as an owner should plan with it.
func (n Node) record(owner string) fleet.Record {
	node := n.Node
	switch {
	case node.Unavailable:
	case n.Claim != Claim{} && n.Claim.Owner != owner:
		node.Unavailable, node.Reason = true, fmt.Sprintf("claimed by %s for %s", prose.Name(n.Claim.Owner), prose.Name(n.Claim.Role))
	case n.Claim.Keep:
		node.Role = n.Claim.Role
	case n.InUse && node.Role == "" && n.profile() == "":
		node.Unavailable, node.Reason = true, "in use"
	case n.Claim != Claim{}:
		node.Previous = n.Claim.Role // of a run that was cut short
	}
	return fleet.Record{Node: node, UUID: n.ID, Fields: n.Fields}
}
