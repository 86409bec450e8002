package tests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testfiles"
)

// some returns so many nodes of a list, named for a prefix, that each have some more keys.
func some(count int, prefix, more string) string {
	var nodes strings.Builder
	for i := range count {
		fmt.Fprintf(&nodes, "{name: %s%d, %s}, ", prefix, i+1, more)
	}
	return nodes.String()
}

// zones returns so many nodes in each of the zones a, b and c.
func zones(count int, more string) (nodes string) {
	for _, zone := range []string{"a", "b", "c"} {
		nodes += some(count, zone, "labels: {zone: "+zone+"}, "+more)
	}
	return nodes
}

// counts returns how many of some nodes are in each zone, most first.
func counts(p allocate.Problem, nodes []string) []int {
	inDomain := map[string]int{}
	for i := range p.Nodes {
		if domain, _ := p.Domain(&p.Nodes[i], "zone"); slices.Contains(nodes, p.Nodes[i].Name) {
			inDomain[domain]++
		}
	}
	return slices.SortedFunc(maps.Values(inDomain), func(a, b int) int { return b - a })
}

func sizes(r allocate.Result) (list []int) {
	for _, a := range r.Assignments {
		list = append(list, len(a.Nodes))
	}
	return list
}

func changes(r allocate.Result, kind allocate.ChangeKind) (n int) {
	for _, c := range r.Changes {
		if c.Kind == kind {
			n++
		}
	}
	return n
}

func TestEvenWorkersThroughTheLossOfAZone(t *testing.T) {
	p := lists(t, zones(4, ""), `{name: w, count: 4, arrange: [{even: zone}]}`)
	first := testplan.Solve(t, p)
	expect(t, counts(p, first.Nodes("w")), []int{2, 1, 1})

	down, _ := p.WithPrevious(first.Assignments)
	for i := range down.Nodes {
		down.Nodes[i].Unavailable = strings.HasPrefix(down.Nodes[i].Name, "b")
	}
	second := testplan.Solve(t, down)
	expect(t, counts(p, second.Nodes("w")), []int{2, 2})

	back, _ := p.WithPrevious(second.Assignments)
	expect(t, testplan.Solve(t, back).Nodes("w"), second.Nodes("w"))
	back.Rebalance = true
	third := testplan.Solve(t, back)
	expect(t, counts(p, third.Nodes("w")), []int{2, 1, 1})
	expect(t, changes(third, allocate.Keep), 3)
}

func TestScalingDownKeepsOneInEachZone(t *testing.T) {
	p := lists(t, zones(3, "previous: w"), `{name: w, count: 3, arrange: [{even: zone}]}`)
	result := testplan.Solve(t, p)
	expect(t, counts(p, result.Nodes("w")), []int{1, 1, 1})
	expect(t, result.Warnings, nil)

	for _, rule := range []string{"arrange: [{even: zone}]", "spread: [{by: zone, max: 1}]", "spread: [{by: zone, max: 3}]"} {
		held := lists(t, zones(3, "role: w"), `{name: w, count: 3, `+rule+`}`)
		expect(t, counts(held, testplan.Solve(t, held).Assignments[0].Surplus), []int{2, 2, 2})
	}
}

func TestSurplusReleasesTheOldNodeBesideTheNewOne(t *testing.T) {
	p := lists(t, `{name: old-a, role: cp, labels: {zone: a}}, {name: old-b, role: cp, labels: {zone: b}},
		{name: old-c, role: cp, labels: {zone: c}}, {name: new-a, role: cp, labels: {zone: a, version: new}}`,
		`{name: cp, count: 3, labels: {version: new}, spread: [{by: zone, max: 1}]}`)
	expect(t, testplan.Solve(t, p).Assignments[0].Surplus, []string{"old-a"})
}

func TestElasticCountsAndShares(t *testing.T) {
	for _, c := range []struct {
		nodes int
		roles string
		want  []int
	}{
		{8, `{name: a, count: 3, max: 6, share: 1}, {name: b, count: 3, max: 6, share: 1}`, []int{4, 4}},
		{100, `{name: a, count: 0, max: 100, share: 1}, {name: b, count: 0, max: 100, share: 3}`, []int{25, 75}},
		{100, `{name: a, count: 1, max: 999999999999, share: 1}, {name: b, count: 1, max: 999999999999, share: 1}`, []int{50, 50}},
		{10, `{name: a, count: 1, max: 6}, {name: b, count: 1, max: 9, share: 1000}`, []int{6, 4}},
		{10, `{name: a, count: 1, max: 99, priority: 5}, {name: b, count: 4}`, []int{6, 4}},
	} {
		result := testplan.Solve(t, lists(t, some(c.nodes, "n", ""), c.roles))
		expect(t, sizes(result), c.want)
		expect(t, result.Complete && result.Proof != nil, true)
	}
}

