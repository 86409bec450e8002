package engine

import "slices"

// A tally counts a scope's members in each domain, for a gauge.
type tally struct {
	domainOf    []int32
	held, added []int32
	// sparse takes the place of those two where the scope is in few of the domains.
	sparse *sparseTally
}

// A sparseTally counts the new seats of its first few domains in a list, which is quicker than the map.
type sparseTally struct {
	few         [4]domainCount
	held, added map[int32]int32
}

type domainCount struct{ domain, seats int32 }

const (
	// mostDense is the domains for which a list of all is no larger than a sparse tally.
	mostDense = 64
	// mostCached is the counts, in such a list for each role, that stay in the cache and so are quicker.
	mostCached = 1 << 17
)

// tally is sparse where each node is a class, since a key may then have a domain for each node.
func (s *state) tally(scope *Scope) tally { return s.newTally(scope, s.rooms != nil) }

// confinedTally is for a scope that is to be in few domains. With a list of all domains for each of
// thousands of gangs, each move would wait for memory.
func (s *state) confinedTally(scope *Scope) tally { return s.newTally(scope, true) }

func (s *state) newTally(scope *Scope, inFewDomains bool) tally {
	key := s.Keys[scope.Key]
	if inFewDomains && key.Domains > max(mostDense, mostCached/len(s.Roles)) {
		return tally{domainOf: key.Domain, sparse: &sparseTally{held: scope.Held}}
	}
	t := tally{domainOf: key.Domain, held: s.zeros[:key.Domains], added: make([]int32, key.Domains)}
	if len(scope.Held) > 0 {
		t.held = make([]int32, key.Domains)
		for domain, holders := range scope.Held {
			t.held[domain] = holders
		}
	}
	return t
}

// add returns the holders in a class's domain, and its new seats before and after. All
// are zero if the class has no domain.
func (t *tally) add(class, by int32) (held, before, after int32) {
	domain := t.domainOf[class]
	if domain == None {
		return 0, 0, 0
	}
	if t.sparse != nil {
		return t.sparse.add(domain, by)
	}
	t.added[domain] += by
	return t.held[domain], t.added[domain] - by, t.added[domain]
}

func (t *sparseTally) add(domain, by int32) (held, before, after int32) {
	if len(t.held) > 0 {
		held = t.held[domain]
	}
	if c := t.listed(domain); c != nil {
		c.seats += by
		return held, c.seats - by, c.seats
	}
	vacant := slices.IndexFunc(t.few[:], func(c domainCount) bool { return c.seats == 0 })
	if len(t.added) > 0 {
		before = t.added[domain]
	}
	switch {
	case before == 0 && vacant >= 0:
		t.few[vacant] = domainCount{domain, by}
	case before+by == 0:
		delete(t.added, domain)
	case t.added == nil:
		t.added = map[int32]int32{domain: by}
	default:
		t.added[domain] = before + by
	}
	return held, before, before + by
}

// in returns the holders and the new seats of a domain.
func (t *tally) in(domain int32) (held, added int32) {
	if t.sparse != nil {
		return t.sparse.in(domain)
	}
	return t.held[domain], t.added[domain]
}

func (t *sparseTally) in(domain int32) (held, added int32) {
	if len(t.held) > 0 {
		held = t.held[domain]
	}
	if c := t.listed(domain); c != nil {
		return held, c.seats
	}
	if len(t.added) > 0 {
		added = t.added[domain]
	}
	return held, added
}

// listed returns a domain's count, if the list has it. The map then does not.
func (t *sparseTally) listed(domain int32) *domainCount {
	for i := range t.few {
		if t.few[i].domain == domain {
			return &t.few[i]
		}
	}
	return nil
}

func (t *tally) newSeatsIn(domain int32) int32 {
	_, added := t.in(domain)
	return added
}

func (t *tally) membersIn(domain int32) int32 {
	held, added := t.in(domain)
	return held + added
}

func (t *tally) members(class int32) int32 {
	domain := t.domainOf[class]
	if domain == None {
		return 0
	}
	return t.membersIn(domain)
}
