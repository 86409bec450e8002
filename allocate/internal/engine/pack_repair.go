package engine

import (
	"cmp"
	"slices"
)

// A repairer relieves overfull nodes by guided local search. It moves and swaps one or two seats at a time, to
// lower the weighted overflow. Where no such move helps, the weight of that node's overflow grows, until
// passing it on to another node is the better choice. The rules hold throughout.
type repairer struct {
	// usable are the nodes that may get seats.
	usable []int32
	// weights has one for each node and resource, less one. heavy lists the nodes where some is not zero.
	weights []float64
	heavy   set
	here    side
	there   side
}

// A side is one node of a trade.
type side struct {
	class          int32
	excess, weight []float64 // in each resource
	penalty        float64
	bundles        []bundle
	uses           []float64 // of each bundle in turn
}

// A bundle is up to two seats. It has None for the rest.
type bundle struct {
	roles [2]int32
	// harm is for the running seats that would no longer stay.
	harm float64
}

// The constants were chosen on generated problems, with other seeds than the benchmarks use.
const (
	// looksPerTrade is the work after which a node takes the best trade that it has found. Without any, it
	// goes on for so many times as long.
	looksPerTrade, patience = 2000, 8
	// mostForPairs is the seats of different sizes on a node, beyond which pairs of them are too many to try.
	mostForPairs = 6
	// A stuck node's weights grow by this much, and all weights shrink by a share every so many times.
	weightGrowth          = 0.5
	weightDecay, decayGap = 0.9, 100
	// moveHarm is what moving a running seat counts as, in nodes' worth of overflow.
	moveHarm = 0.02
)

// useAllBut lets a repair use the nodes that have a seat, and the listed ones that have no price.
func (k *packer) useAllBut(price func(*Host) int64) {
	m, r := &k.repairer, k.rooms
	m.usable = m.usable[:0]
	for class := range r.reached {
		if k.used[class] > 0 || !r.isSlot(class) && price(r.hosts[class]) == 0 {
			m.usable = append(m.usable, class)
		}
	}
	k.meter.Spend(int(r.reached) / 4)
}

// push gives a role one seat, on a usable node that it overfills little. It reports false if the rules allow none.
func (k *packer) push(role int32) bool {
	const nodesTried = 300
	usable, r := k.repairer.usable, k.rooms
	best, least, offset, i := int32(None), 0.0, k.below(max(1, len(usable))), 0
	for ; i < len(usable) && (best == None || i < nodesTried); i++ {
		class, added := usable[(offset+i)%len(usable)], 0.0
		for d, left := range r.leftOn(class) {
			const snugness = 1e-6 // of those that have room, the one that has least
			added += float64(max(0, r.Uses[role][d]-max(0, left)))/k.scale[d] + float64(snugness*float64(max(0, left-r.Uses[role][d]))/k.scale[d])
		}
		if (best == None || added < least) && fitting(r.Uses[role], r.hosts[class].Room, 1) > 0 && k.allowed(role, class) > 0 && k.keepsRigid(role, class) {
			best, least = class, added
		}
	}
	if k.meter.Spend(i); best != None {
		k.shift(role, best, 1)
	}
	return best != None
}

// keepsRigid reports whether a seat there would leave a block or a skew no more broken than it is.
func (k *packer) keepsRigid(role, class int32) bool {
	if !k.isRigid(role) || k.breach == 0 && k.Tiers[k.tiers[role][Needed]].Atomic {
		return true
	}
	mark, before := len(k.journal), k.breach
	k.shift(role, class, 1)
	after := k.breach
	k.undo(mark)
	return after <= before || before == 0 && slices.ContainsFunc(k.ties[role], func(t tie) bool { return t.multiple > 0 })
}

