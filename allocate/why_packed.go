package allocate

import (
	"context"
	"errors"
	"maps"
	"math/big"
	"slices"

	"github.com/muster/muster/internal/amount"
	"github.com/muster/muster/profile"
)

// A weigher compares a plan of a packing problem with others. The solver cannot be told where to put
// a seat, so it solves a changed problem, and the verifier scores that plan by the given one.
type weigher struct {
	*occupancy // with the plan's purchases, and the node in question
	ctx        context.Context
	asked      Problem
	result     Result
	node       int32
	role       *role
}

func whyPacked(ctx context.Context, p Problem, result Result, node, role string) (Answer, error) {
	m, err := modelWithBought(ctx, p, append(slices.Clip(result.Assignments), Assignment{Nodes: p.ifForSale(node)}))
	if err != nil {
		return Answer{}, err
	}
	w := &weigher{ctx: ctx, asked: p, result: result}
	if w.node, err = m.node(node); err != nil {
		return Answer{}, err
	}
	if w.role, err = m.role(role); err != nil {
		return Answer{}, err
	}
	if w.occupancy, err = newOccupancy(m, result.Assignments); err != nil {
		return Answer{}, err
	}
	w.fix(noRole)
	a, h, r := w.outline(), &w.hosts[w.node], w.role
	miss := w.missWithRoom(r, w.node)
	domain, full := m.fullDomain(r, h.Node)
	switch {
	case h.seatsOf(r).seats > 0:
		a.Cause = Assigned
		return w.justify(a)
	case !h.isOpen || miss.Holds != "" || !miss.fits():
		a.Cause, a.Miss = Unfit, miss
	case miss.Deficits != nil:
		a.Cause, a.Miss = NoRoom, miss
	case len(r.holders) >= r.most():
		a.Cause = RoleFull
	case full:
		a.Cause, a.Domain = DomainFull, domain
	case result.CheckOnly:
		a.Cause = OnlyChecked
	case w.holdersForbid() || w.noBlockFits():
		a.Cause = BreaksRule
	default:
		a.Crowded = w.deficits(r, h.used)
		return w.weighSeat(a)
	}
	return a, nil
}

// ifForSale returns the name of a node that the catalog can give, or nothing.
func (p Problem) ifForSale(node string) []string {
	entry, number, _ := entryOf(node)
	beyond := number - p.lastNumbers()[entry]
	if beyond > 0 && slices.ContainsFunc(p.Catalog, func(e CatalogEntry) bool { return e.Name == entry && (e.Max == nil || beyond <= *e.Max) }) {
		return []string{node}
	}
	return nil
}

func (w *weigher) isListed() bool { return int(w.node) < len(w.asked.Nodes) }

// outline says what the plan does with the node.
func (w *weigher) outline() Answer {
	h := &w.hosts[w.node]
	a := Answer{Node: h.Name, Role: w.role.Name, Emptied: slices.Contains(w.result.Emptied, h.Name)}
	for _, seats := range w.seatsAmong([]int32{w.node}) {
		a.Seats = append(a.Seats, Seats{Role: seats.Role, Count: len(seats.Nodes)})
	}
	if len(a.Seats) == 1 && h.used.isWhole {
		a.Has = a.Seats[0].Role
	}
	if !w.isListed() {
		a.Entry, _, _ = entryOf(h.Name)
	}
	return a
}

// holdersForbid reports whether the seat would break a rule beside the holders alone.
func (w *weigher) holdersForbid() bool {
	for _, of := range w.role.subjects {
		for _, rule := range rulesOf[hardRule](of) {
			domain, _ := w.Domain(&w.Nodes[w.node], rule.key())
			together, isTogether := rule.(Together)
			_, isApart := rule.(apart)
			for _, other := range of.roles {
				held := w.holdersBy(rule.key(), other)
				isHere := held[domain] != nil
				if isApart && other != w.role && isHere || isTogether && together.Size == 0 && len(held) > oneIf(isHere) {
					return true
				}
			}
		}
	}
	return false
}