func TestAHugeMaxCostsNothingExtra(t *testing.T) {
	roles := func(most int) string {
		return fmt.Sprintf(`{name: a, count: 1, max: %d, share: 2, arrange: [{even: zone}]}, {name: b, count: 1, max: %[1]d, share: 3}`, most)
	}
	allocations := func(most int) float64 {
		p := lists(t, zones(10, ""), roles(most))
		return testing.AllocsPerRun(1, func() { testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t) })
	}
	if small, huge := allocations(30), allocations(1<<31-1); huge > small*1.1 {
		t.Errorf("%v allocations, against %v", huge, small)
	}
}

func leaves(first, second int) string {
	return some(first, "x", "labels: {leaf: l1}") + some(second, "y", "labels: {leaf: l2}")
}

func gang(name string, count int) string {
	return fmt.Sprintf(`{name: %s, count: %d, atomic: true, together: [{by: leaf}]}, `, name, count)
}

func TestGangsGoWhereBothFit(t *testing.T) {
	for _, roles := range []string{gang("a", 8) + gang("b", 16), gang("a", 16) + gang("b", 8)} {
		for _, nodes := range []string{leaves(16, 8), leaves(8, 16)} {
			result := testplan.Solve(t, lists(t, nodes, roles))
			expect(t, result.Complete && result.Undecided == nil, true)
		}
	}
}

func TestAnAtomicGroupGetsAllOrNothing(t *testing.T) {
	p := problem(t, `{nodes: [{name: cpu}, `+some(2, "g", "traits: [CUSTOM_GPU]")+`],
		roles: [{name: head, count: 1}, {name: workers, count: 3, traits: [CUSTOM_GPU]}],
		groups: [{name: job, roles: [head, workers], atomic: true}]}`)
	result := testplan.Solve(t, p)
	expect(t, sizes(result), []int{0, 0})
	expect(t, texts(result.Shortages), []string{"workers needs 3 nodes but can have only 2: g1 and g2"})
}

func TestRacksAndFeedsThatCross(t *testing.T) {
	const hosts = `{name: a, labels: {rack: r1, feed: A}}, {name: b, labels: {rack: r2, feed: B}},
		{name: c, labels: {rack: r2, feed: B}}, {name: d, labels: {rack: r1, feed: B}}`
	result := testplan.Solve(t, lists(t, hosts, `{name: q, count: 2, spread: [{by: rack, max: 1}, {by: feed, max: 1}]}`))
	expect(t, summary(result), "q: a b")
}

func TestMaxMovesKeepsARunningGang(t *testing.T) {
	p := lists(t, some(4, "n", "labels: {leaf: l1}, previous: running"), gang("running", 4)+gang("arriving", 4))
	p.Roles[1].Priority = 1
	evicting := testplan.Solve(t, p)
	expect(t, sizes(evicting), []int{4, 0})
	expect(t, texts(evicting.Warnings), []string{
		`f:2:9: role "running" loses 4 running nodes, as arriving has a higher priority: n1, n2, n3 and n4; to prevent that, make it sticky`,
	})
	for moves, want := range map[int][]int{0: {0, 4}, 3: {0, 4}, 4: {4, 0}} {
		p.MaxMoves = &moves
		result := testplan.Solve(t, p)
		expect(t, sizes(result), want)
		expect(t, result.Undecided, nil)
	}
	p.MaxMoves, p.Roles[0].Sticky = nil, true
	expect(t, sizes(testplan.Solve(t, p)), []int{0, 4})
}

func TestAStickyRoleKeepsItsHoldersOfASharedProfile(t *testing.T) {
	p := lists(t, some(2, "n", "labels: {profile: p}, previous: a"), `{name: a, count: 1, max: 2, profile: p, sticky: true}, {name: b, count: 1, profile: p}`)
	expect(t, sizes(testplan.Solve(t, p)), []int{2, 0})
	p.Nodes[1].Drain = true
	expect(t, sizes(testplan.Solve(t, p)), []int{2, 0})
	p.Roles[0].Sticky = false
	expect(t, sizes(testplan.Solve(t, p)), []int{1, 1})
}

func TestARepackWarnsWhenItRebuildsAHigherPriority(t *testing.T) {
	p := lists(t, some(2, "ssd", "traits: [CUSTOM_SSD], previous: network")+some(2, "spare", ""),
		`{name: network, count: 2, priority: 9}, {name: cache, count: 2, traits: [CUSTOM_SSD]}`)
	p.Repack = true
	result := testplan.Solve(t, p)
	expect(t, summary(result), "cache: ssd1 ssd2; network: spare1 spare2")
	expect(t, len(result.Warnings), 1)
	expect(t, result.Warnings[0].Kind, allocate.Displaced)
	expect(t, result.Warnings[0].Subjects, []string{"network", "ssd1", "ssd2"})
}

