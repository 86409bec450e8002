package allocate

import (
	"cmp"
	"math"
	"slices"

	"github.com/muster/muster/profile"
)

// A nearness ranks a miss before the trouble is taken to describe it.
type nearness struct {
	node, byName      int32
	obstacles, failed int
	gap               float64
}

func (n nearness) rank() int { return n.obstacles + n.failed }

func (n nearness) compare(other nearness) int {
	return cmp.Or(cmp.Compare(n.rank(), other.rank()), cmp.Compare(n.gap, other.gap), cmp.Compare(n.byName, other.byName))
}

// nearestMisses keeps the nearest of a role's misses, and counts them all.
type nearestMisses struct {
	*explainer
	role        *role
	sizes       []sizeTest
	most, count int
	kept        []nearness
	// last is the farthest that was kept when the list was last cut down. No farther one can make it.
	last nearness
}

// A sizeTest is a condition on a property, with its bounds.
type sizeTest struct {
	bit         int
	name        string
	first, last profile.Value
}

// newNearestMisses keeps all unless most is positive.
func (e *explainer) newNearestMisses(r *role, most int) *nearestMisses {
	if most <= 0 || most > len(e.Nodes) {
		most = len(e.Nodes)
	}
	m := &nearestMisses{explainer: e, role: r, most: most, last: nearness{obstacles: math.MaxInt}}
	for _, c := range e.tests(r) {
		if parts := c.Parts(); parts.Subject == profile.OnProperty {
			first, last, _ := parts.Constraint.Bounds()
			m.sizes = append(m.sizes, sizeTest{e.tested.Bit(c), parts.Name, first, last})
		}
	}
	return m
}

func (m *nearestMisses) add(n nearness) {
	if m.count++; n.rank() > m.last.rank() { // which spares most nodes the work of finding a gap
		return
	}
	n.byName, n.gap = m.placeByName[n.node], m.gap(n)-m.nearlyFree(m.role, n.node)
	if n.compare(m.last) > 0 {
		return
	}
	if m.kept = append(m.kept, n); len(m.kept) > 2*m.most {
		m.kept = m.sorted()
		m.last = m.kept[m.most-1]
	}
}

func (m *nearestMisses) sorted() []nearness {
	slices.SortFunc(m.kept, nearness.compare)
	return m.kept[:min(m.most, len(m.kept))]
}

// gap counts 1 for each failed condition, or for a value beyond a bound the share
// by which it is off.
func (m *nearestMisses) gap(n nearness) float64 {
	total := float64(n.failed)
	for i := range m.sizes {
		c := &m.sizes[i]
		if m.meets(n.node, c.bit) {
			continue
		}
		actual, bound := m.Nodes[n.node].Properties.Get(c.name), c.first
		if order, _ := actual.Compare(c.last); order > 0 {
			bound = c.last
		}
		has, _ := magnitude(actual)
		if wanted, _ := magnitude(bound); has > 0 && wanted > 0 {
			total -= min(has, wanted) / max(has, wanted)
		}
	}
	return total
}
