package allocate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/amount"
)

// packed is what a compiled problem has besides, if it packs.
type packed struct {
	// hosts has the node of each of the engine's, and entries the node that stands for each entry of the catalog.
	hosts, entries []int32
	resources      []resource
	runs           bool // some seat could stay

	spend    objective
	balances []objective
	// heldSpend and heldExcess are the parts of those that no plan can change.
	heldSpend  int64
	heldExcess []int64
}

// A resource is counted in a unit that divides every amount that matters.
type resource struct {
	name   string
	unit   int64
	isSize bool
}

// packingSteps is the default budget of a problem that packs. It takes about two seconds from fifty
// seats on, and grows with them up to a limit.
func (p Problem) packingSteps() int64 {
	var seats int64
	for i := range p.Roles {
		seats += int64(p.Roles[i].Count)
	}
	return min(100_000_000, 20_000_000+1_500_000*min(seats, 1000)) + 3000*min(seats, 1_000_000)
}

func solvePacked(ctx context.Context, p Problem, o Options) (result Result, steps int64, err error) {
	c, options, err := compilePacked(ctx, p, o)
	if err != nil {
		return Result{}, 0, err
	}
	s, err := engine.Pack(c.meter, &c.Problem, options)
	if err != nil {
		return Result{}, 0, c.publicError(err)
	}
	result, err = c.packedResult(s)
	return result, c.meter.Steps(), err
}

func compilePacked(ctx context.Context, p Problem, o Options) (*compiled, engine.PackOptions, error) {
	m, err := newModel(ctx, p)
	if err != nil {
		return nil, engine.PackOptions{}, err
	}
	m.listCatalog(o.CheckOnly)
	c, err := m.compile(compileOptions{Options: o})
	if err != nil {
		return nil, engine.PackOptions{}, err
	}
	steps := cmp.Or(m.Steps, p.packingSteps())
	return c, engine.PackOptions{
		Steps: steps, MaxMoves: p.MaxMoves, MoveSteps: max(steps, m.defaultSteps()), Explain: true, Progress: c.progress(c.packedGap), Stop: o.Stop,
	}, nil
}

// listCatalog sorts the catalog, and adds after the listed nodes one that stands for each entry.
func (m *model) listCatalog(checkOnly bool) {
	if checkOnly || len(m.Catalog) == 0 {
		m.Catalog = nil
		return
	}
	last := m.lastNumbers()
	m.Catalog = sorted(m.Catalog, func(a, b CatalogEntry) int { return cmp.Compare(a.Name, b.Name) })
	m.Nodes = slices.Clip(m.Nodes)
	for i := range m.Catalog {
		m.Nodes = append(m.Nodes, m.Catalog[i].Node(last[m.Catalog[i].Name]+1))
		m.holds, m.seats = append(m.holds, free), append(m.seats, nodeSeats{})
	}
	m.tolerant = nil
	m.findTolerances()
}

// listed counts the nodes that are in the problem as it was given.
func (m *model) listed() int { return len(m.byName) }

func (c *compiled) host(class int32) *engine.Host {
	if hosts := c.Sharing.Hosts; int(class) < len(hosts) {
		return &hosts[class]
	}
	return &c.Sharing.Catalog[int(class)-len(c.Sharing.Hosts)]
}

func (c *compiled) addSharing() error {
	c.Sharing = &engine.Sharing{Listed: make([]bool, len(c.Size)), MostSeats: mostSeats}
	if err := c.addUses(); err != nil {
		return err
	}
	kinds := c.classOf()
	c.ranking.Running = make([]int32, len(c.roles))
	for _, i := range c.tieOrder(c.Seed)[:c.listed()] {
		if kinds[i] != engine.None {
			c.Sharing.Listed[kinds[i]] = true
		}
		if c.holds[i] == free && !c.CheckOnly {
			c.packed.hosts, c.Sharing.Hosts = append(c.packed.hosts, i), append(c.Sharing.Hosts, c.newHost(i, kinds[i]))
		}
		if c.Consolidate && !c.Nodes[i].Unavailable && c.heldSeats(i) > 0 {
			c.packed.heldSpend += max(1, c.Nodes[i].Cost)
		}
	}
	for e := range c.Catalog {
		i := int32(c.listed() + e)
		entry := c.newHost(i, kinds[i])
		entry.Price, entry.Most, entry.OwnDomain = max(1, entry.Cost), largestCount, make([]bool, len(c.keys))
		if most := c.Catalog[e].Max; most != nil {
			entry.Most = int32(min(*most, largestCount))
		}
		_, isLabelled := c.Nodes[i].Labels.Get(NodeLabel)
		for k, key := range c.keys {
			entry.OwnDomain[k] = !isLabelled && slices.Contains(key.path, NodeLabel) && c.Keys[k].Domain[kinds[i]] != engine.None
		}
		c.packed.entries, c.Sharing.Catalog = append(c.packed.entries, i), append(c.Sharing.Catalog, entry)
	}
	if c.Consolidate || len(c.Catalog) > 0 {
		c.packed.spend = objective{kind: SpendObjective, terms: engine.Objective{engine.Spend{}}}
	}
	return c.addBalances()
}