// noBlockFits reports whether the node's domain has too little room, beside its holders, to finish a block of the role.
func (w *weigher) noBlockFits() bool {
	return slices.ContainsFunc(w.role.Together, func(t Together) bool {
		if t.Size == 0 || len(w.asked.Catalog) > 0 {
			return false
		}
		own, _ := w.Domain(&w.Nodes[w.node], t.By)
		lacking := t.Size - len(w.holdersBy(t.By, w.role)[own])%t.Size
		for i := 0; i < len(w.hosts) && lacking > 0; i++ {
			if domain, has := w.Domain(w.hosts[i].Node, t.By); has && domain == own && w.hosts[i].isOpen {
				lacking -= w.hosts[i].fixed.fits(w.seatSizes[w.role.index])
			}
		}
		return lacking > 0
	})
}

// A rival is a valid plan beside the one in question.
type rival struct {
	plan  []Assignment
	score Score
}

// scored returns nil for a plan that is not valid.
func (w *weigher) scored(plan []Assignment) (*rival, error) {
	score, err := Evaluate(w.ctx, w.asked, plan)
	if _, isInvalid := errors.AsType[*PlanError](err); isInvalid {
		return nil, nil
	}
	return &rival{plan, score}, err
}

func better(a, b *rival) *rival {
	if a == nil || b != nil && b.score.Compare(a.score) > 0 {
		return b
	}
	return a
}

// weighSeat finds the best plan that gives the node a seat of the role.
func (w *weigher) weighSeat(a Answer) (Answer, error) {
	before, err := Evaluate(w.ctx, w.asked, w.result.Assignments)
	if err != nil {
		return Answer{}, err
	}
	moved, err := w.scoredIfAny(w.withSeatMoved())
	if err != nil || moved != nil && moved.score.Compare(before) >= 0 {
		return w.compared(a, before, moved), err
	}
	pinned := w.withSeatHeld()
	solved, best, err := w.solveRival(pinned)
	isExact := best != nil
	if err == nil && best == nil {
		// No rule binds a holder, so the solver may have left the seat without those that it needs beside it.
		if solved, best, err = w.solveRival(w.servedFirst(pinned)); best == nil && moved == nil {
			a.Cause, a.Undecided = BreaksRule, true
			if w.role.unit != nil && w.MaxMoves == nil && !doubtsSeats(solved) && w.leavesShort(solved) {
				return w.blameUnit(a)
			}
			return a, err
		}
		isExact = best != nil && w.needsOnlyItsUnit()
	}
	if err != nil {
		return Answer{}, err
	}
	a = w.compared(a, before, better(best, moved))
	a.Undecided = a.Cause != Better && a.Cause != Tie && (solved.Undecided != nil || !isExact || w.holdingMisleads(solved, a.Cause))
	return a, nil
}

// needsOnlyItsUnit reports whether the valid plans with the seat are just those that complete its unit, and
// serving that first leaves the order of all else as it was. Running seats would lose their claim to stay,
// and the unit's extra seats would pass those of others.
func (w *weigher) needsOnlyItsUnit() bool {
	return w.role.unit != nil && !slices.ContainsFunc(w.roles, func(r *role) bool {
		return r.had > len(r.holders) || r.unit == w.role.unit && r.Max > r.Count
	})
}

func (w *weigher) scoredIfAny(plan []Assignment) (*rival, error) {
	if plan == nil {
		return nil, nil
	}
	return w.scored(plan)
}

func (w *weigher) solveRival(p Problem) (Result, *rival, error) {
	solved, err := Solve(w.ctx, p, Options{})
	if err != nil {
		return Result{}, nil, err
	}
	found, err := w.scored(solved.Assignments)
	return solved, found, err
}

