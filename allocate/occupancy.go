package allocate

import (
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/internal/amount"
	"github.com/muster/muster/internal/limits"
	"github.com/muster/muster/profile"
)

// An occupancy is a plan of a packing problem, as the seats on each node and the room that they leave.
// Questions change it seat by seat, and then take the changes back.
type occupancy struct {
	*model
	resources []string
	hosts     []host // the model's nodes, and then any that a question buys
	// These have an entry for each role.
	seatSizes [][]portion // nil for a whole node
	members   []int
	qualities []quality
	counts    [][]*ruleCount

	tested   *profile.Matcher
	ruleKeys []*key
	verdicts map[[2]int32]bool // of a role's judge on a node
	journal  []shift
}

// A portion is an amount above zero of one resource.
type portion struct {
	resource int
	steps    int64
}

// A quality is what a role asks of a node, as bits of a matcher.
type quality struct {
	all   []int
	anyOf [][]int
}

type host struct {
	*Node
	// isOpen says that it may get a seat that is not held.
	isOpen, isLost bool
	matches        []uint64
	domains        []int32 // for each of the rules' keys
	guests         []guest
	// used counts all of its seats, and fixed those that [occupancy.fix] chose.
	used, fixed usage
}

// A guest is one role's seats on a node. Seats includes the held ones, and running does not.
type guest struct {
	*role
	seats, held, running int
}

func (g guest) staying() int { return min(g.seats-g.held, g.running) }

// A usage is what some seats leave of a node. Holders can leave less than nothing.
type usage struct {
	left    []int64
	seats   int
	isWhole bool
}

// unbounded is more seats than any role can have.
const unbounded = largestCount

func (u *usage) add(size []portion, seats int) {
	u.seats += seats
	if size == nil && seats != 0 {
		u.isWhole = seats > 0
	}
	for _, p := range size {
		if left := &u.left[p.resource]; seats < 0 {
			*left += cappedProduct(p.steps, -seats)
		} else {
			*left = max(-amount.Most, *left-cappedProduct(p.steps, seats))
		}
	}
}

// fits returns how many more seats of a size there is room for.
func (u *usage) fits(size []portion) int {
	if size == nil || u.isWhole {
		return oneIf(u.seats == 0)
	}
	most := int64(unbounded)
	for _, p := range size {
		if u.left[p.resource] < p.steps {
			return 0
		}
		most = min(most, u.left[p.resource]/p.steps)
	}
	return int(most)
}

// cappedProduct stops at more than any node has, so that a few can be added without overflow.
func cappedProduct(steps int64, seats int) int64 {
	const beyond = 2 * amount.Most
	if seats > 0 && steps > beyond/int64(seats) {
		return beyond
	}
	return steps * int64(seats)
}

// withNodes returns a copy of the problem that has more nodes, whatever its limit.
func (p Problem) withNodes(nodes []Node) Problem {
	p.Limits.Nodes = max(limits.WithDefaults(p.Limits).Nodes, len(p.Nodes)+len(nodes))
	p.Nodes = slices.Concat(p.Nodes, nodes)
	return p
}

// modelWithBought is that of the fleet once the nodes that a plan buys are there.
func modelWithBought(ctx context.Context, p Problem, plan []Assignment) (*model, error) {
	if len(p.Catalog) == 0 {
		return newModel(ctx, p)
	}
	if err := p.Check(); err != nil {
		return nil, err
	}
	return newModel(ctx, p.WithBought(plan).withNodes(nil))
}

// newOccupancy refuses a plan that names a node or a role which the model does not have.
func newOccupancy(m *model, plan []Assignment) (*occupancy, error) {
	o := &occupancy{model: m, members: make([]int, len(m.roles)), verdicts: map[[2]int32]bool{}}
	o.readSizes()
	o.readQualities()
	o.prepareCounts()
	o.hosts = make([]host, len(m.Nodes))
	for i := range m.Nodes {
		o.hosts[i] = o.newHost(&m.Nodes[i], m.holds[i] == free)
		if !m.meter.Spend(1 + o.tested.Len()) {
			return nil, m.meter.Err()
		}
	}
	for _, r := range m.roles {
		for _, i := range r.holders {
			o.move(shift{role: r, node: i, seats: 1, isHeld: true})
		}
	}
	for _, a := range plan {
		if err := o.seatAll(a); err != nil {
			return nil, err
		}
	}
	o.readRunning()
	o.countDomains()
	o.journal = nil
	return o, m.meter.Err()
}

