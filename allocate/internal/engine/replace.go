package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A Replacer shows that a complete plan can do without some nodes, by finding idle ones for the
// roles that had them. It obeys every rule, and so can spare a search. If it fails, that proves nothing.
type Replacer struct{ *placer }

// NewReplacer takes a valid plan in which each role has the seats that it needs.
func NewReplacer(meter *flow.Meter, p *Problem, complete Plan) *Replacer {
	own := *p
	own.Roles = slices.Clone(p.Roles)
	s := newState(meter, &own)
	s.load(complete)
	for r := range int32(len(p.Roles)) { // extra seats are not needed
		if extra := s.added[r] - p.Roles[r].needs(); extra > 0 {
			mark := len(s.journal)
			for ; extra > 0; extra-- {
				s.shift(r, s.allocations[s.ofRole[r][0]].class, -1)
			}
			if !s.valid() {
				s.undo(mark)
			}
		}
	}
	s.journal = s.journal[:0]
	return &Replacer{newPlacer(s)}
}

// Replaces reports whether it found a valid, complete plan after a change that only loses nodes and
// holders. It keeps the plan that it had.
//
// The rules go on counting a lost holder in its domain. That only makes them stricter, except
// for blocks, which it could make whole.
func (p *Replacer) Replaces(change Change) bool {
	if slices.ContainsFunc(change.Holders, func(h Holder) bool { return h.By > 0 || p.hasBlocks(h.Role) }) {
		return false
	}
	var evicted []allocation
	for _, h := range change.Holders {
		p.changeRole(h.Role, func(r *Role) { r.Held += h.By })
		evicted = append(evicted, allocation{role: h.Role, class: None})
	}
	for _, lost := range change.Lost {
		evicted = p.evict(lost, evicted)
		p.use(lost.Class, lost.Seats)
	}
	replaced := !slices.ContainsFunc(evicted, func(a allocation) bool { return !p.refill(a.role, a.class) }) && p.valid()
	p.undo(0)
	for _, lost := range change.Lost {
		p.use(lost.Class, -lost.Seats)
	}
	for _, h := range change.Holders {
		p.changeRole(h.Role, func(r *Role) { r.Held -= h.By })
	}
	return replaced
}

func (p *Replacer) hasBlocks(role int32) bool {
	return slices.ContainsFunc(p.ties[role], func(t tie) bool { return t.multiple > 0 })
}

// evict takes nodes from roles until so many of a class are idle, and appends what it took to a list.
func (p *Replacer) evict(lost Allocation, evicted []allocation) []allocation {
	for p.idle(lost.Class) < lost.Seats {
		l := p.allocations[p.ofClass[lost.Class][0]]
		p.shift(l.role, l.class, -min(l.seats, lost.Seats-p.idle(lost.Class)))
		evicted = append(evicted, l)
	}
	return evicted
}

// refill looks among a few classes first, and moves the whole role last.
func (p *Replacer) refill(role, lostClass int32) bool {
	lacking := func() int32 { return p.Roles[role].needs() - p.added[role] }
	if lacking() <= 0 {
		return true
	}
	p.place(request{role, lacking(), p.nearby(role, lostClass), None, false}, p.ties[role])
	p.anywhere(role, lacking(), false)
	if lacking() > 0 && len(p.ties[role]) > 0 {
		movers := []int32{role}
		if t := p.ties[role][0]; t.indivisible {
			movers = t.Roles
		}
		for _, r := range movers {
			p.clear(r)
		}
		for _, r := range movers {
			p.anywhere(r, p.Roles[r].needs(), false)
		}
		return all(movers, func(r int32) bool { return p.added[r] >= p.Roles[r].needs() })
	}
	return lacking() <= 0
}

// nearby returns the classes of the domain that a role is tied to, or else some that have an idle node.
func (p *Replacer) nearby(role, class int32) []int32 {
	const few = 128 // enough to hold a place for most roles
	if ties := p.ties[role]; len(ties) > 0 && class != None && ties[0].domainOf[class] != None {
		return p.inDomain[ties[0].Key][ties[0].domainOf[class]]
	}
	return slices.Clone(p.vacant.items[:min(few, len(p.vacant.items))])
}

// Room returns how many more seats a role can have on idle nodes, as far as placing them greedily
// shows. It counts whole blocks of some size, and keeps the plan that it had.
func (p *Replacer) Room(role, block int32) (seats int32) {
	r := p.Roles[role]
	p.changeRole(role, func(raised *Role) { raised.Max = unlimited })
	p.journal = p.journal[:0]
	surplus, before := r.Held+p.added[role]-r.Count, p.added[role]
	p.anywhere(role, (p.nodes()+block-1)/block*block, false)
	if p.valid() {
		seats = p.added[role] - before
	}
	p.undo(0)
	p.changeRole(role, func(raised *Role) { *raised = r })
	return (surplus + seats) / block * block
}
