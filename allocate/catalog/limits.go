package catalog

import (
	"cmp"
	"maps"
	"math"
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/internal/amount"
)

// usage has the steps that are taken of each limit.
type usage map[[2]string]int64

func (l Limit) key() [2]string { return [2]string{l.Of, l.Resource} }

func (u usage) add(offer *Offer, nodes int) {
	for _, l := range offer.Limits {
		u[l.key()] = min(u[l.key()]+amount.Times(amount.Floor(l.Use), nodes), amount.Most)
	}
}

// usedBy counts the nodes that an earlier plan bought, which it knows by their names.
func usedBy(nodes []allocate.Node, offers []Offer) usage {
	listed, used := map[string]int{}, usage{}
	for i := range nodes {
		if at := strings.LastIndexByte(nodes[i].Name, '#'); at >= 0 {
			listed[nodes[i].Name[:at]]++
		}
	}
	for i := range offers {
		used.add(&offers[i], listed[offers[i].Entry.Name])
	}
	return used
}

// most returns how many more nodes of an offer fit, or nil if there is no limit.
func (u usage) most(offer *Offer) *int {
	most := offer.Entry.Max
	for _, l := range offer.Limits {
		if fit := u.fit(l); fit < math.MaxInt32 && (most == nil || fit < *most) {
			most = &fit
		}
	}
	return most
}

// fit returns how many more nodes one limit allows, up to 2^31 − 1.
func (u usage) fit(l Limit) int {
	each := amount.Floor(l.Use)
	if each <= 0 {
		return math.MaxInt32
	}
	return int(min(max(amount.Floor(l.Most)-u[l.key()], 0)/each, math.MaxInt32))
}

// SharedLimit returns a limit that a purchase could exceed although each entry keeps to its Max. Only
// [Catalog.Solve] minds such a limit, so the questions and remedies of package allocate may count on too much.
func (c Catalog) SharedLimit(p allocate.Problem) (limit Limit, found bool) {
	used := usedBy(p.Nodes, c.Offers)
	listed := maps.Clone(used)
	for i := range c.Offers {
		offer := &c.Offers[i]
		used.add(offer, *cmp.Or(listed.most(offer), new(math.MaxInt32)))
		for _, l := range offer.Limits {
			if used[l.key()] > max(amount.Floor(l.Most), listed[l.key()]) {
				return l, true
			}
		}
	}
	return Limit{}, false
}
