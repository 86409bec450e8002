package launch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/amount"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A row is one capacity of the packing: a limit, a pool's stock of ready nodes of
// one label, or the slots that a set of labels has in a static pool. Amounts are
// in the steps of package amount, except a stock, which is a plain count.
type row struct {
	scope    Scope
	resource string
	limit    profile.Value
	labels   []string // of a static pool's row, or a label's
	total    int64
	used     int64
	// blind holds the labels of existing nodes that use an unknown amount of the row.
	blind []string
}

func (r *row) room() int64 { return max(r.total-r.used, 0) }

type pool struct {
	imagemap.Pool
	provider string
	index    int
	offers   map[string]*imagemap.Offer
	rows     []int // the limits that a new server counts against
	counted  []int // those that an existing one does
	missing  []string
	ready    map[*imagemap.Offer]*stock
	busy     map[string]int // the slots in use on each static node
	slotRows []int
}

// A stock is a pool's ready nodes of one label, in one flavor.
type stock struct {
	row   int
	nodes []string
}

// A site is a problem's catalog and state, as rows.
type site struct {
	report   source.Report
	rows     []row
	pools    []*pool
	byName   map[[2]string]*pool
	offering map[string][]*pool
	tenants  map[string][]int
	labelRow map[string]int // of each label that has MaxNodes
	building map[string]int // spares on their way, by label
	withheld map[string][]Reason
}

func newSite(p Problem) (*site, error) {
	s := &site{
		byName: map[[2]string]*pool{}, offering: map[string][]*pool{}, tenants: map[string][]int{},
		labelRow: map[string]int{}, building: map[string]int{}, withheld: map[string][]Reason{},
	}
	config := p.Catalog.Config
	clouds := s.checkClouds(p.Clouds, config.Providers)
	for _, tenant := range config.Tenants {
		s.tenants[tenant.Name] = s.addLimits(OfTenant, tenant.Limits, tenant.Source)
	}
	s.addLabels(p.Catalog)
	quotas := map[string][]int{}
	for _, provider := range config.Providers {
		cloud := clouds[provider.Name]
		own := s.addLimits(OfProvider, provider.Limits, provider.Source)
		quotas[provider.Name] = s.addLimits(OfCloud, cloud.Quota, cloud.Source)
		for _, spec := range provider.Pools {
			pl := &pool{
				Pool: spec, provider: provider.Name, index: len(s.pools), missing: cloud.MissingImages,
				offers: map[string]*imagemap.Offer{}, ready: map[*imagemap.Offer]*stock{}, busy: map[string]int{},
			}
			pl.rows = slices.Concat(s.addLimits(OfPool, spec.Limits, spec.Source), own)
			pl.counted = slices.Concat(pl.rows, quotas[provider.Name])
			if !spec.IgnoreCloudQuota {
				pl.rows = pl.counted
			}
			s.pools, s.byName[[2]string{provider.Name, spec.Name}] = append(s.pools, pl), pl
		}
	}
	for i := range p.Catalog.Offers {
		s.addOffer(&p.Catalog.Offers[i])
	}
	s.addNodes(p.Nodes)
	for provider, rows := range quotas {
		for _, i := range rows {
			if used := clouds[provider].Used.Get(s.rows[i].resource); used.Known() {
				s.rows[i].used, s.rows[i].blind = max(s.rows[i].used, s.steps(used, &s.rows[i], clouds[provider].Source)), nil
			}
		}
	}
	s.checkRequests(p.Requests)
	return s, s.report.Err()
}

func (s *site) addLabels(catalog imagemap.Catalog) {
	for _, label := range catalog.Config.Labels {
		if label.MaxNodes > 0 {
			limit := profile.Number(int64(label.MaxNodes))
			s.labelRow[label.Name] = s.addRow(row{scope: OfLabel, resource: nodesOfLabel, limit: limit, labels: []string{label.Name}, total: amount.Times(amount.One, label.MaxNodes)})
		}
	}
	for _, why := range catalog.Withheld {
		if len(why.Subjects) >= 3 {
			label, provider, pool := why.Subjects[0], why.Subjects[1], why.Subjects[2]
			s.withheld[label] = append(s.withheld[label], Reason{Cause: Withheld, Provider: provider, Pool: pool, Labels: []string{label}, Detail: why.Message})
		}
	}
}

func (s *site) checkClouds(list []Cloud, providers []imagemap.Provider) map[string]Cloud {
	clouds, names := map[string]Cloud{}, map[string]bool{}
	for _, provider := range providers {
		names[provider.Name] = true
	}
	for _, cloud := range list {
		if _, repeated := clouds[cloud.Provider]; repeated {
			s.report.Errorf(cloud.Source, source.Duplicate, "the cloud of %s is listed twice", prose.Name(cloud.Provider))
		} else if !names[cloud.Provider] {
			s.report.Errorf(cloud.Source, source.Dangling, "there is no provider %s%s", prose.Name(cloud.Provider), prose.DidYouMean(cloud.Provider, maps.Keys(names)))
		}
		clouds[cloud.Provider] = cloud
	}
	return clouds
}

func (s *site) checkRequests(requests []Request) {
	seen := make(map[string]bool, len(requests))
	for i, request := range requests {
		switch {
		case request.Name == "":
			s.report.Errorf(request.Source, source.Missing, "a request has no name (it is number %d)", i+1)
		case seen[request.Name]:
			s.report.Errorf(request.Source, source.Duplicate, "the request %s is listed twice", prose.Name(request.Name))
		}
		seen[request.Name] = true
		if len(request.Labels) == 0 {
			s.report.Errorf(request.Source, source.Missing, "the request %s has no labels", prose.Name(request.Name))
		}
	}
}