// usedResources returns those that some role names, in order.
func (m *model) usedResources() []string {
	named := map[string]bool{}
	for _, r := range m.roles {
		for resource := range r.Uses.All() {
			named[resource] = true
		}
	}
	return slices.Sorted(maps.Keys(named))
}

func (o *occupancy) readSizes() {
	o.resources, o.seatSizes = o.usedResources(), make([][]portion, len(o.roles))
	for _, r := range o.roles {
		for resource, value := range r.Uses.All() {
			if at, _ := slices.BinarySearch(o.resources, resource); amount.Floor(value) > 0 {
				o.seatSizes[r.index] = append(o.seatSizes[r.index], portion{at, amount.Floor(value)})
			}
		}
	}
}

func (o *occupancy) readQualities() {
	var conditions []profile.Condition
	for _, r := range o.roles {
		conditions = append(append(conditions, o.tests(r)...), slices.Concat(r.AnyOf...)...)
	}
	o.tested = profile.NewMatcher(conditions...)
	bits := func(set []profile.Condition) []int { return each(set, o.tested.Bit) }
	o.qualities = each(o.roles, func(r *role) quality { return quality{bits(o.tests(r)), each(r.AnyOf, bits)} })
}

func (o *occupancy) newHost(node *Node, isOpen bool) host {
	return host{
		Node: node, isOpen: isOpen, matches: o.tested.AppendMatches(nil, o.machine(node)),
		domains: each(o.ruleKeys, func(k *key) int32 { return k.number(node) }), used: o.emptyUsage(node),
	}
}

func (o *occupancy) emptyUsage(node *Node) usage {
	return usage{left: each(o.resources, func(resource string) int64 { return amount.Floor(node.Room(resource)) })}
}

// seatAll adds the seats of an assignment that are not held.
func (o *occupancy) seatAll(a Assignment) error {
	r, err := o.role(a.Role)
	if err != nil {
		return err
	}
	held := map[int32]int{}
	for _, i := range r.holders {
		held[i]++
	}
	for _, name := range a.Nodes {
		i, err := o.node(name)
		if err != nil {
			return err
		}
		if held[i] > 0 {
			held[i]--
		} else {
			o.move(shift{role: r, node: i, seats: 1})
		}
	}
	return nil
}

func (o *occupancy) readRunning() {
	for i := range o.hosts {
		h := &o.hosts[i]
		for name, seats := range h.RunningSeats() {
			if r := o.named[name]; r != nil && !r.Sticky && h.isOpen {
				h.guest(r).running = seats
			}
		}
		slices.SortFunc(h.guests, func(a, b guest) int { return int(a.index - b.index) })
	}
}

// seatsOf returns the zero guest for a role that has nothing on the node.
func (h *host) seatsOf(r *role) guest {
	if at := slices.IndexFunc(h.guests, func(g guest) bool { return g.role == r }); at >= 0 {
		return h.guests[at]
	}
	return guest{}
}

func (h *host) guest(r *role) *guest {
	at := slices.IndexFunc(h.guests, func(g guest) bool { return g.role == r })
	if at < 0 {
		at, h.guests = len(h.guests), append(h.guests, guest{role: r})
	}
	return &h.guests[at]
}

// A shift adds seats to a node, or takes them away.
type shift struct {
	role   *role
	node   int32
	seats  int
	isHeld bool
}

func (o *occupancy) move(s shift) {
	o.journal = append(o.journal, s)
	o.apply(s)
}

func (o *occupancy) apply(s shift) {
	h := &o.hosts[s.node]
	g := h.guest(s.role)
	g.seats, g.held = g.seats+s.seats, g.held+s.seats*oneIf(s.isHeld)
	if g.seats+g.running == 0 {
		h.guests = slices.DeleteFunc(h.guests, func(g guest) bool { return g.role == s.role })
	}
	if !h.isLost { // whose room is of no use, and might not be restored exactly if holders overfill it
		h.used.add(o.seatSizes[s.role.index], s.seats)
	}
	o.members[s.role.index] += s.seats
	for _, c := range o.counts[s.role.index] {
		c.add(s, h.domains[c.keyIndex])
	}
}

