package engine

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A tree leads from one root, through a level of domains for each key, to the offers. All
// flow to a domain's classes passes through its one arc, so that arc can limit or price the
// number of members there. This needs keys that nest: a level that would cross is left out.
type tree struct {
	roles    []int32
	twins    bool // its roles are equal in every way
	deferred bool // its roles share their limits; see flow_lazy.go
	offers   *Offers
	root     flow.Vertex
	levels   []level // from coarse to fine
	// The offer of offers.Classes()[e] is arc firstOffer+e.
	firstOffer flow.Arc
	// probe is a closed arc from the pool to the root, in a network that is made toTry.
	probe flow.Arc
}

// A level is the domains of one key in a tree.
type level struct {
	key int32
	// slack returns how many new seats one role may have in a domain. It is negative where
	// holders exceed the limit, and nil means no limit.
	slack func(domain int32) int32
	// most is the limit where there is no holder.
	most int32
	// everyDomain asks for an arc even where the slack could never be used up.
	everyDomain bool
	// branched says that the search tightens the bounds of these arcs.
	branched bool
	// pricedBy has the term of each objective that puts a cost on the arcs.
	pricedBy map[int]Term
	arcs     []domainArc
}

type domainArc struct {
	arc           flow.Arc
	domain, nodes int32
	slack         int64 // of one role
}

// limit adds a limit to those that a level has already.
func (l *level) limit(most int32, held map[int32]int32) {
	other := l.slack
	if other == nil {
		l.most, l.slack = most, func(domain int32) int32 { return most - held[domain] }
		return
	}
	l.most, l.slack = min(l.most, most), func(domain int32) int32 { return min(most-held[domain], other(domain)) }
}

func (t *tree) level(key int32) *level { return levelOf(t.levels, key) }

func levelOf(levels []level, key int32) *level {
	if at := slices.IndexFunc(levels, func(l level) bool { return l.key == key }); at >= 0 {
		return &levels[at]
	}
	return nil
}

func (t *tree) mostArcs(p *Problem) int {
	arcs := t.offers.Len()
	for _, l := range t.levels {
		arcs += min(t.offers.Len(), p.Keys[l.key].Domains)
	}
	return arcs
}

// room returns the capacity of a domain's arc. One that cannot bind gets room to spare,
// so that it is never part of a cut.
func (t *tree) room(d *domainArc) int32 {
	room := max(0, d.slack) * int64(len(t.roles))
	if room >= int64(d.nodes) {
		return d.nodes + 1
	}
	return int32(room)
}

// A treeBuilder keeps the scratch space that each tree needs.
type treeBuilder struct {
	*network
	parent  []flow.Vertex // for each offer, its finest domain so far
	domains []domainTally // by domain plus one, so that None has a place
	large   []flow.Arc    // of the domains with enough classes to be hubs, from coarse to fine
}

type domainTally struct {
	nodes, classes int32
	example        int32 // the first class in it
	vertex         flow.Vertex
}

func (b *treeBuilder) build(t *tree, why purpose) {
	t.root = b.AddVertex(true)
	if why == toTry {
		t.probe = b.AddArc(b.pool, t.root, 0, 0)
	}
	classes := t.offers.Classes()
	b.parent = slices.Grow(b.parent[:0], len(classes))[:len(classes)]
	for e := range b.parent {
		b.parent[e] = t.root
	}
	if len(t.levels) > 1 {
		t.levels = b.nested(t)
	}
	b.large = b.large[:0]
	for l := range t.levels {
		b.addDomains(t, &t.levels[l])
	}
	t.firstOffer = b.Arcs()
	for e, class := range classes {
		b.AddArc(b.parent[e], class, b.Size[class]+1, 0)
	}
	b.chooseHubs(t)
}

// chooseHubs takes the large domains that many arcs leave, and those that lie around a hub. A
// search passes the others quickly, and each hub makes the trade between hubs dearer.
func (b *treeBuilder) chooseHubs(t *tree) {
	const arcsFromHub = 16 // with fewer, a search through the domain is no dearer than a lane
	if len(b.large) == 0 {
		return
	}
	leaving := make([]int32, flow.Vertex(b.Vertices())-t.root)
	for _, parent := range b.parent {
		leaving[parent-t.root]++
	}
	for _, l := range t.levels {
		for _, d := range l.arcs {
			parent, _ := b.Ends(d.arc)
			leaving[parent-t.root]++
		}
	}
	for _, arc := range slices.Backward(b.large) {
		if parent, domain := b.Ends(arc); leaving[domain-t.root] >= arcsFromHub {
			b.MakeHub(domain)
			leaving[parent-t.root] = arcsFromHub
		}
	}
}

