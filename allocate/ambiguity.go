package allocate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/allocate/internal/radix"
	"github.com/muster/muster/config/source"
)

// checkAmbiguities refuses a problem that is well-formed, but whose plan would rest on a guess:
// that two spellings are two things, or that one name is one place. [Problem.Check] lets these
// pass, so that such a file can still be opened, listed and mended.
func (m *model) checkAmbiguities() error {
	var report source.Report
	m.checkNodeSpellings(&report)
	m.checkEntrySpellings(&report)
	m.checkRoleSpellings(&report)
	m.checkCapacitySpellings(&report)
	var keys []string
	for _, s := range m.subjects {
		for _, rule := range s.rules {
			keys = append(keys, rule.key())
		}
	}
	slices.Sort(keys)
	m.checkDomains(slices.Compact(keys), &report)
	return report.Err()
}

// folded drops case and outer spaces.
func folded(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// isFolded reports whether folding leaves a name as it is. For plain ones it takes only one look.
func isFolded(name string) bool {
	for i := range len(name) {
		if b := name[i]; b <= ' ' || 'A' <= b && b <= 'Z' || b >= utf8.RuneSelf {
			return folded(name) == name
		}
	}
	return true
}

// bareName drops case, spaces and punctuation. A looser match would take compute-1 for a slip
// of compute-2.
func bareName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

const sameButSpelling = "differ only in case or spaces; spell them alike if they are one, and rename one if not"

func (m *model) checkNodeSpellings(report *source.Report) {
	if !m.unfolded {
		return
	}
	names := m.names(m.byName)
	for place, name := range names {
		names[place] = folded(name)
	}
	order, repeats := radix.OfStrings(names)
	for _, place := range repeats {
		first, second := &m.Nodes[m.byName[order[place-1]]], &m.Nodes[m.byName[order[place]]]
		report.Fail(source.Diagnostic{
			Position: second.Source, Kind: source.Conflict, Subjects: []string{first.Name, second.Name},
			Message: fmt.Sprintf("the nodes %q and %q%s %s", first.Name, second.Name, listedAt(first.Source), sameButSpelling),
		})
	}
}

func (m *model) checkEntrySpellings(report *source.Report) {
	_, entries := m.nextNodes(true)
	byFolded := map[string]string{}
	for _, e := range entries {
		if first, seen := byFolded[folded(e.Name)]; seen {
			report.Fail(about("catalog entry", e.Name, e.Source, source.Conflict, fmt.Sprintf("and entry %q %s", first, sameButSpelling)))
		}
		byFolded[folded(e.Name)] = e.Name
	}
}

func listedAt(first source.Position) string {
	if first == (source.Position{}) {
		return ""
	}
	return ", listed at " + first.String() + " and here,"
}

// checkRoleSpellings refuses a node whose role or profile is not listed, but nearly is. Such a
// node would be left alone or taken for idle, and its role would get another.
func (m *model) checkRoleSpellings(report *source.Report) {
	var roles, profiles spellings
	byFolded := map[string]*role{}
	for _, r := range m.rolesByName() {
		if first := byFolded[folded(r.Name)]; first != nil {
			report.Fail(roleFault(r.Role, source.Conflict, "and role %q %s", first.Name, sameButSpelling))
		}
		byFolded[folded(r.Name)] = r
		roles.add(r.Name)
		profiles.add(r.Profile)
	}
	for _, i := range m.notable {
		node := &m.Nodes[i]
		roles.note(node, node.Role, "holds the role")
		roles.note(node, node.Previous, "had the role")
		for name := range node.Held {
			roles.note(node, name, "holds the role")
		}
		for name := range node.Running {
			roles.note(node, name, "had the role")
		}
		profiles.note(node, m.heldProfile(node), "holds the profile")
	}
	roles.report(report)
	profiles.report(report)
}

// spellings has the names that a problem lists, and the near misses of them on its nodes.
type spellings struct {
	byBareName map[string]string
	meant      map[string]string // for each name that was met; "" unless it is a near miss
	misses     map[string]misspelling
}

type misspelling struct {
	node *Node
	verb string
}

func (s *spellings) add(name string) {
	if s.meant == nil {
		*s = spellings{map[string]string{}, map[string]string{}, map[string]misspelling{}}
	}
	s.meant[name] = ""
	if bare := bareName(name); bare != "" {
		s.byBareName[bare] = name
	}
}

func (s *spellings) note(node *Node, name, verb string) {
	if name == "" || len(s.byBareName) == 0 {
		return
	}
	meant, met := s.meant[name]
	if !met {
		meant = s.byBareName[bareName(name)]
		s.meant[name] = meant
	}
	if meant == "" {
		return
	}
	if first, found := s.misses[name]; !found || node.Name < first.node.Name {
		s.misses[name] = misspelling{node, verb}
	}
}

func (s *spellings) report(report *source.Report) {
	for _, name := range slices.Sorted(maps.Keys(s.misses)) {
		miss := s.misses[name]
		report.Fail(nodeFault(miss.node, source.Conflict, "%s %q, but the problem spells it %q; spell them alike if they are one, and rename one if not",
			miss.verb, name, s.meant[name]))
	}
}

// checkCapacitySpellings refuses a capacity that nothing uses, if it is nearly spelled as a resource of which the
// node has none. The seats would take all of that property, and so the reserve too.
func (m *model) checkCapacitySpellings(report *source.Report) {
	if !m.listsCapacity && len(m.Catalog) == 0 {
		return
	}
	byLetters, meant := map[string]string{}, map[string]string{}
	for _, name := range m.usedResources() {
		byLetters[lettersOf(name)], meant[name] = name, ""
	}
	slips, fleet := map[string]*Node{}, m.withEntries()
	for i := range fleet {
		node := &fleet[i]
		for name := range node.Capacity.All() {
			if _, met := meant[name]; !met {
				meant[name] = byLetters[lettersOf(name)]
			}
			isSlip := meant[name] != "" && node.Properties.Get(meant[name]).Known() && !node.Capacity.Get(meant[name]).Known()
			if isSlip && (slips[name] == nil || node.Name < slips[name].Name) {
				slips[name] = node
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(slips)) {
		report.Fail(nodeFault(slips[name], source.Conflict, "has a capacity of %q, but the roles use %q; spell them alike if they are one, and give it a capacity of both if not",
			name, meant[name]))
	}
}

// lettersOf is the same for names that differ in case, punctuation, a plural or the order of their letters.
func lettersOf(name string) string {
	return string(slices.Sorted(slices.Values([]rune(strings.TrimSuffix(bareName(name), "s")))))
}