func (s *site) addRow(r row) int {
	s.rows = append(s.rows, r)
	return len(s.rows) - 1
}

func (s *site) addLimits(scope Scope, limits profile.Properties, at source.Position) (rows []int) {
	for resource, limit := range limits.All() {
		r := row{scope: scope, resource: resource, limit: limit}
		r.total = s.steps(limit, &r, at)
		rows = append(rows, s.addRow(r))
	}
	return rows
}

// steps converts an amount that counts against a row, and reports one that cannot.
func (s *site) steps(value profile.Value, r *row, at source.Position) int64 {
	if !value.Known() {
		return 0
	}
	steps, ok := amount.Of(value)
	if !ok {
		s.report.Errorf(at, source.Invalid, "%s cannot be %s: an amount is a size up to 1024PiB, or a number from 0 to 10^15 with at most three decimal places",
			prose.Name(r.resource), value)
		return 0
	}
	if _, alike := value.Compare(r.limit); !alike {
		s.report.Errorf(at, source.Conflict, "%s is %s here, but the %s limits it to %s: only one of them has a unit", prose.Name(r.resource), value, r.scope, r.limit)
		return 0
	}
	return steps
}

// use returns what one node of an offer takes of a row, if that is known.
func (s *site) use(offer *imagemap.Offer, r *row) (steps int64, known bool) {
	each := offer.Use(r.resource)
	if each.Equal(profile.Number(0)) { // even of a size
		return 0, true
	}
	return amount.Times(s.steps(each, r, offer.Source), offer.Servers), each.Known()
}

// plus stops just above any limit instead of overflowing.
func plus(a, b int64) int64 { return min(a+b, amount.Most+1) }

func (s *site) addOffer(offer *imagemap.Offer) {
	pl := s.byName[[2]string{offer.Provider, offer.Pool}]
	if pl == nil || offer.Servers < 1 {
		s.report.Errorf(offer.Source, source.Invalid, "the offer of %s is not one that imagemap.Resolve made for this catalog", prose.Name(offer.Label))
		return
	}
	pl.offers[offer.Label] = offer
	s.offering[offer.Label] = append(s.offering[offer.Label], pl)
}

func (s *site) addNodes(nodes []Node) {
	nodes = slices.Clone(nodes)
	slices.SortStableFunc(nodes, func(a, b Node) int {
		return cmp.Or(strings.Compare(a.Provider, b.Provider), strings.Compare(a.Name, b.Name))
	})
	for i, node := range nodes {
		pl, name := s.byName[[2]string{node.Provider, node.Pool}], prose.Name(node.Name)
		switch {
		case node.Name == "":
			s.report.Errorf(node.Source, source.Missing, "a node has no name")
		case pl == nil:
			s.report.Errorf(node.Source, source.Dangling, "the node %s is in %s/%s, and there is no such pool", name, prose.Name(node.Provider), prose.Name(node.Pool))
		case !slices.Contains([]State{"", InUse, Ready, Building}, node.State):
			s.report.Errorf(node.Source, source.Invalid, "the node %s is in the state %q; the states are in-use, ready and building", name, string(node.State))
		case len(pl.Nodes) > 0:
			s.addStaticUse(pl, node)
		case i > 0 && nodes[i-1].Provider == node.Provider && nodes[i-1].Name == node.Name:
			s.report.Errorf(node.Source, source.Duplicate, "the node %s is listed twice", name)
		default:
			s.addNode(pl, node)
		}
	}
}

func (s *site) addNode(pl *pool, node Node) {
	offer, usable := pl.offers[node.Label], false
	if offer != nil && (node.State == Ready || len(offer.Alternatives) > 0) {
		flavors := flavorsOf(offer)
		if i := slices.IndexFunc(flavors, func(o *imagemap.Offer) bool { return s.isAsOffered(node, o) }); i >= 0 {
			offer, usable = flavors[i], !offer.Off
		}
	}
	switch {
	case node.State == Building:
		s.building[node.Label]++
	case node.State == Ready && usable:
		if pl.ready[offer] == nil {
			pl.ready[offer] = &stock{row: s.addRow(row{})}
		}
		ready := pl.ready[offer]
		ready.nodes = append(ready.nodes, node.Name)
		s.rows[ready.row].total++
	}
	s.charge(pl, node, offer)
}

func (s *site) isAsOffered(node Node, offer *imagemap.Offer) bool {
	for resource, value := range node.Uses.All() {
		r := &row{scope: OfPool, resource: resource, limit: value}
		if offered, known := s.use(offer, r); known && offered != s.steps(value, r, node.Source) {
			return false
		}
	}
	return true
}

func (s *site) charge(pl *pool, node Node, offer *imagemap.Offer) {
	if i, limited := s.labelRow[node.Label]; limited {
		s.rows[i].used += amount.One
	}
	if offer == nil {
		// All that is known of a label that is gone is that it was one server.
		offer = &imagemap.Offer{Kind: imagemap.FromDiskImage, Servers: 1}
		if len(pl.Nodes) > 0 {
			offer.Kind = imagemap.Static
		}
	}
	rows := pl.counted
	if node.State == "" || node.State == InUse {
		rows = slices.Concat(rows, s.tenants[node.Tenant])
	}
	for _, i := range rows {
		r := &s.rows[i]
		steps, known := s.use(offer, r)
		if stated := node.Uses.Get(r.resource); stated.Known() {
			steps, known = s.steps(stated, r, node.Source), true
		}
		r.used = plus(r.used, steps)
		if !known && !slices.Contains(r.blind, node.Label) {
			r.blind = append(r.blind, node.Label)
		}
	}
}
