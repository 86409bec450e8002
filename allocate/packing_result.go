package allocate

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/amount"
	"github.com/muster/muster/internal/prose"
)

// A packedPlan puts the engine's packing into names.
type packedPlan struct {
	*compiled
	out Result
	// planned has the seats of each node that are not held, in order of role. The bought nodes come last.
	planned [][]Seats
	causes  causeFinder
	empties bool // it lists the nodes that it empties
}

func (c *compiled) packedResult(s engine.PackedSolution) (Result, error) {
	p := &packedPlan{compiled: c, empties: c.Consolidate || c.SharesNodes(), out: Result{Complete: true, CheckOnly: c.CheckOnly, Spend: c.packed.heldSpend, Edition: edition}}
	for _, core := range s.Cores {
		p.out.Shortages = append(p.out.Shortages, c.packedShortage(core, s.Shortages))
	}
	slices.SortFunc(p.out.Shortages, func(a, b Shortage) int { return cmp.Compare(a.Roles[0], b.Roles[0]) })
	p.out.Undecided = c.packedUndecided(s)
	p.place(s)
	surplus, err := p.assign()
	if err != nil {
		return Result{}, err
	}
	p.causes.addTo(p.out.Changes)
	p.out.Changes = c.withGone(p.out.Changes)
	var report source.Report
	c.Nodes = c.Nodes[:c.listed()]
	c.warnOfHolders(surplus, &report)
	c.warnOfOverfull(&report)
	c.warnOfDisplaced(p.out.Changes, &report)
	c.warnOfSlips(&report)
	p.out.Warnings = report.Warnings()
	return p.out, nil
}

// place adds the bought nodes to the model, and gives each node its seats.
func (p *packedPlan) place(s engine.PackedSolution) {
	listed := len(p.packed.hosts)
	nodeOf, isUsed := slices.Clone(p.packed.hosts), make([]bool, listed+len(s.Entries))
	for _, a := range slices.Concat(s.Plan...) {
		isUsed[a.Class] = true
	}
	hosts, bought := make([]*engine.Host, len(isUsed)), make([][]string, len(p.Catalog))
	for class := range hosts {
		if class < listed {
			hosts[class] = &p.Sharing.Hosts[class]
		} else if nodeOf = append(nodeOf, int32(len(p.Nodes))); isUsed[class] {
			e := s.Entries[class-listed]
			_, first, _ := entryOf(p.Nodes[p.packed.entries[e]].Name)
			node := p.Catalog[e].Node(first + len(bought[e]))
			p.Nodes, p.holds, p.seats = append(p.Nodes, node), append(p.holds, free), append(p.seats, nodeSeats{})
			hosts[class], bought[e] = &p.Sharing.Catalog[e], append(bought[e], node.Name)
		}
		if isUsed[class] {
			p.out.Cost, p.out.Spend = p.out.Cost+hosts[class].Cost, p.out.Spend+hosts[class].Price
		}
	}
	for e, nodes := range bought {
		if nodes != nil {
			p.out.Bought = append(p.out.Bought, Purchase{p.Catalog[e].Name, nodes})
		}
	}
	p.planned = make([][]Seats, len(p.Nodes))
	p.causes = p.newCauseFinder(slices.Repeat([]int32{free}, len(p.Nodes)))
	p.causes.isOverfull = func(i int32) bool { return p.overfilled(i, p.seats[i].running) != "" }
	for class, host := range p.Sharing.Hosts {
		for _, home := range host.Homes {
			p.causes.running[home.Role] = appendCopies(p.causes.running[home.Role], nodeOf[class], int(home.Seats))
		}
	}
	for _, r := range p.rolesByName() {
		for _, a := range s.Plan[r.index] {
			i, seats := nodeOf[a.Class], int(a.Seats)
			stay := min(seats, seatsOf(p.seats[i].running, r.Name))
			p.planned[i] = append(p.planned[i], Seats{r.Name, seats})
			p.out.Cost += p.offers(r.index).Total([]engine.Allocation{{Class: hosts[a.Class].Kind, Seats: a.Seats}})
			p.causes.planned[r.index], p.causes.staying[r.index] = appendCopies(p.causes.planned[r.index], i, seats), appendCopies(p.causes.staying[r.index], i, stay)
			if first := &p.causes.roleOf[i]; stay < seats && (*first == free || r.index < *first) {
				*first = r.index
			}
		}
	}
}