// withSeatMoved returns the plan with one seat of the role moved to the node, if there is room
// and a seat to move. It prefers one that is not running, and then one from the emptiest node.
func (w *weigher) withSeatMoved() []Assignment {
	r := w.role
	var from *host
	rank := func(h *host) []int {
		g := h.seatsOf(r)
		return []int{oneIf(g.seats-g.held <= g.running), h.used.seats}
	}
	for _, i := range w.byName {
		h := &w.hosts[i]
		if g := h.seatsOf(r); g.seats > g.held && (from == nil || slices.Compare(rank(h), rank(from)) < 0) {
			from = h
		}
	}
	if from == nil || w.hosts[w.node].used.fits(w.seatSizes[r.index]) == 0 {
		return nil
	}
	return each(w.result.Assignments, func(a Assignment) Assignment {
		if at := slices.Index(a.Nodes, from.Name); a.Role == r.Name && at >= 0 {
			a.Nodes = slices.Clone(a.Nodes)
			a.Nodes[at] = w.Nodes[w.node].Name
			slices.Sort(a.Nodes)
		}
		return a
	})
}

// withSeatHeld returns the problem in which the node holds a seat of the role.
func (w *weigher) withSeatHeld() Problem {
	name, r := w.Nodes[w.node].Name, w.role
	p := w.asked.WithBought([]Assignment{{Nodes: []string{name}}}).withNodes(nil)
	node := &p.Nodes[slices.IndexFunc(p.Nodes, func(n Node) bool { return n.Name == name })]
	running := node.RunningSeats()
	if running[r.Name] > 0 {
		running[r.Name]--
	}
	if w.seatSizes[r.index] == nil {
		// The roles that ran there still had those seats.
		for _, other := range slices.Sorted(maps.Keys(running)) {
			p = p.withRole(other, func(r *Role) { r.Gone = slices.Concat(r.Gone, slices.Repeat([]string{name}, running[other])) })
		}
		running = nil
	}
	node.Held, node.Role = withSeat(node.HeldSeats(), r.Name), ""
	node.Running, node.Previous = running, ""
	return p
}

// holdingMisleads reports whether the held seat may have changed which plan is best. It adds to the
// seats that its role had, helps an atomic unit to stay whole, and lowers the most that any plan keeps.
// It can also change which seats were served first, but that shows only in a plan that is short.
func (w *weigher) holdingMisleads(solved Result, cause Cause) bool {
	r := w.role
	switch {
	case w.hosts[w.node].seatsOf(r).running > 0 || cause == Disturbs && r.unit == nil:
		return false
	case r.unit == nil:
		return !solved.Complete && len(r.holders) < r.had && r.had < r.Count
	}
	hasRun := slices.ContainsFunc(r.unit.roles, func(r *role) bool { return r.had > len(r.holders) })
	return hasRun && (!solved.Complete || w.mustStay(r) && cause != Disturbs)
}

// peers returns the roles that must be complete for the one in question to get a seat, or else just that.
func (w *weigher) peers() []*role {
	if w.role.unit != nil {
		return w.role.unit.roles
	}
	return []*role{w.role}
}

// servedFirst returns a problem in which all other seats give way to those of the peers.
func (w *weigher) servedFirst(p Problem) Problem {
	ranks := slices.Compact(each(w.roles, func(r *role) int64 { return r.Priority }))
	p.Repack, p.Roles = true, slices.Clone(p.Roles)
	for i := range p.Roles {
		r := &p.Roles[i]
		if r.Priority = -1 - int64(slices.Index(ranks, r.Priority)); slices.Contains(w.peers(), w.named[r.Name]) {
			r.Priority = 0
		}
	}
	return p
}

func (w *weigher) leavesShort(solved Result) bool {
	return slices.ContainsFunc(w.peers(), func(r *role) bool { return len(solved.Nodes(r.Name)) < r.Count })
}

