package launch

import (
	"cmp"
	"iter"
	"slices"

	"github.com/muster/muster/allocate/internal/pack"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/amount"
)

// An order is a shape as one pool could serve it: so many nodes in each flavor of each
// label. A shape has one order in a pool, unless a label may take several flavors.
type order struct {
	pool  *pool
	lines []line // in order of label
	// waste is how far down its label's flavors each node is, summed.
	waste int
}

type line struct {
	offer *imagemap.Offer
	count int
}

// mostOrders bounds the orders of one shape in one pool.
const mostOrders = 256

// flavorsOf returns an offer in each flavor that it may take, best first.
func flavorsOf(offer *imagemap.Offer) []*imagemap.Offer {
	all := []*imagemap.Offer{offer}
	for i := range offer.Alternatives {
		all = append(all, &offer.Alternatives[i])
	}
	return all
}

// worthTrying leaves out each flavor that has no ready nodes, and either takes an
// unknown amount of a limit or takes no less of any than a better flavor does.
func (s *site) worthTrying(sh *shape, pl *pool, label string) []*imagemap.Offer {
	all := flavorsOf(pl.offers[label])
	if len(all) == 1 {
		return all
	}
	kept, rows := all[:1:1], slices.Concat(pl.rows, sh.tenant)
	for _, offer := range all[1:] {
		unknown := slices.ContainsFunc(rows, func(i int) bool { return !offer.Use(s.rows[i].resource).Known() })
		needless := slices.ContainsFunc(kept, func(better *imagemap.Offer) bool {
			return !slices.ContainsFunc(rows, func(i int) bool { return s.knownUse(offer, i) < s.knownUse(better, i) })
		})
		if pl.ready[offer] != nil || !unknown && !needless {
			kept = append(kept, offer)
		}
	}
	return kept
}

func (s *site) knownUse(offer *imagemap.Offer, row int) int64 {
	steps, _ := s.use(offer, &s.rows[row])
	return steps
}

// orders returns the ways to share a shape's nodes among flavors, least waste first. If
// there are too many, it returns some in which each label keeps to one flavor.
func (s *site) orders(sh *shape, pl *pool) (orders []*order, all bool) {
	flavors := make([][]*imagemap.Offer, len(sh.labels))
	for j, label := range sh.labels {
		flavors[j] = s.worthTrying(sh, pl, label)
	}
	var lines []line
	mixed := true
	// share gives the nodes that are left of label j its flavors from the next on.
	var share func(j, next, left, waste int)
	share = func(j, next, left, waste int) {
		switch {
		case left == 0 && j+1 == len(sh.labels):
			orders = append(orders, &order{pool: pl, lines: slices.Clone(lines), waste: waste})
			return
		case left == 0:
			share(j+1, 0, sh.counts[j+1], waste)
			return
		}
		for f := next; f < len(flavors[j]); f++ {
			fewest := 1
			if !mixed || f == len(flavors[j])-1 {
				fewest = left
			}
			for n := left; n >= fewest && len(orders) <= mostOrders; n-- {
				lines = append(lines, line{flavors[j][f], n})
				share(j, f+1, left-n, waste+n*f)
				lines = lines[:len(lines)-1]
			}
		}
	}
	share(0, 0, sh.counts[0], 0)
	if len(orders) > mostOrders {
		orders, mixed = nil, false
		share(0, 0, sh.counts[0], 0)
	}
	slices.SortStableFunc(orders, func(a, b *order) int { return cmp.Compare(a.waste, b.waste) })
	return orders, mixed
}

// demand returns what an order takes of each row, given how many nodes of each line
// are ready ones, and the reasons why that may not be all.
func (s *site) demand(sh *shape, o *order, ready []int) (uses []pack.Use, unsure []Reason) {
	pl := o.pool
	for n, i := range slices.Concat(pl.rows, sh.tenant) {
		r := &s.rows[i]
		var total int64
		var unknown []string
		for j, l := range o.lines {
			count := l.count
			// A ready node is in its pool's count already, but is new to the tenant.
			if n < len(pl.rows) {
				count -= ready[j]
			}
			each, known := s.use(l.offer, r)
			total = plus(total, amount.Times(each, count))
			if !known && count > 0 {
				unknown = append(unknown, l.offer.Label)
			}
		}
		if total > 0 {
			uses = append(uses, pack.Use{Row: i, Amount: total})
			unknown = append(unknown, r.blind...)
		}
		if len(unknown) > 0 {
			reason := pl.reason(UnknownSize, slices.Compact(slices.Sorted(slices.Values(unknown))))
			reason.Scope, reason.Resource, reason.Limit = r.scope, r.resource, r.limit
			unsure = append(unsure, reason)
		}
	}
	uses = append(uses, s.labelUses(o, ready)...)
	for j, l := range o.lines {
		if ready[j] > 0 {
			uses = append(uses, pack.Use{Row: pl.ready[l.offer].row, Amount: int64(ready[j])})
		}
	}
	for _, i := range pl.slotRows {
		if need := sh.countOf(s.rows[i].labels); need > 0 {
			uses = append(uses, pack.Use{Row: i, Amount: amount.Times(amount.One, need)})
		}
	}
	return uses, unsure
}

