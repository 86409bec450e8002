package engine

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

// mostDense is the domains for which a list of all is no larger than a sparse tally.
const mostDense = 64

// tally is sparse where each node is a class, since a key may then have a domain for each node.
func (s *state) tally(scope *Scope) tally {
	key := s.Keys[scope.Key]
	if s.rooms != nil && key.Domains > mostDense {
		return s.confinedTally(scope)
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

// confinedTally is for a scope that is to be in few domains. With a list of all domains for each of
// thousands of gangs, each move would wait for memory.
func (s *state) confinedTally(scope *Scope) tally {
	return tally{domainOf: s.Keys[scope.Key].Domain, sparse: &sparseTally{held: scope.Held}}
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
	var vacant *domainCount
	for i := range t.few {
		if c := &t.few[i]; c.seats == 0 {
			vacant = c
		} else if c.domain == domain {
			c.seats += by
			return held, c.seats - by, c.seats
		}
	}
	if len(t.added) > 0 {
		before = t.added[domain]
	}
	switch {
	case before == 0 && vacant != nil:
		*vacant = domainCount{domain, by}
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
	for _, c := range &t.few {
		added += c.seats * oneIf(c.domain == domain)
	}
	if len(t.added) > 0 {
		added += t.added[domain]
	}
	return held, added
}

func (t *tally) newSeatsIn(domain int32) int32 {
	_, added := t.in(domain)
	return added
}

func (t *tally) members(class int32) int32 {
	domain := t.domainOf[class]
	if domain == None {
		return 0
	}
	held, added := t.in(domain)
	return held + added
}