// repair reports whether no node is overfull, by the time that the meter shows so much.
func (k *packer) repair(until int64) bool {
	m, r := &k.repairer, k.rooms
	if m.weights == nil {
		m.weights, m.heavy = make([]float64, len(r.left)), newSet(len(r.hosts))
	}
	k.decay(0)
	const longestJournal = 1 << 14
	mark, fold := len(k.journal), len(k.journal)+longestJournal
	for stuck := 0; len(r.overfull.items) > 0 && k.mayGoOn(until) && k.breach == 0; {
		if len(k.journal) > fold {
			k.foldJournal(mark)
			fold = 2*len(k.journal) + longestJournal
		}
		class := k.pick(r.overfull.items)
		if k.trade(class) {
			continue
		}
		if len(m.here.bundles) == 1 || len(m.usable) < 2 {
			return false // nothing on it may move
		}
		for d, left := range r.leftOn(class) {
			m.weights[int(class)*r.resources+d] += float64(weightGrowth * float64(oneIf(left < 0)))
		}
		m.heavy.put(class, true)
		if stuck++; stuck%decayGap == 0 {
			k.decay(weightDecay)
		}
	}
	return len(r.overfull.items) == 0
}

func (k *packer) decay(share float64) {
	const negligible = 0.01
	m, resources := &k.repairer, k.rooms.resources
	for _, class := range slices.Backward(m.heavy.items) {
		weights := m.weights[int(class)*resources:][:resources]
		for d := range weights {
			weights[d] *= share
		}
		if slices.Max(weights) < negligible {
			clear(weights)
			m.heavy.put(class, false)
		}
	}
	k.meter.Spend(len(m.heavy.items))
}

// foldJournal replaces the shifts since some length, none of which may be a sale, by their sums.
func (k *packer) foldJournal(mark int) {
	shifts := k.journal[mark:]
	slices.SortFunc(shifts, func(a, b shift) int { return cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(a.class, b.class)) })
	k.meter.Spend(4 * len(shifts))
	k.journal = k.journal[:mark]
	for _, s := range shifts {
		if last := len(k.journal) - 1; last >= mark && k.journal[last].role == s.role && k.journal[last].class == s.class {
			k.journal[last].by += s.by
		} else {
			k.journal = append(k.journal, s)
		}
	}
	k.journal = k.journal[:mark+len(slices.DeleteFunc(k.journal[mark:], func(s shift) bool { return s.by == 0 }))]
}

// survey lists what may leave a node: nothing, one seat of each shape, and pairs of those.
func (k *packer) survey(s *side, class int32) {
	r := k.rooms
	s.class, s.penalty, s.excess, s.weight = class, 0, s.excess[:0], s.weight[:0]
	for d, left := range r.leftOn(class) {
		s.excess, s.weight = append(s.excess, float64(-left)), append(s.weight, (1+k.repairer.weights[int(class)*r.resources+d])/k.scale[d])
		s.penalty += float64(s.weight[d] * max(0, s.excess[d]))
	}
	s.bundles, s.uses = append(s.bundles[:0], bundle{roles: [2]int32{None, None}}), append(s.uses[:0], make([]float64, r.resources)...)
	here, runs := k.ofClass[class], len(r.hosts[class].Homes) > 0
	offset, mayMove := k.below(max(1, len(here))), runs && k.mayMoveRunning()
	for i := range here {
		a, harm := k.allocations[here[(i+offset)%len(here)]], 0.0
		if runs && k.staying(a) == a.seats {
			if harm = moveHarm; k.locked[a.role] || !mayMove {
				continue
			}
		}
		like := None
		for j := 1; j < len(s.bundles) && len(k.examples) < len(k.Roles)/2; j++ {
			if k.shape[s.bundles[j].roles[0]] == k.shape[a.role] {
				like = j
			}
		}
		if one := (bundle{[2]int32{a.role, None}, harm}); like == None {
			s.bundles = append(s.bundles, one)
			for _, use := range r.Uses[a.role] {
				s.uses = append(s.uses, float64(use))
			}
		} else if harm < s.bundles[like].harm {
			s.bundles[like] = one
		}
	}
	singles, n := len(s.bundles), r.resources
	for i := 1; i < singles && singles <= mostForPairs+1; i++ {
		for j := i; j < singles; j++ {
			if first, second := s.bundles[i], s.bundles[j]; j > i || len(here) < int(k.used[class]) && k.count(first.roles[0], class) > 1 {
				s.bundles = append(s.bundles, bundle{[2]int32{first.roles[0], second.roles[0]}, first.harm + second.harm})
				for d := range n {
					s.uses = append(s.uses, s.uses[i*n+d]+s.uses[j*n+d])
				}
			}
		}
	}
	k.meter.Spend(4 + len(here) + len(s.uses)/8)
}

