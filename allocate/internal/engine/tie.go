package engine

import "cmp"

// A tie is how a rule or a term binds a role's seats to domains. It lets the greedy placer and
// the local search move them in lots that make sense. A gauge adds its own to the state.
type tie struct {
	*Scope
	*tally
	moves tieMoves
	// indivisible says that all seats of the scope lie in one domain, and move as one.
	indivisible bool
	// multiple, if set, divides the number of members in each domain.
	multiple int32
	// optional says that it is only a wish, so a seat may leave its domain alone.
	optional bool
	// levels says that the domains are to have about as many members each. Such a tie has no
	// moves, and is only for shared nodes, where no flow sees to that.
	levels bool
}

// tieMoves are the moves that go with a tie. Each rule that has any keeps them in its own file.
type tieMoves interface {
	// place finds seats in the sites of the first tie, and returns how many it found.
	place(p *placer, r request, ties []tie, sites []site) int32
	// lift takes an allocation out of its domain, with all that must go too. It takes about as many
	// seats as are wanted, or if that is 0 as many as it likes.
	lift(a *annealer, t *tie, from allocation, wanted int32) lot
	// grow turns a lot of seats that a role is to gain near a class into one that the tie allows.
	grow(t *tie, l lot, class int32) lot
}

// byDomain are the moves of a tie that only wants a role in few domains. Others embed it.
type byDomain struct{}

// place tries the domains that the role is in, and then the tightest that has enough.
func (byDomain) place(p *placer, r request, ties []tie, sites []site) int32 {
	return p.placeParts(r, ties, sites, func(s *site, wanted int32) int64 {
		return s.fit(wanted) + rankPresent*int64(oneIf(s.idle > 0 && ties[0].members(s.example) > 0))
	})
}

func (byDomain) lift(a *annealer, t *tie, from allocation, _ int32) lot {
	return lot{role: from.role, seats: a.clearDomain(from, t, unlimited), key: t.Key}
}

func (byDomain) grow(_ *tie, l lot, _ int32) lot { return l }

// roundDown returns the most seats, up to some number, that can join a class's domain.
func (t *tie) roundDown(class, seats int32) int32 {
	if t.multiple == 0 {
		return seats
	}
	return max(0, seats-(t.members(class)+seats)%t.multiple)
}

// outermostFirst is the order in which a role's domains are chosen. One domain for a whole
// group comes first, then the narrowest for the whole role, and then the rest from wide to narrow.
// Of those on one key, wishes come after rules, and blocks last.
func (s *state) outermostFirst(a, b tie) int {
	wider := cmp.Compare(s.Keys[a.Key].Domains, s.Keys[b.Key].Domains)
	if a.indivisible && b.indivisible {
		return cmp.Or(cmp.Compare(len(b.Roles), len(a.Roles)), -wider)
	}
	lateness := func(t tie) int32 { return oneIf(t.optional) + 2*oneIf(t.multiple > 0) }
	return cmp.Or(cmp.Compare(oneIf(b.indivisible), oneIf(a.indivisible)), wider, cmp.Compare(lateness(a), lateness(b)))
}