// blameUnit is for an atomic unit that cannot be complete with the seat. Atomicity is to blame only
// if it cannot be without it either.
func (w *weigher) blameUnit(a Answer) (Answer, error) {
	solved, err := Solve(w.ctx, w.servedFirst(w.asked).seatsOnly(), Options{})
	if a.Undecided = false; w.leavesShort(solved) && !doubtsSeats(solved) {
		a.Cause = Incomplete
	}
	return a, err
}

func (w *weigher) compared(a Answer, before Score, other *rival) Answer {
	if other == nil {
		return a
	}
	a.compare(before, other.score, effects(w.result, Result{Assignments: other.plan}, func(x Assignment) int { return w.named[x.Role].most() }))
	return a
}

// justify says what would be worse without a purchase, or with an overloaded node at its line.
func (w *weigher) justify(a Answer) (Answer, error) {
	var changed Problem
	if a.Overload = w.overload(); a.Entry != "" {
		bought := 0
		for _, node := range w.Nodes[len(w.asked.Nodes):] {
			entry, _, _ := entryOf(node.Name)
			bought += oneIf(entry == a.Entry)
		}
		changed = w.asked.withMax(a.Entry, bought-1)
	} else if a.Overload != nil && !a.Overload.Held && !w.result.CheckOnly {
		changed = w.withinLine(a.Overload)
	} else {
		return a, nil
	}
	before, err := Evaluate(w.ctx, w.asked, w.result.Assignments)
	if err != nil {
		return Answer{}, err
	}
	solved, other, err := w.solveRival(changed)
	if err != nil {
		return Answer{}, err
	}
	a.Cause = BreaksRule
	a = w.compared(a, before, other)
	a.Cause, a.Otherwise = Assigned, a.Cause
	a.Undecided = a.Otherwise != Better && a.Otherwise != Tie && (solved.Undecided != nil || other == nil)
	return a, nil
}

// overload returns the first term of balance whose line the node is above, or else a resource in
// which holders overfill it, or nil.
func (w *weigher) overload() *Overload {
	h := &w.hosts[w.node]
	for _, b := range w.Balance {
		at, _ := slices.BinarySearch(w.resources, b.Resource)
		room := h.Room(b.Resource)
		steps := amount.Floor(room)
		used, held, percent := steps-h.used.left[at], steps-h.fixed.left[at], w.asked.Line(b)
		line := new(big.Int).Mul(big.NewInt(steps), big.NewInt(int64(percent)))
		if line.Quo(line, big.NewInt(100)); room.Known() && line.Cmp(big.NewInt(used)) < 0 {
			return &Overload{Resource: b.Resource, Use: amount.Like(room, used), Line: amount.Like(room, line.Int64()), At: percent, Held: held > line.Int64()}
		}
	}
	for at, resource := range w.resources {
		if room := h.Room(resource); room.Known() && h.fixed.left[at] < 0 {
			return &Overload{Resource: resource, Use: amount.Like(room, amount.Floor(room)-h.used.left[at]), Line: room, At: 100, Held: true}
		}
	}
	return nil
}

// withinLine limits the node by a twin of the resource, since less room would lower its line too.
func (w *weigher) withinLine(over *Overload) Problem {
	p, twin := w.asked, over.Resource+" up to the line"
	withTwin := func(amounts profile.Properties, value profile.Value) profile.Properties {
		if !value.Known() {
			return amounts
		}
		return amounts.With(twin, amount.Like(value, amount.Floor(value)))
	}
	p.Nodes = each(p.Nodes, func(n Node) Node { n.Capacity = withTwin(n.Capacity, n.Room(over.Resource)); return n })
	p.Roles = each(p.Roles, func(r Role) Role { r.Uses = withTwin(r.Uses, r.Uses.Get(over.Resource)); return r })
	p.Catalog = each(p.Catalog, func(e CatalogEntry) CatalogEntry {
		e.Capacity = withTwin(e.Capacity, new(e.Node(1)).Room(over.Resource))
		return e
	})
	p.Nodes[w.node].Capacity = withTwin(p.Nodes[w.node].Capacity, over.Line)
	return p
}
