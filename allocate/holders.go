package allocate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// findHolders sets the state of every node, and gives each role its holders.
func (m *model) findHolders() {
	const ofProfile = -4
	sharing := m.rolesByProfile()
	m.holds = make([]int32, len(m.nodes))
	anyHolder := false
	for i := range m.nodes {
		node, state := &m.nodes[i], int32(leftAlone)
		held, _ := node.Labels.Get(ProfileLabel)
		switch {
		case node.Unavailable:
			state = unavailable
		case node.Role != "":
			if r, listed := m.named[node.Role]; listed {
				state, anyHolder = r.index, true
			}
		case held == "":
			state = free
		case sharing[held] != nil:
			state, anyHolder = ofProfile, true
		}
		m.holds[i] = state
	}
	m.meter.Spend(len(m.nodes))

	if anyHolder {
		counts, byProfile := make([]int, len(m.roles)), map[string][]int32{}
		for _, i := range m.byName {
			if m.holds[i] >= 0 {
				counts[m.holds[i]]++
			} else if m.holds[i] == ofProfile {
				held, _ := m.nodes[i].Labels.Get(ProfileLabel)
				byProfile[held] = append(byProfile[held], i)
			}
		}
		for held, nodes := range byProfile {
			m.shareHolders(sharing[held], counts, nodes)
		}
		for _, i := range m.byName {
			if r := m.holds[i]; r >= 0 {
				m.roles[r].holders = append(m.roles[r].holders, i)
			}
		}
	}
	for _, r := range m.roles {
		r.heldIn = m.countDomains(r, r.holders)
	}
}

func (m *model) rolesByProfile() map[string][]*role {
	sharing := map[string][]*role{}
	for _, r := range m.roles {
		if r.Profile != "" {
			sharing[r.Profile] = append(sharing[r.Profile], r)
		}
	}
	return sharing
}

// shareHolders fills the roles of one profile in order, and leaves any surplus
// with the last. Within those shares a holder keeps its previous role.
func (m *model) shareHolders(roles []*role, counts []int, nodes []int32) {
	share, left := map[*role]int{}, len(nodes)
	for _, r := range roles {
		share[r] = min(left, max(0, r.Count-counts[r.index]))
		left -= share[r]
	}
	share[roles[len(roles)-1]] += left

	var rest []int32
	for _, i := range nodes {
		if r := m.named[m.nodes[i].Previous]; share[r] > 0 {
			m.holds[i] = r.index
			share[r]--
		} else {
			rest = append(rest, i)
		}
	}
	for _, r := range roles {
		for _, i := range rest[:share[r]] {
			m.holds[i] = r.index
		}
		rest = rest[share[r]:]
	}
}

// countDomains counts nodes in each domain of each of a role's spread limits.
func (m *model) countDomains(r *role, nodes []int32) []map[string]int {
	counts := make([]map[string]int, len(r.Spread))
	for s, spread := range r.Spread {
		counts[s] = map[string]int{}
		for _, i := range nodes {
			if domain, ok := m.nodes[i].Labels.Get(spread.By); ok {
				counts[s][domain]++
			}
		}
	}
	return counts
}

// unfit says why a holder could not take its role today, or is "".
func (m *model) unfit(r *role, i int32) string {
	node := &m.nodes[i]
	if failed := profile.Mismatches(r.Require, node.Machine()); len(failed) > 0 {
		return failed[0].String()
	}
	if missing := r.missingKeys(node); len(missing) > 0 {
		return "lacks label " + prose.Name(missing[0])
	}
	if r.Judge != nil {
		return prose.Line(r.Judge(*node).Refusal)
	}
	return ""
}

// surplus proposes which holders to release. It keeps first those that qualify,
// then those within the spread limits, then the cheapest.
func (m *model) surplus(r *role) []int32 {
	if len(r.holders) <= r.Count {
		return nil
	}
	type holder struct {
		place int // in r.holders
		rank  int // 0 if it qualifies, 1 if it also breaks a limit, 2 if it does not qualify
		cost  int64
	}
	holders := make([]holder, len(r.holders))
	for place, i := range r.holders {
		node := &m.nodes[i]
		holders[place] = holder{place: place, cost: r.cost(node, m.machine(node))}
		if m.unfit(r, i) != "" {
			holders[place].rank = 2
		} else if r.Judge != nil {
			holders[place].cost += r.Judge(*node).Cost
		}
	}
	best := func(a, b holder) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.cost, b.cost), cmp.Compare(a.place, b.place))
	}
	slices.SortFunc(holders, best)
	kept := m.countDomains(r, nil)
	for h := range holders {
		if holders[h].rank == 0 && !r.admit(kept, &m.nodes[r.holders[holders[h].place]]) {
			holders[h].rank = 1
		}
	}
	slices.SortFunc(holders, best)
	released := holders[r.Count:]
	slices.SortFunc(released, func(a, b holder) int { return cmp.Compare(a.place, b.place) })
	nodes := make([]int32, len(released))
	for n, h := range released {
		nodes[n] = r.holders[h.place]
	}
	return nodes
}

// admit counts a node in its domains, unless one of them is full.
func (r *role) admit(counts []map[string]int, node *Node) bool {
	if _, full := r.fullDomain(counts, node); full {
		return false
	}
	for s, spread := range r.Spread {
		domain, _ := node.Labels.Get(spread.By)
		counts[s][domain]++
	}
	return true
}

// fullDomain returns a domain of the node that has no room, given the counts.
func (r *role) fullDomain(counts []map[string]int, node *Node) (Domain, bool) {
	for s, spread := range r.Spread {
		if domain, _ := node.Labels.Get(spread.By); counts[s][domain] >= spread.Max {
			return Domain{Role: r.Name, By: spread.By, Value: domain}, true
		}
	}
	return Domain{}, false
}

// warnings lists what is amiss with the holders, once for each role and cause.
func (m *model) warnings() []source.Diagnostic {
	var report source.Report
	for _, r := range m.roles {
		warn := func(kind source.Kind, nodes []int32, format string, args ...any) {
			warning := roleFault(r.Role, kind, format, args...)
			warning.Subjects = append(warning.Subjects, m.names(nodes)...)
			report.Warn(warning)
		}
		unfit := slices.DeleteFunc(slices.Clone(r.holders), func(i int32) bool { return m.unfit(r, i) == "" })
		if len(unfit) > 0 {
			warn(Unqualified, unfit, "keeps %s that would not qualify today: %s", prose.Count(len(unfit), "holder"),
				prose.List(unfit, func(i int32) string { return prose.Name(m.nodes[i].Name) + " (" + m.unfit(r, i) + ")" }, "and"))
		}
		for s, spread := range r.Spread {
			crowded := func(domain string) bool { return r.heldIn[s][domain] > spread.Max }
			domains := slices.DeleteFunc(slices.Sorted(maps.Keys(r.heldIn[s])), func(d string) bool { return !crowded(d) })
			if len(domains) > 0 {
				inside := slices.DeleteFunc(slices.Clone(r.holders), func(i int32) bool {
					domain, ok := m.nodes[i].Labels.Get(spread.By)
					return !ok || !crowded(domain)
				})
				warn(OverSpread, inside, "keeps holders that exceed its limit of %d per %s, in %s",
					spread.Max, prose.Name(spread.By), prose.Names(domains))
			}
		}
		if surplus := m.surplus(r); len(surplus) > 0 {
			warn(Surplus, surplus, "keeps a surplus: it has %s and needs %d, so it could release %s",
				prose.Count(len(r.holders), "holder"), r.Count, prose.Names(m.names(surplus)))
		}
	}
	return report.Warnings()
}