// undo takes back the shifts since the journal had some length.
func (o *occupancy) undo(mark int) {
	for _, s := range slices.Backward(o.journal[mark:]) {
		s.seats = -s.seats
		o.apply(s)
	}
	o.journal = o.journal[:mark]
}

// qualifies leaves out taints and room.
func (o *occupancy) qualifies(r *role, i int32) bool {
	h, q := &o.hosts[i], o.qualities[r.index]
	meetsAll := func(bits []int) bool {
		return !slices.ContainsFunc(bits, func(bit int) bool { return h.matches[bit/64]&(1<<(bit%64)) == 0 })
	}
	if !meetsAll(q.all) || len(q.anyOf) > 0 && !slices.ContainsFunc(q.anyOf, meetsAll) {
		return false
	}
	if r.Judge == nil {
		return true
	}
	pair := [2]int32{r.index, i}
	accepts, known := o.verdicts[pair]
	if !known {
		const slowCall = 1 << 10
		accepts = o.meter.Spend(slowCall) && r.Judge(*h.Node).Refusal == ""
	}
	if int(i) < len(o.Nodes) { // the place of a bought node is used again
		o.verdicts[pair] = accepts
	}
	return accepts
}

// takes returns how many more seats of a role a node can have beside those that it has, under every
// rule that adding a seat can break.
func (o *occupancy) takes(r *role, i int32) int {
	h := &o.hosts[i]
	if !h.isOpen || h.isLost {
		return 0
	}
	seats := h.used.fits(o.seatSizes[r.index])
	if seats == 0 || !toleratesAll(r, h.Taints) || !o.qualifies(r, i) {
		return 0
	}
	for _, c := range o.counts[r.index] {
		seats = min(seats, c.slack(r, h.domains[c.keyIndex]))
	}
	return seats
}

// fix chooses the seats that no plan can move: the held ones, and those that stay of some roles. It
// reports whether there are any of the latter.
func (o *occupancy) fix(stays func(*role) bool) (fixesStaying bool) {
	for i := range o.hosts {
		h := &o.hosts[i]
		h.fixed = o.emptyUsage(h.Node)
		for _, g := range h.guests {
			seats := g.fixedSeats(stays)
			h.fixed.add(o.seatSizes[g.index], seats)
			fixesStaying = fixesStaying || seats > g.held
		}
	}
	return fixesStaying
}

func (g guest) fixedSeats(stays func(*role) bool) int {
	if g.staying() > 0 && stays(g.role) {
		return g.held + g.staying()
	}
	return g.held
}

func noRole(*role) bool { return false }

// deficits returns the resources of which too little is left for one seat of a role.
func (o *occupancy) deficits(r *role, u usage) (list []Deficit) {
	for _, p := range o.seatSizes[r.index] {
		if left := u.left[p.resource]; left < p.steps {
			need := r.Uses.Get(o.resources[p.resource])
			list = append(list, Deficit{Resource: o.resources[p.resource], Need: need, Free: amount.Like(need, max(0, left))})
		}
	}
	return list
}

// missWithRoom is [model.miss], with what the fixed seats leave too little of.
func (o *occupancy) missWithRoom(r *role, i int32) Miss {
	miss, h := o.miss(r, i), &o.hosts[i]
	if !h.isOpen {
		return miss
	}
	if miss.Deficits = o.deficits(r, h.fixed); o.isBarred(r, i) {
		at := slices.IndexFunc(h.guests, func(g guest) bool { return g.held > 0 })
		miss.Holds = h.guests[at].Name
	}
	return miss
}

// isBarred reports whether a role takes whole nodes, and sharing seats hold one that is open to others.
func (o *occupancy) isBarred(r *role, i int32) bool {
	h := &o.hosts[i]
	return h.isOpen && o.seatSizes[r.index] == nil && slices.ContainsFunc(h.guests, func(g guest) bool { return g.held > 0 })
}
