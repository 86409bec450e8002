package engine

import (
	"errors"
	"slices"
)

// Sharing says how seats share nodes. The problem's own classes are then only kinds of node, which
// offers and keys refer to. A role's offers are the kinds that it qualifies for, tainted or not, and
// their cost is that of a seat alone.
type Sharing struct {
	// Hosts are the listed nodes that can take a seat, in the order of ties.
	Hosts, Catalog []Host
	// Listed says for each kind whether a listed node has it.
	Listed []bool
	// Uses has for each role what a seat takes of each resource. Something is above zero.
	Uses [][]int64
	// Tolerated has for each role those of its offers that it can take without running there.
	Tolerated []*Offers
	// MostSeats is the limit on those of a plan.
	MostSeats int64
}

// A Host is a node, or an entry of the catalog.
type Host struct {
	Kind int32
	// Room is what its holders leave of each resource.
	Room []int64
	// Price counts for [Spend] and Cost for [Cost], if it gets a new seat.
	Price, Cost int64
	// Homes are its running seats that could stay, and Misfits those of roles that it does not qualify for.
	Homes, Misfits []Home
	// Slack has for each [Balance] a hundred times what new seats may use below the line.
	Slack []int64

	// Most is how many of an entry can be bought, and OwnDomain says for each key whether each is a domain.
	Most      int32
	OwnDomain []bool
}

// A Home is the running seats of one role on a node.
type Home struct{ Role, Seats int32 }

func (h *Host) running(role int32) int32 {
	for _, home := range h.Homes {
		if home.Role == role {
			return home.Seats
		}
	}
	return 0
}

// ErrTooManySeats says that a plan would have more than [Sharing.MostSeats].
var ErrTooManySeats = errors.New("too many seats")

// mostSeats bounds the new ones of any plan.
func (p *Problem) mostSeats() int64 {
	if p.Sharing == nil {
		return int64(p.nodes())
	}
	return min(p.sum(p.AllRoles(), (*Role).most), p.Sharing.MostSeats)
}

// rooms is the part of a state in which each class is one node. The listed ones come first. The
// others are slots, each of which stands for a node of any entry of the catalog while it has a seat.
type rooms struct {
	*Sharing
	kinds     []Key // the domains of each kind
	keys      []Key // and those of each class
	resources int
	hosts     []*Host
	left      []int64 // the room of each class in each resource, less what its new seats use
	overfull  set
	seats     int64
	// opened is 1 if the last shift gave a class its first seat, and -1 if it took its last.
	opened int32
	// gains counts the times that a class may have gained room, and gainers is a ring of the latest such classes.
	gains   int64
	gainers [1 << 12]int32

	entries []int32 // for each slot
	bought  []int32 // of each entry
	spare   set     // the slots with no seat
	reached int32   // no class from this one on has ever had a seat
	// watchers are told when a slot opens or closes.
	watchers []func(class, by int32)
	domains  map[domainsOf]*domainSet
}

// oneClassEach returns the problem in which each class is one node, and the rooms of a state for it.
func (p *Problem) oneClassEach() (*Problem, *rooms) {
	listed, slots := len(p.Sharing.Hosts), p.slots()
	classes := max(listed+slots, len(p.Size))
	r := &rooms{
		Sharing: p.Sharing, kinds: p.Keys, hosts: make([]*Host, classes), overfull: newSet(classes), spare: newSet(classes),
		entries: make([]int32, slots), bought: make([]int32, len(p.Sharing.Catalog)), reached: int32(listed), domains: map[domainsOf]*domainSet{},
	}
	if len(r.Uses) > 0 {
		r.resources = len(r.Uses[0])
	}
	r.left = make([]int64, (listed+slots)*r.resources)
	for k, key := range p.Keys {
		own := slices.ContainsFunc(r.Catalog, func(entry Host) bool { return entry.OwnDomain[k] })
		r.keys = append(r.keys, Key{slices.Repeat([]int32{None}, classes), key.Domains + slots*int(oneIf(own))})
	}
	for class := range int32(listed) {
		r.put(class, &r.Hosts[class])
	}
	for slot := slots - 1; slot >= 0; slot-- {
		r.spare.put(int32(listed+slot), true)
	}
	each := *p
	each.Size, each.Previous, each.Keys = slices.Repeat([]int32{unlimited}, classes), slices.Repeat([]int32{None}, classes), r.keys
	return &each, r
}

// slots returns how many nodes a best plan might buy: one for each seat that it needs, and for the few
// extra ones that a block or a skew can call for.
func (p *Problem) slots() int {
	const fewExtra = 8
	var onSale, seats int64
	for _, entry := range p.Sharing.Catalog {
		onSale += int64(entry.Most)
	}
	extra := int64(fewExtra)
	for _, blocks := range everything[*Blocks](p) {
		extra = max(extra, int64(blocks.Size))
	}
	for i := range p.Roles {
		seats += min(int64(p.Roles[i].most()), int64(p.Roles[i].needs())+extra)
	}
	return int(min(onSale, seats, p.Sharing.MostSeats))
}