// wholeNode is a node's room in the resource that keeps a whole node's seat alone. Any other seat uses 1.
const wholeNode = 1 << 31

// addUses lists the resources. If some role takes whole nodes, the last has no name and is for that.
func (c *compiled) addUses() error {
	const finest = 1 << 50 // so that a search can overfill a node many times over
	byName, hasWhole := map[string]resource{}, false
	for _, r := range c.roles {
		hasWhole = hasWhole || !r.shares()
		for name, value := range r.Uses.All() {
			_, isSize := value.Bytes()
			byName[name] = resource{name, gcd(byName[name].unit, amount.Floor(value)), isSize}
		}
	}
	for _, b := range c.Balance {
		own := byName[b.Resource]
		for i := range c.Nodes {
			own.unit = gcd(own.unit, amount.Floor(c.Nodes[i].Room(b.Resource)))
		}
		byName[b.Resource] = resource{own.name, max(1, own.unit), own.isSize}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if byName[name].unit > 0 {
			c.packed.resources = append(c.packed.resources, byName[name])
		}
	}
	for _, r := range c.roles {
		uses := make([]int64, len(c.packed.resources), len(c.packed.resources)+oneIf(hasWhole))
		for i, own := range c.packed.resources {
			if uses[i] = amount.Floor(r.Uses.Get(own.name)) / own.unit; uses[i] > finest {
				return refuse(roleFault(r.Role, source.OverLimit, "uses more than 2^50 times the step in which %q is used; round the amounts", own.name))
			}
		}
		if hasWhole {
			uses = append(uses, max(1, wholeNode*int64(oneIf(!r.shares()))))
		}
		tolerated, _ := c.classes.Offers(c.need(r, nil))
		if tolerated.Len() == c.offers(r.index).Len() {
			tolerated = c.offers(r.index)
		}
		c.Sharing.Uses, c.Sharing.Tolerated = append(c.Sharing.Uses, uses), append(c.Sharing.Tolerated, tolerated)
	}
	return nil
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (c *compiled) newHost(i, kind int32) engine.Host {
	node, held := &c.Nodes[i], c.heldSeats(i)
	host := engine.Host{Kind: kind}
	if held == 0 {
		host.Cost, host.Price = node.Cost, max(1, node.Cost)*int64(oneIf(c.Consolidate))
	}
	for _, own := range c.packed.resources {
		host.Room = append(host.Room, max(0, amount.Floor(node.Room(own.name))-c.heldAmount(i, own.name))/own.unit)
	}
	if len(c.roles) > 0 && len(c.Sharing.Uses[0]) > len(host.Room) {
		host.Room = append(host.Room, wholeNode-int64(held))
	}
	for _, seats := range c.seats[i].running {
		if r := c.named[seats.Role]; r != nil && c.offers(r.index).Has(kind) {
			host.Homes = append(host.Homes, engine.Home{Role: r.index, Seats: int32(seats.Count)})
			c.ranking.Running[r.index] += int32(seats.Count)
			c.packed.runs = true
		} else if r != nil {
			host.Misfits = append(host.Misfits, engine.Home{Role: r.index, Seats: int32(seats.Count)})
		}
	}
	return host
}

// addBalances gives each host its slack. What holders alone use above the line is the same in every plan.
func (c *compiled) addBalances() error {
	for place, b := range c.Balance {
		at := slices.IndexFunc(c.packed.resources, func(r resource) bool { return r.name == b.Resource })
		unit, line := c.packed.resources[at].unit, int64(c.listedProblem().Line(b))
		var excess int64
		var total float64
		slack := func(i int32) int64 {
			room, held := amount.Floor(c.Nodes[i].Room(b.Resource))/unit, c.heldAmount(i, b.Resource)/unit
			total += float64(float64(max(line, 100)) * float64(room+held))
			return line*room - 100*held
		}
		for i := range int32(c.listed()) {
			excess += max(0, -slack(i)) * int64(oneIf(!c.Nodes[i].Unavailable))
		}
		for r, uses := range c.Sharing.Uses {
			total += float64(100 * float64(c.roles[r].Count) * float64(uses[at]))
		}
		if total > math.MaxInt64/4 {
			return refuse(about("resource", b.Resource, source.Position{}, source.OverLimit, "is given in steps too fine to be balanced; round the amounts"))
		}
		for class, i := range slices.Concat(c.packed.hosts, c.packed.entries) {
			host := c.host(int32(class))
			host.Slack = append(host.Slack, max(0, slack(i)))
		}
		c.packed.heldExcess = append(c.packed.heldExcess, excess)
		c.packed.balances = append(c.packed.balances, objective{BalanceObjective, place + 1, engine.Objective{&engine.Balance{Resource: at, Place: place}}})
	}
	return nil
}

func (m *model) listedProblem() Problem {
	p := m.given
	p.Nodes = p.Nodes[:m.listed()]
	return p
}
