package allocate

import (
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/allocate/internal/parallel"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// withEntries returns the nodes, and one of each entry of the catalog. The caller must not change them.
func (p Problem) withEntries() []Node {
	if len(p.Catalog) == 0 {
		return p.Nodes
	}
	next, _ := p.nextNodes(true)
	return slices.Concat(p.Nodes, next)
}

// checkDomains refuses labels that do not say which nodes are in one place.
func (m *model) checkDomains(keys []string, report *source.Report) {
	fleet := m.withEntries()
	var labels []string
	for _, key := range keys {
		labels = append(labels, m.path(key)...)
	}
	slices.Sort(labels)
	needsSite := func(key string) bool {
		return isNumberedPerSite(key) && slices.Contains(keys, key) && !slices.Contains(m.Topology, key)
	}
	var sites, inSeveral []string
	if slices.ContainsFunc(keys, needsSite) {
		sites = siteLabels(fleet)
	}
	for _, label := range slices.Compact(labels) {
		var compared []string
		if needsSite(label) {
			compared = sites
		}
		values := surveyLabel(fleet, label, compared)
		checkValueSpellings(fleet, label, slices.Sorted(maps.Keys(values.first)), report)
		if values.sitesDiffer {
			inSeveral = append(inSeveral, label)
		}
	}
	for _, key := range inSeveral {
		// The nodes are quicker to read as they lie, but the message must not depend on their order.
		if _, found := inTwoSites(fleet, key, sites); found {
			fault, _ := inTwoSites(sorted(fleet, func(a, b Node) int { return strings.Compare(a.Name, b.Name) }), key, sites)
			report.Fail(fault)
		}
	}
}

// firstWith returns, for each value of a label, the first node by name that has it.
func firstWith(fleet []Node, label string) map[string]*Node {
	first := map[string]*Node{}
	for i := range fleet {
		node := &fleet[i]
		if value, ok := node.Labels.Get(label); ok && (first[value] == nil || node.Name < first[value].Name) {
			first[value] = node
		}
	}
	return first
}

// labelValues has each value of a label, with the labels of the first node that was seen with it.
type labelValues struct {
	first map[string]profile.Labels
	// sitesDiffer says that two nodes with one value differ in a site, or in having one.
	sitesDiffer bool
}

func (v *labelValues) note(value string, labels profile.Labels, sites []string) {
	first, seen := v.first[value]
	if !seen {
		v.first[value] = labels
	}
	for i := 0; i < len(sites) && seen; i++ {
		site, has := labels.Get(sites[i])
		other, otherHas := first.Get(sites[i])
		v.sitesDiffer = v.sitesDiffer || site != other || has != otherHas
	}
}

func surveyLabel(fleet []Node, label string, sites []string) labelValues {
	// Each span tends to find every rack, so few of them are better than many.
	spans := parallel.Map(len(fleet), max(nodesPerSpan, len(fleet)/2), func(from, to int) labelValues {
		v := labelValues{first: map[string]profile.Labels{}}
		for i := from; i < to; i++ {
			if value, ok := fleet[i].Labels.Get(label); ok {
				v.note(value, fleet[i].Labels, sites)
			}
		}
		return v
	})
	all := spans[0]
	for _, v := range spans[1:] {
		all.sitesDiffer = all.sitesDiffer || v.sitesDiffer
		for value, labels := range v.first {
			all.note(value, labels, sites)
		}
	}
	return all
}

func checkValueSpellings(fleet []Node, label string, values []string, report *source.Report) {
	var first map[string]*Node
	byFolded := make(map[string]string, len(values))
	for _, value := range values {
		other, clash := byFolded[folded(value)]
		byFolded[folded(value)] = value
		if !clash {
			continue
		}
		if first == nil {
			first = firstWith(fleet, label)
		}
		report.Fail(nodeFault(first[value], source.Conflict, "is in %s %q, and node %q in %q, which %s",
			prose.Name(label), value, first[other].Name, other, sameButSpelling))
	}
}

// placeWord is a label's name without a prefix such as topology.kubernetes.io/.
func placeWord(label string) string { return label[strings.LastIndexByte(label, '/')+1:] }

func isOneOf(label string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(placeWord(label), word) })
}

// Each site tends to number its racks and rows afresh.
func isNumberedPerSite(label string) bool { return isOneOf(label, "rack", "row") }
func isSite(label string) bool            { return isOneOf(label, "zone", "site", "datacenter", "region") }

func siteLabels(fleet []Node) []string {
	spans := parallel.Map(len(fleet), nodesPerSpan, func(from, to int) (sites []string) {
		// Nodes mostly have the same labels, so each is first compared with the last one in its place.
		var last []string
		at := 0
		note := func(label, _ string) bool { // made once, since a loop's body would be allocated for each node
			if at == len(last) {
				last = append(last, "")
			}
			if last[at] != label && isSite(label) && !slices.Contains(sites, label) {
				sites = append(sites, label)
			}
			last[at], at = label, at+1
			return true
		}
		for i := from; i < to; i++ {
			at = 0
			fleet[i].Labels.All()(note)
		}
		return sites
	})
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(spans...))))
}

// inTwoSites finds a rack or row whose name occurs in two sites.
func inTwoSites(fleet []Node, key string, sites []string) (fault source.Diagnostic, found bool) {
	type place struct{ value, wider string }
	type sighting struct{ node, site string }
	first := map[place]sighting{}
	for at := 0; at < len(fleet) && len(sites) > 0; at++ {
		node := &fleet[at]
		value, ok := node.Labels.Get(key)
		for _, wider := range sites {
			site, hasSite := node.Labels.Get(wider)
			if !ok || !hasSite {
				continue
			}
			other, seen := first[place{value, wider}]
			if !seen {
				first[place{value, wider}] = sighting{node.Name, site}
			} else if other.site != site {
				key, wider := prose.Name(key), prose.Name(wider)
				return nodeFault(node, source.Conflict,
					"is in %s %q of %s %q, and node %q in that of %s %q; declare topology: [%s, %s] if those are two places, or topology: [%s] if they are one",
					key, value, wider, site, other.node, wider, other.site, wider, key, key), true
			}
		}
	}
	return source.Diagnostic{}, false
}