// labelUses counts the new nodes against the limit of each label that has one.
func (s *site) labelUses(o *order, ready []int) (uses []pack.Use) {
	for j, l := range o.lines {
		i, limited := s.labelRow[l.offer.Label]
		steps := amount.Times(amount.One, l.count-ready[j])
		switch {
		case !limited || steps == 0:
		case len(uses) > 0 && uses[len(uses)-1].Row == i:
			uses[len(uses)-1].Amount += steps
		default:
			uses = append(uses, pack.Use{Row: i, Amount: steps})
		}
	}
	return uses
}

// readyFor returns how many ready nodes the pool could give each line of an order, once
// those in taken are gone.
func (sh *shape) readyFor(o *order, taken map[*stock]int) []int {
	counts := make([]int, len(o.lines))
	for j, l := range o.lines {
		if ready := o.pool.ready[l.offer]; ready != nil && !sh.spare {
			counts[j] = min(len(ready.nodes)-taken[ready], l.count)
		}
	}
	return counts
}

// closeTooSmall takes from the open orders those that no release of nodes would make
// room for, once the ready nodes in taken are gone. A pool that is left without an order
// gives the reasons of its best.
func (s *site) closeTooSmall(sh *shape, taken map[*stock]int) {
	var open []*order
	for orders := range byPool(sh.open) {
		before := len(open)
		var reasons []Reason
		for _, o := range orders {
			switch excess := s.excess(sh, o, taken); {
			case excess == nil:
				open = append(open, o)
			case reasons == nil:
				reasons = excess
			}
		}
		if len(open) == before {
			sh.never = append(sh.never, reasons...)
		}
	}
	sh.open = open
}

// excess returns the limits that an order exceeds by itself. Its ready nodes count
// against a limit as new ones do, so they help only where nothing new takes from it.
func (s *site) excess(sh *shape, o *order, taken map[*stock]int) (reasons []Reason) {
	whole, _ := s.demand(sh, o, make([]int, len(o.lines)))
	over := slices.DeleteFunc(whole, func(u pack.Use) bool { return u.Amount <= s.rows[u.Row].total })
	if len(over) == 0 {
		return nil
	}
	needed, _ := s.demand(sh, o, sh.readyFor(o, taken))
	for _, u := range over {
		r := &s.rows[u.Row]
		if slices.ContainsFunc(needed, func(n pack.Use) bool { return n.Row == u.Row }) {
			reasons = append(reasons, r.shortfall(o.pool, TooLarge, u.Amount, r.total))
		}
	}
	return reasons
}

// excessInAnyFlavors stands in for excess where the orders are too many to list. It
// charges each limit for the flavors that take the least of it.
func (s *site) excessInAnyFlavors(sh *shape, pl *pool) (reasons []Reason) {
	for _, i := range slices.Concat(pl.rows, sh.tenant) {
		var need int64
		for j, label := range sh.labels {
			each, count := s.knownUse(pl.offers[label], i), sh.counts[j]
			for _, offer := range flavorsOf(pl.offers[label]) {
				each = min(each, s.knownUse(offer, i))
				if ready := pl.ready[offer]; ready != nil {
					count -= len(ready.nodes)
				}
			}
			need = plus(need, amount.Times(each, max(count, 0)))
		}
		if r := &s.rows[i]; need > r.total {
			reasons = append(reasons, r.shortfall(pl, TooLarge, need, r.total))
		}
	}
	return reasons
}

// byPool yields each pool's run of orders.
func byPool(orders []*order) iter.Seq[[]*order] {
	return func(yield func([]*order) bool) {
		for start, end := 0, 0; start < len(orders); start = end {
			for end < len(orders) && orders[end].pool == orders[start].pool {
				end++
			}
			if !yield(orders[start:end]) {
				return
			}
		}
	}
}
