package tests

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/profile"
)

// An occupancy counts the seats on one node, for each of the twin's roles.
type occupancy struct {
	node        allocate.Node
	held, added []int
	isBought    bool
}

func total(seats []int) (sum int) {
	for _, count := range seats {
		sum += count
	}
	return sum
}

func (w *twin) vacant(node allocate.Node) occupancy {
	o := occupancy{node: node, held: make([]int, len(w.roles)), added: make([]int, len(w.roles))}
	for r, role := range w.roles {
		for _, holder := range w.holders[role.Name] {
			o.held[r] += oneIf(holder.Name == node.Name)
		}
	}
	return o
}

// occupyHeld lists the nodes that are not free, which the search never comes to.
func (w *twin) occupyHeld() {
	for _, node := range w.Nodes {
		if o := w.vacant(node); total(o.held) > 0 && !slices.ContainsFunc(w.free, func(n allocate.Node) bool { return n.Name == node.Name }) {
			w.occupied = append(w.occupied, o)
		}
	}
}

// search tries every set of seats on each free node from one on, and then every purchase.
func (w *twin) search(i int) {
	if i == len(w.free) {
		w.buy(0, 0, nil)
		return
	}
	w.fill(w.vacant(w.free[i]), 0, func() { w.search(i + 1) })
}

// buy tries every further node of each entry from one on. Those of an entry are alike, so it
// takes them in falling order of their seats.
func (w *twin) buy(entry, bought int, last []int) {
	if entry == len(w.Catalog) {
		if !slices.ContainsFunc(w.subjects, w.breaks) {
			w.plans = append(w.plans, w.plan())
		}
		return
	}
	w.buy(entry+1, 0, nil)
	e := w.Catalog[entry]
	if e.Max != nil && bought == *e.Max {
		return
	}
	o := w.vacant(allocate.Node{
		Name: w.boughtName(e, bought), Traits: e.Traits, Properties: e.Properties, Capacity: e.Capacity, Devices: e.Devices,
		Labels: e.Labels, Taints: e.Taints, Cost: e.Cost,
	})
	o.isBought = true
	w.fill(o, 0, func() {
		if total(o.added) > 0 && (last == nil || slices.Compare(o.added, last) <= 0) {
			w.buy(entry, bought+1, o.added)
		}
	})
}

func (w *twin) boughtName(e allocate.CatalogEntry, earlier int) string {
	highest := 0
	for _, node := range w.Nodes {
		if digits, ok := strings.CutPrefix(node.Name, e.Name+"#"); ok {
			number, _ := strconv.Atoi(digits)
			highest = max(highest, number)
		}
	}
	return fmt.Sprintf("%s#%d", e.Name, highest+earlier+1)
}

// renumbered puts the bought nodes of a plan in the twin's order. If their numbers have a gap, it matches no plan.
func (w *twin) renumbered(seats map[seat]int) map[seat]int {
	for _, e := range w.Catalog {
		var nodes [][]int
		for {
			counts := make([]int, len(w.roles))
			for r, role := range w.roles {
				at := seat{w.boughtName(e, len(nodes)), role.Name}
				counts[r] = seats[at]
				delete(seats, at)
			}
			if total(counts) == 0 {
				break
			}
			nodes = append(nodes, counts)
		}
		slices.SortFunc(nodes, func(a, b []int) int { return slices.Compare(b, a) })
		for i, counts := range nodes {
			for r, count := range counts {
				if count > 0 {
					seats[seat{w.boughtName(e, i), w.roles[r].Name}] = count
				}
			}
		}
	}
	return seats
}

// fill tries on one node every number of seats for each role from one on.
func (w *twin) fill(o occupancy, r int, then func()) {
	if r == len(w.roles) {
		occupied, cost := w.occupied, w.cost
		if total(o.held)+total(o.added) > 0 {
			w.occupied = append(slices.Clip(occupied), o)
		}
		w.cost += o.node.Cost * int64(oneIf(total(o.held) == 0 && total(o.added) > 0))
		then()
		w.occupied, w.cost = occupied, cost
		return
	}
	w.fill(o, r+1, then)
	role := &w.roles[r]
	before, cost := w.added[role.Name], w.cost
	for w.size(role.Name) < max(role.Count, role.Max) {
		if o.added[r]++; !w.fits(o) || o.added[r] > w.running[seat{o.node.Name, role.Name}] && !tolerates(*role, o.node) {
			break
		}
		price, ok := w.offer(o.node, *role)
		if !ok {
			break
		}
		w.added[role.Name], w.cost = append(w.added[role.Name], o.node), w.cost+price-o.node.Cost
		w.fill(o, r+1, then)
	}
	w.added[role.Name], w.cost, o.added[r] = before, cost, 0
}

func (w *twin) fits(o occupancy) bool {
	for r := range w.roles {
		uses := w.roles[r].Uses
		if o.added[r] > 0 && uses.Len() == 0 && total(o.held)+total(o.added) > 1 {
			return false
		}
		for resource, value := range uses.All() {
			if o.added[r] > 0 && steps(value) > 0 && w.load(o, resource) > room(o.node, resource) {
				return false
			}
		}
	}
	return true
}

// steps returns a size in bytes, and a number in thousandths.
func steps(v profile.Value) int64 {
	if bytes, isSize := v.Bytes(); isSize || !v.Known() {
		return bytes
	}
	number, _ := strconv.ParseFloat(v.String(), 64)
	return int64(math.Round(number * 1000))
}

func stepsPerUnit(resource string) int64 {
	if resource == profile.Memory {
		return 1
	}
	return 1000
}

func room(node allocate.Node, resource string) int64 {
	if capacity := node.Capacity.Get(resource); capacity.Known() {
		return steps(capacity)
	}
	return steps(node.Properties.Get(resource))
}

func (w *twin) load(o occupancy, resource string) (sum int64) {
	for r := range w.roles {
		if seats := o.held[r] + o.added[r]; seats > 0 {
			sum += int64(seats) * steps(w.roles[r].Uses.Get(resource))
		}
	}
	return sum
}

func (w *twin) spend() (sum int64) {
	for _, o := range w.occupied {
		if o.isBought || w.Consolidate {
			sum += max(1, o.node.Cost)
		}
	}
	return sum
}

func (w *twin) line(term allocate.Balance) int64 {
	if term.At != nil {
		return int64(*term.At)
	}
	var wanted, all int64
	for _, node := range w.Nodes {
		all += room(node, term.Resource) * int64(oneIf(!node.Unavailable && !node.Drain))
	}
	for _, role := range w.roles {
		wanted += int64(role.Count) * steps(role.Uses.Get(term.Resource))
	}
	if all == 0 {
		return 100
	}
	return (100*wanted+all-1)/all + 5
}

// aboveLine returns a term's measure in hundredths of a step.
func (w *twin) aboveLine(term allocate.Balance) (sum int64) {
	line := w.line(term)
	for _, o := range w.occupied {
		sum += max(0, 100*w.load(o, term.Resource)-line*room(o.node, term.Resource))
	}
	return sum
}