// nested returns as many of a tree's levels as nest, from coarse to fine. Where some cross it
// prefers those that are branched on, and then those with a price, since the search can mend a
// broken limit more easily than it can bound an objective.
func (b *treeBuilder) nested(t *tree) (chain []level) {
	domains := map[int32]int{}
	for _, l := range t.levels {
		domains[l.key] = b.tally(l.key, t.offers.Classes())
	}
	coarser := func(a, b level) int {
		return cmp.Or(cmp.Compare(domains[a.key], domains[b.key]), cmp.Compare(a.key, b.key))
	}
	isFirst := func(l level) int32 { return oneIf(l.branched || b.preferred != nil && l.key == *b.preferred) }
	wanted := slices.SortedFunc(slices.Values(t.levels), func(x, y level) int {
		return cmp.Or(cmp.Compare(isFirst(y), isFirst(x)), cmp.Compare(len(y.pricedBy), len(x.pricedBy)), coarser(y, x))
	})
	for _, l := range wanted {
		fitsAt := func(at int) bool {
			return !slices.ContainsFunc(chain[:at], func(outer level) bool { return !b.nests(outer.key, l.key, t.offers.Classes()) }) &&
				!slices.ContainsFunc(chain[at:], func(inner level) bool { return !b.nests(l.key, inner.key, t.offers.Classes()) })
		}
		// A key that some nodes lack can be the finer one although it has fewer domains.
		likeliest, _ := slices.BinarySearchFunc(chain, l, coarser)
		for offset := range len(chain) + 1 {
			if at := (likeliest + offset) % (len(chain) + 1); fitsAt(at) {
				chain = slices.Insert(chain, at, l)
				break
			}
		}
	}
	return chain
}

// tally counts the nodes in each domain, and returns how many domains have any.
func (b *treeBuilder) tally(key int32, classes []int32) (used int) {
	size, domainOf := b.Keys[key].Domains+1, b.Keys[key].Domain
	b.domains = slices.Grow(b.domains[:0], size)[:size]
	clear(b.domains)
	for _, class := range classes {
		d := &b.domains[domainOf[class]+1]
		if d.classes == 0 {
			d.example, d.vertex = class, None
			used++
		}
		d.classes++
		d.nodes += b.Size[class]
	}
	return used
}

// nests reports whether each fine domain lies in one coarse domain.
func (b *treeBuilder) nests(coarse, fine int32, classes []int32) bool {
	b.tally(fine, classes)
	outer, inner := b.Keys[coarse].Domain, b.Keys[fine].Domain
	return !slices.ContainsFunc(classes, func(class int32) bool {
		return inner[class] != None && outer[class] != outer[b.domains[inner[class]+1].example]
	})
}

// addDomains has a domain's first class make its arc. Later classes hang from that.
func (b *treeBuilder) addDomains(t *tree, l *level) {
	const classesInHub = 256 // a smaller domain is quick to solve as one part
	used, domainOf := b.tally(l.key, t.offers.Classes()), b.Keys[l.key].Domain
	l.arcs = make([]domainArc, 0, used)
	for e, class := range t.offers.Classes() {
		domain := domainOf[class]
		d := &b.domains[domain+1]
		if d.example == class && domain != None {
			arc := domainArc{domain: domain, nodes: d.nodes, slack: unlimited}
			if l.slack != nil {
				arc.slack = int64(l.slack(domain))
			}
			if room := t.room(&arc); room < d.nodes || l.everyDomain {
				d.vertex = b.AddVertex(false)
				arc.arc = b.AddArc(b.parent[e], d.vertex, room, 0)
				l.arcs = append(l.arcs, arc)
				if d.classes >= classesInHub {
					b.large = append(b.large, arc.arc)
				}
			}
		}
		if d.vertex != None {
			b.parent[e] = d.vertex
		}
	}
}
