package engine

import (
	"cmp"
	"math"
	"slices"
)

// The shortages of a plan on shared nodes.

// explain prefers shortages that hold wherever the running seats are.
func (k *packer) explain(p *Problem, steps int64) (s Shortages) {
	k.until = k.meter.Steps() + steps/explainShare
	protected := make([]bool, len(k.Roles))
	for tier := range k.Served {
		for _, r := range k.guarded(tier) {
			protected[r] = true
		}
	}
	anywhere, staying := k.residue(make([]bool, len(k.Roles))), k.residue(protected)
	hasStaying := sumOf(staying.fixed) > 0
	if s.Cores = anywhere.cores(p, !hasStaying); !hasStaying {
		return s
	}
	// Those that hold anywhere must not hide that the seats which stay take more.
	held := staying.cores(p, true)
	if len(held) == 0 || len(s.Cores) > 0 && p.lackOf(held) <= p.lackOf(s.Cores) {
		return s
	}
	s.Cores, s.Staying, s.GainsByRepack = held, make(Plan, len(k.Roles)), make([]bool, len(k.Roles))
	for _, a := range k.allocations {
		if protected[a.role] && k.staying(a) > 0 {
			s.Staying[a.role] = append(s.Staying[a.role], Allocation{a.class, k.staying(a)})
		}
	}
	repacked := newPacker(k.meter, p.Repacked().SeatsOnly())
	repacked.run(k.packing(), steps/repackShare)
	before, after := k.plan(), repacked.plan()
	for r := int32(0); int(r) < len(k.Roles) && slices.Compare(p.seatsFilled(after), p.seatsFilled(before)) > 0; r++ {
		s.GainsByRepack[r] = p.Missing(after, r) < p.Missing(before, r)
	}
	return s
}

func (p *Problem) lackOf(cores []Core) (seats int64) {
	for _, core := range cores {
		seats += p.sum(core.Roles, (*Role).needs) - core.Have
	}
	return seats
}

// cores tries each role by itself, then each resource, then the limits of groups. Failing those it takes
// what the search has proved, if it may.
func (d *residue) cores(p *Problem, asSearched bool) (cores []Core) {
	open := those(d.countingRoles(), func(r int32) bool { return d.Roles[r].needs() > d.fixed[r] })
	isShort := func(r int32) bool { return d.added[r] < d.Roles[r].needs() }
	settled := make([]bool, len(d.Roles))
	add := func(core *Core) {
		if core != nil {
			slices.Sort(core.Roles)
			for _, r := range core.Roles {
				settled[r] = true
			}
			cores = append(cores, *core)
		}
	}
	isOpen := func() bool {
		open = those(open, func(r int32) bool { return !settled[r] })
		return slices.ContainsFunc(open, isShort) && d.meter.Err() == nil
	}
	for _, r := range open {
		if isShort(r) && d.mayGoOn(d.until+grace) {
			add(d.coreOfOne(r))
		}
	}
	for _, v := range d.volumes() {
		if isOpen() {
			add(d.coreOfVolume(v, open))
		}
	}
	for _, rule := range d.Rules {
		if scope := rule.scope(); scope != nil && len(scope.Roles) > 1 && slices.ContainsFunc(scope.Roles, isShort) {
			add(d.coreOfGroup(rule, those(scope.Roles, func(r int32) bool { return !settled[r] && d.Roles[r].needs() > 0 })))
		}
	}
	if len(cores) == 0 && isOpen() {
		add(d.coreOfSearch(p, open, asSearched))
	}
	return cores
}

func (d *residue) coreOfOne(role int32) *Core {
	most, rule := d.alone(role, false)
	if most >= d.Roles[role].needs() {
		return nil
	}
	core := &Core{Roles: []int32{role}, Have: int64(most), Resource: None}
	if rule != nil {
		core.Scopes = []*Scope{rule.scope()}
		return core
	}
	// The resource that by itself allows fewest.
	fewest := int64(d.Roles[role].needs())
	for i, use := range d.rooms.Uses[role] {
		seats, anyNode := int64(d.fixed[role]), false
		for h := 0; h < d.hostCount() && use > 0; h++ {
			if host, room, copies := d.hostAt(h); d.rooms.Tolerated[role].Has(host.Kind) {
				seats, anyNode = plus(seats, times(room[i]/use, copies)), true
			}
		}
		if anyNode && seats < fewest {
			core.Resource, fewest = i, seats
		}
	}
	return core
}

// coreOfVolume takes the roles that need most, until they need too much.
func (d *residue) coreOfVolume(v valuation, open []int32) *Core {
	capacity := d.capacity(v, None)
	need := func(r int32) int64 { return times(v.seat(r), int64(d.Roles[r].needs()-d.fixed[r])) }
	core, needed := &Core{Resource: v.resource}, int64(0)
	var batches []batch
	for _, r := range slices.SortedStableFunc(slices.Values(open), func(a, b int32) int { return cmp.Compare(need(b), need(a)) }) {
		core.Roles, core.Have, needed = append(core.Roles, r), core.Have+int64(d.fixed[r]), plus(needed, need(r))
		if batches = append(batches, batch{v.seat(r), int64(d.Roles[r].needs() - d.fixed[r])}); needed > capacity {
			seats, _ := cheapestSeats(batches, math.MaxInt64, capacity)
			core.Have += seats
			return core
		}
	}
	return nil
}

