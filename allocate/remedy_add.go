package allocate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

// addition proposes copies of the node that fits most roles of the group: where
// that node is if the limits allow, and otherwise in new racks or zones.
func (a *adviser) addition(s Shortage, serves []int) Remedy {
	// A count can be in the billions, and each added node takes memory.
	const mostAdded = 100_000
	wanted := min(s.Need-s.Have, mostAdded)

	remedy, template := Remedy{Kind: AddNodes}, Node{}
	best := 0
	for _, i := range a.byName {
		// A holder may fit only because it need not be a candidate.
		if node := released(a.nodes[i]); serves[i] > best && slices.ContainsFunc(a.group, a.takes(&node)) {
			best, remedy.Like, template = serves[i], node.Name, node
		}
	}
	if best == 0 {
		remedy.Role, template = a.group[0].Name, madeFor(a.group[0])
	}
	template.Unavailable, template.Reason, template.Previous, template.Source = false, "", "", source.Position{}

	var keys []string
	for _, r := range a.group {
		for _, spread := range r.Spread {
			keys = append(keys, spread.By)
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	choices := append([][]string{nil}, slices.Collect(slices.Chunk(keys, 1))...)
	if len(keys) > 1 {
		choices = append(choices, keys)
	}
	var most Remedy
	for _, remedy.NewDomains = range choices {
		if len(most.Add) < wanted && a.err == nil {
			remedy.Add = a.copies(template, wanted, remedy.NewDomains)
			if useful := a.trimmed(remedy); len(useful.Add) > len(most.Add) {
				most = useful
			}
		}
	}
	return most
}

func (a *adviser) takes(node *Node) func(*role) bool {
	return func(r *role) bool { return profile.Mismatches(r.tests(), a.machine(node)) == nil }
}

func (a *adviser) copies(template Node, count int, newDomains []string) []Node {
	nodes := make([]Node, 0, count)
	for n := 1; len(nodes) < count; n++ {
		node := template
		node.Name = fmt.Sprintf("new-%06d", n)
		if _, taken := a.find(node.Name); taken {
			continue
		}
		for _, key := range newDomains {
			node.Labels = node.Labels.With(key, node.Name)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// madeFor returns the least node that a role asks for, as far as its conditions
// name values. Solving shows whether that is enough.
func madeFor(r *role) Node {
	var node Node
	var forbidden, required traits.Set
	tests := r.tests()
	for _, c := range tests {
		if c.Term().Forbidden() {
			forbidden = forbidden.Union(c.Term().Names())
		}
	}
	for _, c := range tests {
		if node.Traits = required; c.Met(node.Machine()) {
			continue
		}
		switch value := leastOf(c.Constraint()); c.Subject() {
		case profile.OnTrait:
			required = required.Union(c.Term().Names().Without(forbidden))
		case profile.OnProperty:
			node.Properties = node.Properties.With(c.Name(), value)
		case profile.OnLabel:
			text, _ := value.Text()
			node.Labels = node.Labels.With(c.Name(), cmp.Or(text, "new"))
		}
	}
	node.Traits = required
	return node
}

func leastOf(c profile.Constraint) profile.Value {
	if values, _ := c.Values(); len(values) > 0 {
		return values[0]
	}
	first, last, _ := c.Bounds()
	return cmp.Or(first, last)
}
