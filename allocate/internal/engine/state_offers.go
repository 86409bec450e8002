package engine

// An offerTable has a role's offers by class, for a search to look them up in each move.
type offerTable struct {
	has   bitset  // nil if the offers are few
	costs []int64 // nil too if it has favours
}

func (s *state) indexOffers() {
	tables := map[*Offers]offerTable{}
	s.offersOf = make([]offerTable, len(s.Roles))
	for r, role := range s.Roles {
		offers := role.Offers.shared()
		if _, known := tables[offers]; !known {
			tables[offers] = offers.table(len(s.Size))
		}
		if s.offersOf[r] = tables[offers]; role.Offers != offers {
			s.offersOf[r].costs = nil
		}
	}
}

// table is for offers without favours, to so many classes.
func (o *Offers) table(classes int) offerTable {
	const sparsest = 16 // a table may be so many times longer than the offers
	if sparsest*o.Len() < classes {
		return offerTable{}
	}
	t, isOwn := offerTable{has: newBitset(classes), costs: o.own}, true
	for e, class := range o.Classes() {
		t.has.add(class)
		isOwn = isOwn && (o.own == nil || o.costAt(e) == o.own[class])
	}
	if !isOwn { // most roles can share the classes' own costs, which then stay in the cache
		t.costs = make([]int64, classes)
		for e, class := range o.Classes() {
			t.costs[class] = o.costAt(e)
		}
	}
	return t
}

// offered returns the class that offers are made to: for a shared node, its kind.
func (s *state) offered(class int32) int32 {
	if s.rooms != nil {
		return s.rooms.hosts[class].Kind
	}
	return class
}

func (s *state) canTake(role, class int32) bool {
	if has := s.offersOf[role].has; has != nil {
		return has.has(s.offered(class)) == 1
	}
	return s.Roles[role].Offers.Has(s.offered(class))
}

// cost is for a class that the role can take.
func (s *state) cost(role, class int32) int64 {
	if costs := s.offersOf[role].costs; costs != nil {
		return costs[s.offered(class)]
	}
	return s.Roles[role].Offers.costOf(s.offered(class))
}