func appendCopies[T any](list []T, item T, copies int) []T {
	for range copies {
		list = append(list, item)
	}
	return list
}

// seatsOf looks a role up in a list that is in order of role.
func seatsOf(list []Seats, role string) int {
	if at, found := slices.BinarySearchFunc(list, role, func(s Seats, role string) int { return cmp.Compare(s.Role, role) }); found {
		return list[at].Count
	}
	return 0
}

// assign lists the seats by role and by node.
func (p *packedPlan) assign() (surplus []release, err error) {
	order := slices.Clone(p.byName)
	for i := p.listed() + len(p.Catalog); i < len(p.Nodes); i++ {
		order = append(order, int32(i))
	}
	if len(order) > p.listed() {
		slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(p.Nodes[a].Name, p.Nodes[b].Name) })
	}
	nodes, seats := make([][]string, len(p.roles)), 0
	for _, r := range p.roles {
		own := len(r.holders) + len(p.causes.planned[r.index])
		nodes[r.index], seats = slices.Grow(nodes[r.index], own), seats+own
	}
	p.out.Changes = slices.Grow(p.out.Changes, seats)
	for _, i := range order {
		first := len(p.out.Changes)
		p.addChanges(i)
		for _, change := range p.out.Changes[first:] {
			if r := p.named[change.Role]; r != nil {
				nodes[r.index] = append(nodes[r.index], change.Node)
			}
		}
	}
	p.out.Saving = (p.out.Saving - p.out.Spend) * int64(oneIf(p.Consolidate))
	surplus = make([]release, len(p.roles))
	for _, r := range p.rolesByName() {
		if surplus[r.index], err = p.surplus(r); err != nil {
			return nil, err
		}
		a := Assignment{Role: r.Name, Count: r.Count, Nodes: nodes[r.index], Surplus: p.names(surplus[r.index].nodes)}
		p.out.Assignments, p.out.Complete = append(p.out.Assignments, a), p.out.Complete && a.Missing() == 0
	}
	return surplus, nil
}

// addChanges also counts the node in what was spent before the plan, and among those that it empties.
func (p *packedPlan) addChanges(i int32) {
	node, had, planned := &p.Nodes[i], p.seats[i], p.planned[i]
	add := func(change Change, seats int) {
		change.Node = node.Name
		p.out.Changes = appendCopies(p.out.Changes, change, seats)
	}
	isWhole := func(list []Seats) bool {
		return len(list) == 1 && list[0].Count == 1 && !p.named[list[0].Role].shares()
	}
	isHeld := !node.Unavailable && p.heldSeats(i) > 0
	if !node.Unavailable && (isHeld || len(had.running) > 0 && len(had.held) == 0) {
		if p.out.Saving += max(1, node.Cost); !isHeld && len(planned)+len(had.held) == 0 && !p.CheckOnly && p.empties {
			p.out.Emptied = append(p.out.Emptied, node.Name)
		}
	}
	if isWhole(had.running) && isWhole(planned) && had.running[0] != planned[0] {
		add(Change{Kind: Move, Role: planned[0].Role, From: had.running[0].Role}, 1)
		return
	}
	for _, seats := range had.running {
		if p.holds[i] != free {
			cause, reason := p.whyNotFree(node, p.holds[i])
			if cause == NodeHeld && p.holds[i] == leftAlone {
				reason = "holds " + prose.Names(each(had.held, func(s Seats) string { return cmp.Or(s.Role, p.heldName(node)) }))
			}
			add(Change{Kind: Lose, From: seats.Role, Cause: cause, Reason: reason}, seats.Count)
		} else if !p.CheckOnly {
			add(Change{Kind: Release, From: seats.Role}, seats.Count-seatsOf(planned, seats.Role))
		}
	}
	for _, seats := range had.held {
		add(Change{Kind: Keep, Role: seats.Role, Holder: true}, seats.Count*oneIf(p.named[seats.Role] != nil && !node.Unavailable))
	}
	for _, seats := range planned {
		stay := min(seats.Count, seatsOf(had.running, seats.Role))
		add(Change{Kind: Keep, Role: seats.Role}, stay)
		add(Change{Kind: Bind, Role: seats.Role}, seats.Count-stay)
	}
}