// mayMoveRunning reports whether a limit on moves allows one more.
func (k *packer) mayMoveRunning() bool { return k.moves == nil || k.moves.lacking < 0 }

// trade makes the best that it finds between an overfull node and some others, and reports whether there was one.
func (k *packer) trade(class int32) bool {
	m, n := &k.repairer, k.rooms.resources
	here, there := &m.here, &m.there
	k.survey(here, class)
	type deal struct {
		with        int32
		going, back bundle
	}
	best, gain, looks := deal{with: None}, 1e-12, 0
	offset := k.below(max(1, len(m.usable)))
	for u := 0; u < len(m.usable) && looks < looksPerTrade*(1+(patience-1)*int(oneIf(best.with == None))); u++ {
		other := m.usable[(offset+u)%len(m.usable)]
		if other == class {
			continue
		}
		k.survey(there, other)
		for i := 1; i < len(here.bundles); i++ {
			going := here.uses[i*n:][:n]
			before := here.penalty + there.penalty - here.bundles[i].harm
			for j := range there.bundles {
				back, change := there.uses[j*n:][:n], before-there.bundles[j].harm
				for d, use := range going {
					moved := use - back[d]
					if over := here.excess[d] - moved; over > 0 {
						change -= float64(here.weight[d] * over)
					}
					if over := there.excess[d] + moved; over > 0 {
						change -= float64(there.weight[d] * over)
					}
					if change <= gain {
						break
					}
				}
				if change > gain && k.mayTrade(class, other, here.bundles[i], there.bundles[j]) {
					best, gain = deal{other, here.bundles[i], there.bundles[j]}, change
				}
			}
		}
		looks += 8 + len(here.bundles)*len(there.bundles)
	}
	k.meter.Spend(looks / 3)
	return best.with != None && k.swap(class, best.with, best.going, best.back)
}

// mayTrade looks only at the rules that are quick to ask, unless those cannot tell.
func (k *packer) mayTrade(one, other int32, going, back bundle) bool {
	isSure := true
	for side, b := range [...]bundle{going, back} {
		to := [...]int32{other, one}[side]
		for _, r := range b.roles {
			if r == None {
				continue
			}
			if !k.canTake(r, to) {
				return false
			}
			isSure = isSure && len(k.ties[r]) == 0 && k.allowed(r, to) > oneIf(b.roles[0] == b.roles[1])
		}
	}
	if isSure {
		return true
	}
	mark := len(k.journal)
	defer k.undo(mark)
	return k.swap(one, other, going, back)
}

// swap takes itself back if it breaks a rule.
func (k *packer) swap(one, other int32, going, back bundle) bool {
	mark, ok := len(k.journal), true
	each := func(b bundle, class, by int32) {
		for _, r := range b.roles {
			if r != None && ok {
				if ok = by < 0 || k.allowed(r, class) > 0; ok {
					k.shift(r, class, by)
				}
			}
		}
	}
	each(going, one, -1)
	each(back, other, -1)
	each(going, other, 1)
	each(back, one, 1)
	if !ok || k.breach > 0 || k.shortfall > 0 {
		k.undo(mark)
		return false
	}
	return true
}