// coreOfGroup counts the seats that a group's limit allows, or the domains that roles which are apart need.
func (d *residue) coreOfGroup(rule Rule, roles []int32) *Core {
	scope := rule.scope()
	if len(d.rooms.Catalog) > 0 || len(roles) == 0 {
		return nil
	}
	domains := d.domainsOf(scope)
	core := &Core{Scopes: []*Scope{scope}, Resource: None, Count: &Count{Key: scope.Key, Domains: int(domains.count), Have: int64(domains.count)}}
	switch rule := rule.(type) {
	case *Spread:
		core.Count.Have *= int64(rule.Max)
		for domain, held := range scope.Held {
			core.Count.Have -= int64(min(held, rule.Max) * oneIf(domains.has[domain]))
		}
		for _, r := range slices.SortedStableFunc(slices.Values(roles), func(a, b int32) int { return cmp.Compare(d.Roles[b].needs(), d.Roles[a].needs()) }) {
			if core.Roles, core.Count.Need = append(core.Roles, r), core.Count.Need+int64(d.Roles[r].needs()); core.Count.Need > core.Count.Have {
				core.Have = core.Count.Have
				return core
			}
		}
	case *Apart:
		for domain := range scope.Held {
			core.Count.Have -= int64(oneIf(domains.has[domain]))
		}
		if homeless := those(roles, func(r int32) bool { return d.Roles[r].Held == 0 }); int64(len(homeless)) > core.Count.Have {
			core.Roles, core.Count.Unit, core.Count.Need = homeless[:core.Count.Have+1], DomainUnit, core.Count.Have+1
			smallest := slices.MinFunc(core.Roles, func(a, b int32) int { return cmp.Compare(d.Roles[a].needs(), d.Roles[b].needs()) })
			core.Have = d.sum(core.Roles, (*Role).needs) - int64(d.Roles[smallest].needs())
			return core
		}
	}
	return nil
}

// coreOfSearch drops each role and rule that enumeration shows to play no part.
func (d *residue) coreOfSearch(p *Problem, roles []int32, asSearched bool) *Core {
	rules := p.Rules
	have, isShort := d.mostOf(p, roles, rules)
	if !isShort {
		last := d.firstShortTier()
		if !asSearched || last == None {
			return nil
		}
		roles = those(roles, func(r int32) bool { return d.owed(r, last) > 0 })
		have = d.sum(roles, (*Role).needs) - 1
	}
	for i := len(roles) - 1; i >= 0 && isShort; i-- {
		fewer := slices.Delete(slices.Clone(roles), i, i+1)
		if most, still := d.mostOf(p, fewer, rules); still {
			roles, have = fewer, most
		}
	}
	isOwn := make([]bool, len(d.Roles))
	for _, r := range roles {
		isOwn[r] = true
	}
	for i := len(rules) - 1; i >= 0 && isShort; i-- {
		fewer := slices.Delete(slices.Clone(rules), i, i+1)
		if most, still := d.mostOf(p, roles, fewer); still {
			rules, have = fewer, most
		}
	}
	core := &Core{Roles: roles, Have: have, Resource: None}
	for _, rule := range rules {
		if scope := rule.scope(); scope == nil || isShort || slices.ContainsFunc(scope.Roles, func(r int32) bool { return isOwn[r] }) {
			core.Scopes = append(core.Scopes, scope)
		}
	}
	return core
}

// firstShortTier returns the first of seats that is not full, if it and all before it are proved, or None.
func (k *packer) firstShortTier() int {
	for e := 0; e < k.neededTiers() && k.isClosed(e); e++ {
		if k.Tiers[e].Kind != Stay && k.at(e) < k.full[e] {
			return e
		}
	}
	return None
}

// mostOf returns the most of their seats that some roles can have under some rules. It reports whether
// it has proved that to be too few.
func (d *residue) mostOf(p *Problem, roles []int32, rules []Rule) (most int64, isShort bool) {
	const mostHosts = 1000 // beyond which building each trial takes longer than it
	if len(roles) == 0 || len(roles) > mostEnumerated || len(d.rooms.Hosts) > mostHosts || len(d.Roles) > mostHosts || !d.mayGoOn(d.until+grace) {
		return 0, false
	}
	some := *p
	some.Rules = rules
	trial := newPacker(d.meter, some.Pooled(roles))
	trial.loadPacking(d.packing())
	// The other roles can help only under a rule that more seats can mend.
	if !trial.isForced() && len(everything[*Skew](&some)) == 0 {
		trial.Roles = slices.Clone(trial.Roles)
		for r := range int32(len(trial.Roles)) {
			if !slices.Contains(roles, r) && d.fixed[r] == 0 {
				trial.clear(r)
				trial.changeRole(r, func(role *Role) { role.unreachable += role.most() })
			}
		}
	}
	finished := trial.enumerateAround(d.isFixed, d.meter.Steps()+max(grace, (d.until-d.meter.Steps())/4))
	return trial.at(0), finished && trial.at(0) < trial.full[0]
}