// overfilled returns the first resource of which a node's holders and some more seats use too much, or "".
func (c *compiled) overfilled(i int32, more []Seats) string {
	for _, own := range c.packed.resources {
		used := c.heldAmount(i, own.name)
		for _, seats := range more {
			if r := c.named[seats.Role]; r != nil {
				used = addAmounts(used, int64(seats.Count), amount.Floor(r.Uses.Get(own.name)))
			}
		}
		if used > 0 && used > amount.Floor(c.Nodes[i].Room(own.name)) {
			return own.name
		}
	}
	return ""
}

func (c *compiled) warnOfOverfull(report *source.Report) {
	var byResource prose.Groups
	for _, i := range c.byName {
		if resource := c.overfilled(i, nil); resource != "" && !c.Nodes[i].Unavailable {
			byResource.Add(resource, c.Nodes[i].Name)
		}
	}
	for _, same := range byResource.List() {
		warning := about("resource", same.Heading, source.Position{}, Overfull, "is used by holders beyond the room of "+prose.Names(same.Names))
		warning.Subjects = append(warning.Subjects, same.Names...)
		report.Warn(warning)
	}
}

func (c *compiled) packedShortage(core engine.Core, all engine.Shortages) Shortage {
	s := c.searchedShortage(core, &c.Problem)
	for i, o := range s.Obstacles { // whose nodes say nothing of seats
		s.Obstacles[i] = Obstacle{Rule: o.Rule, Of: o.Of, By: o.By, Limit: o.Limit}
	}
	s.Obstacles = append(s.Obstacles, Obstacle{Rule: RoomRule})
	if core.Resource != engine.None && core.Resource < len(c.packed.resources) {
		s.Lack = c.lack(c.packed.resources[core.Resource].name, core.Roles, all.Staying)
	}
	s.Staying = all.Staying != nil
	s.Repack = s.Staying && slices.ContainsFunc(core.Roles, func(r int32) bool { return all.GainsByRepack[r] })
	return s
}

func (c *compiled) packedUndecided(s engine.PackedSolution) *Undecided {
	if c.MaxMoves != nil && s.MostKept-s.Kept > int64(*c.MaxMoves) {
		return &Undecided{Objective: MovesObjective, Value: float64(s.Kept), Bound: float64(s.MostKept)}
	}
	return c.packedGap(s.Solution)
}

func (c *compiled) packedGap(s engine.Solution) *Undecided {
	u := c.undecidedGap(s)
	switch {
	case u == nil:
	case u.Objective == SpendObjective:
		u.Value, u.Bound = u.Value+float64(c.packed.heldSpend), u.Bound+float64(c.packed.heldSpend)
	case u.Objective == BalanceObjective:
		own := c.packed.resources[c.packed.balances[u.Term-1].terms[0].(*engine.Balance).Resource]
		held, per := float64(c.packed.heldExcess[u.Term-1]), 100.0
		if !own.isSize {
			per *= amount.One
		}
		u.InBytes = own.isSize
		u.Name, u.Value, u.Bound = own.name, (u.Value+held)*float64(own.unit)/per, (u.Bound+held)*float64(own.unit)/per
	}
	return u
}