func (r *rooms) isSlot(class int32) bool { return int(class) >= len(r.Hosts) }

func (r *rooms) entry(class int32) int32 { return r.entries[int(class)-len(r.Hosts)] }

func (r *rooms) leftOn(class int32) []int64 { return r.left[int(class)*r.resources:][:r.resources] }

func (r *rooms) put(class int32, host *Host) {
	r.hosts[class] = host
	copy(r.leftOn(class), host.Room)
	for k, key := range r.kinds {
		domain := key.Domain[host.Kind]
		if r.isSlot(class) && host.OwnDomain[k] && domain != None {
			domain = int32(key.Domains) + class - int32(len(r.Hosts))
		}
		r.keys[k].Domain[class] = domain
	}
}

func (r *rooms) assign(class, entry int32) {
	r.entries[int(class)-len(r.Hosts)] = entry
	r.put(class, &r.Catalog[entry])
}

// buy returns a spare slot that now stands for an entry, or None. It stays spare until it gets a seat.
func (s *state) buy(entry int32) int32 {
	r := s.rooms
	if len(r.spare.items) == 0 || r.bought[entry] >= r.Catalog[entry].Most {
		return None
	}
	class := r.spare.items[len(r.spare.items)-1]
	s.journal = append(s.journal, shift{None, class, r.entry(class)})
	r.assign(class, entry)
	return class
}

// share is [state.use] for shared nodes. The role now has so many seats on the node.
func (s *state) share(role, class, by, seats int32) {
	r := s.rooms
	left, lacking := r.leftOn(class), int64(0)
	for i, use := range r.Uses[role] {
		left[i] -= use * int64(by)
		lacking |= left[i]
	}
	r.overfull.put(class, lacking < 0)
	s.overflow = int64(len(r.overfull.items))
	running := r.hosts[class].running(role)
	s.stayed = min(seats, running) - min(seats-by, running)
	r.opened = oneIf(s.used[class]+by > 0) - oneIf(s.used[class] > 0)
	s.used[class], r.seats = s.used[class]+by, r.seats+int64(by)
	if by < 0 || r.opened > 0 { // first fit passes over a node that has a price and no seat
		r.gainers[r.gains%int64(len(r.gainers))] = class
		r.gains++
	}
	if r.opened != 0 && r.isSlot(class) {
		r.bought[r.entry(class)] += r.opened
		r.spare.put(class, r.opened < 0)
		r.reached = max(r.reached, class+1)
		for _, watch := range r.watchers {
			watch(class, r.opened)
		}
	}
}

// fitting returns how many seats of some use a room holds, up to some number.
func fitting(uses, room []int64, most int32) int32 {
	for i, use := range uses {
		switch {
		case use == 0:
		case use > room[i]:
			return 0
		case most > 1:
			most = int32(min(int64(most), room[i]/use))
		}
	}
	return most
}

// allowed returns how many more seats the rules let a role take on a node, room aside.
func (s *state) allowed(role, class int32) int32 {
	r := s.rooms
	host, most := r.hosts[class], s.room(role, class)
	if s.meter.Spend(1 + len(s.limiters[role])); most == 0 {
		return 0
	}
	if r.isSlot(class) && s.used[class] == 0 && r.bought[r.entry(class)] >= host.Most {
		return 0
	}
	if tolerated := r.Tolerated[role]; tolerated != s.Roles[role].Offers && !tolerated.Has(host.Kind) {
		return min(most, host.running(role)-s.count(role, class))
	}
	return most
}

// takes returns how many more seats of a role, up to some number, a node can have.
func (s *state) takes(role, class, most int32) int32 {
	if most = fitting(s.rooms.Uses[role], s.rooms.leftOn(class), most); most <= 0 {
		return 0
	}
	return min(most, s.allowed(role, class))
}

// A domainSet is the domains in which some listed node qualifies for one of some roles.
type domainSet struct {
	has   []bool
	count int32
	// bought counts the qualifying nodes that are bought in each domain, for the skews that share the set.
	bought map[int32]int32
	skews  []*skewGauge
}

func (s *state) domainsOf(scope *Scope) *domainSet {
	r, key := s.rooms, s.rooms.kinds[scope.Key]
	of := domainsOf{s.Roles[scope.Roles[0]].Offers, scope.Key}
	isShared := s.shareOffers(scope.Roles)
	if known := r.domains[of]; isShared && known != nil {
		return known
	}
	d, seen := &domainSet{has: make([]bool, key.Domains)}, map[*Offers]bool{}
	for _, role := range scope.Roles {
		offers := s.Roles[role].Offers
		for i := 0; i < offers.Len() && !seen[offers]; i++ {
			if domain := key.Domain[offers.Classes()[i]]; domain != None && r.Listed[offers.Classes()[i]] && !d.has[domain] {
				d.has[domain], d.count = true, d.count+1
			}
		}
		seen[offers] = true
	}
	if isShared {
		r.domains[of] = d
	}
	return d
}
