package launch

import (
	"context"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/amount"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// By Hall's theorem, a static pool can serve its requests exactly when no set of
// labels is wanted more often than its nodes have slots. There are too many sets to
// list, so the packing starts with single labels, and each shortage that package
// allocate finds in its answer becomes one more row.

func (s *site) addStaticUse(pl *pool, node Node) {
	if !slices.ContainsFunc(pl.Nodes, func(n imagemap.StaticNode) bool { return n.Name == node.Name }) {
		s.report.Errorf(node.Source, source.Dangling, "%s/%s has no static node %s", prose.Name(pl.provider), prose.Name(pl.Name), prose.Name(node.Name))
	} else if node.State != Ready {
		pl.busy[node.Name]++
		s.charge(pl, node, pl.offers[node.Label])
	}
}

// addSlotRow reports whether the pool lacked a row for the labels.
func (s *site) addSlotRow(pl *pool, labels []string) bool {
	if slices.ContainsFunc(pl.slotRows, func(i int) bool { return slices.Equal(s.rows[i].labels, labels) }) {
		return false
	}
	r := row{scope: OfPool, resource: staticSlots, labels: labels}
	for _, node := range pl.Nodes {
		if slices.ContainsFunc(node.Labels, func(label string) bool { return slices.Contains(labels, label) }) {
			slots := max(node.Slots, 1)
			r.total += amount.Times(amount.One, slots)
			r.used += amount.Times(amount.One, min(pl.busy[node.Name], slots))
		}
	}
	r.limit = profile.Number(r.total / amount.One)
	pl.slotRows = append(pl.slotRows, s.addRow(r))
	return true
}

// match finds static nodes for so many of each label. It returns them by label, or
// else whether the shortages gave the pool new rows.
func (s *site) match(ctx context.Context, pl *pool, wanted, busy map[string]int) (nodes map[string][]string, learned bool, err error) {
	l, err := lend(ctx, pl, wanted, busy)
	for _, labels := range l.short {
		learned = s.addSlotRow(pl, labels) || learned
	}
	return l.nodes, learned, err
}

// learnAlone adds the rows that a shape exceeds by itself in an empty static pool.
func (s *site) learnAlone(ctx context.Context, sh *shape) error {
	for _, o := range sh.open {
		pl := o.pool
		if len(pl.Nodes) == 0 {
			continue
		}
		wanted := map[string]int{}
		for j, label := range sh.labels {
			wanted[label] = sh.counts[j]
			s.addSlotRow(pl, []string{label})
		}
		if len(wanted) > 1 {
			if _, _, err := s.match(ctx, pl, wanted, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