func TestHoldersMayBreakAnyRule(t *testing.T) {
	p := problem(t, `{nodes: [{name: a, role: x, labels: {rack: r1}}, {name: b, role: x, labels: {rack: r2}}, {name: c, role: y, labels: {rack: r2}}],
		roles: [{name: x, count: 2, together: [{by: rack}]}, {name: y, count: 2, together: [{by: rack, size: 2}]}],
		groups: [{name: g, roles: [x, y], apart: [rack], spread: [{by: rack, max: 1}]}]}`)
	var got []string
	for _, warning := range testplan.Solve(t, p).Warnings {
		got = append(got, fmt.Sprint(warning.Kind, " ", warning.Subjects))
	}
	slices.Sort(got)
	expect(t, got, []string{"misplaced [g b c]", "misplaced [x a b]", "misplaced [y c]", "over-spread [g b c]"})
}

func TestBadPlacementInput(t *testing.T) {
	const two = `roles: [{name: a, count: 4}, {name: b, count: 1, priority: 1}], `
	for text, want := range map[string]string{
		`roles: [{name: a, count: 3, max: 2}]`:                                                     "1:30: a role's max is 2, which is below its count of 3",
		`roles: [{name: a, count: 3, max: 0}]`:                                                     "max is 0, which is below",
		`roles: [{name: a, count: 3, share: 0}]`:                                                   "share is 0, and must be at least 1",
		`roles: [{name: a, count: 3, share: 1001}]`:                                                "share is 1001, and the limit is 1000",
		`roles: [{name: a, count: 3, together: [{by: rack, size: 2}]}]`:                            "does not divide its count of 3",
		`roles: [{name: a, count: 3, together: [{by: rack, size: 0}]}]`:                            "must be at least 1",
		`roles: [{name: a, count: 3, together: [{size: 1}]}]`:                                      "without a label",
		`roles: [{name: a, count: 3, arrange: [{even: a, compact: b}]}]`:                           "both even and compact",
		`roles: [{name: a, count: 3, arrange: [{evn: a}]}]`:                                        `did you mean "even"`,
		`roles: [{name: a, count: 3, apart: [rack]}]`:                                              "apart",
		`roles: [{name: a, count: 3, any_of: [{traits: [CUSTOM_A, "!CUSTOM_A"]}]}]`:                "CUSTOM_A",
		two + `groups: [{name: g, roles: []}]`:                                                     `group "g" has no role`,
		two + `groups: [{name: g, roles: [a, c]}]`:                                                 `lists the role "c", which is not in the problem`,
		two + `groups: [{name: a, roles: [b]}]`:                                                    "has the name of a role",
		two + `groups: [{name: g, roles: [a, b], atomic: true}]`:                                   "differ in priority",
		two + `groups: [{name: g, roles: [a], together: [{by: r, size: 2}]}]`:                      "only a role can have a size",
		two + `groups: [{name: g, roles: [a], atomic: true}, {name: h, roles: [a], atomic: true}]`: `in the atomic group "g" too`,
		`max_moves: -1`:                                 "max_moves is negative",
		`topology: [zone, rack, zone]`:                  `lists "zone" twice`,
		`topology: [` + strings.Repeat("a,", 101) + `]`: "the topology has 101 labels, and the limit is 100",
		`roles: [{name: a, count: 1, arrange: [` + strings.Repeat("{even: a},", 101) + `]}]`: "more than 100 arrangements",
	} {
		_, _, err := planfile.ReadProblem(testfiles.Text("f", "{"+text+"}"))
		faults, ok := errors.AsType[*source.Error](err)
		if !ok || !strings.Contains(err.Error(), want) || faults.Faults[0].Position.Line != 1 {
			t.Errorf("%s: got %v, want %q with its place", text, err, want)
		}
	}
}

func TestASurplusSaysWhenItsChoiceIsUnproved(t *testing.T) {
	p := problem(t, `
nodes:
  - {name: a, role: job, cost: 1, labels: {leaf: x}}
  - {name: b, role: job, cost: 9, labels: {leaf: x}}
  - {name: c, role: job, cost: 2, labels: {leaf: z}}
  - {name: d, role: job, cost: 3, labels: {leaf: z}}
roles: [{name: job, count: 2, arrange: [{compact: leaf}]}]`)
	for steps, unproved := range map[int64]bool{1: true, 0: false} {
		p.Steps = steps
		result, err := allocate.Solve(t.Context(), p, allocate.Options{})
		expect(t, err, nil)
		expect(t, strings.Contains(fmt.Sprint(result.Warnings), "within its budget"), unproved)
	}
}
