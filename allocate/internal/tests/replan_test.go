package tests

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
)

func kinds(remedies []allocate.Remedy) (list []allocate.RemedyKind) {
	for _, r := range remedies {
		list = append(list, r.Kind)
	}
	return list
}

func remedies(t *testing.T, p allocate.Problem) []allocate.Remedy {
	return testplan.Must(allocate.Remedies(t.Context(), p, allocate.Options{}))(t)
}

func causes(r allocate.Result) (list []string) {
	for _, c := range r.Changes {
		if c.Cause != "" {
			list = append(list, strings.TrimSpace(fmt.Sprint(c.Node, " ", c.Cause, " ", c.For)))
		}
	}
	return list
}

func TestANewcomerEvictsNoWorkOfItsOwnPriority(t *testing.T) {
	for _, roles := range []string{
		`{name: zebra, count: 2, atomic: true}, {name: aardvark, count: 2, atomic: true}`,
		`{name: zebra, count: 2}, {name: aardvark, count: 2, atomic: true}`,
		`{name: zebra, count: 2}, {name: aardvark, count: 0, max: 2, priority: 9}`,
	} {
		p := lists(t, some(2, "n", "previous: zebra"), roles)
		for _, p.Repack = range []bool{false, true} {
			result := testplan.Solve(t, p)
			expect(t, summary(result), "aardvark:; zebra: n1 n2")
			expect(t, result.Warnings, nil)
		}
	}
}

func TestRunningSeatsGiveWayToAHigherPriority(t *testing.T) {
	p := lists(t, some(3, "gpu", "traits: [CUSTOM_GPU], previous: etcd")+some(3, "idle", ""),
		`{name: etcd, count: 3, priority: 100}, {name: batch, count: 3, traits: [CUSTOM_GPU]}`)
	result := testplan.Solve(t, p)
	expect(t, summary(result), "batch:; etcd: gpu1 gpu2 gpu3")
	expect(t, texts(result.Shortages), []string{"batch needs 3 nodes but can have none; moving running seats would help"})
	expect(t, slices.Contains(texts(remedies(t, p)), "repack 3 running seats: batch gains 3 seats"), true)

	p.Roles[1].Priority = 200
	result = testplan.Solve(t, p)
	expect(t, summary(result), "batch: gpu1 gpu2 gpu3; etcd: idle1 idle2 idle3")
	expect(t, causes(result), []string{"gpu1 preempted batch", "gpu2 preempted batch", "gpu3 preempted batch"})
}

func TestAGangThatHasLostANodeRestartsWhole(t *testing.T) {
	nodes := `{name: x0, labels: {leaf: l1}, previous: job, unavailable: true}, ` + some(2, "x", "labels: {leaf: l1}, previous: job") + some(3, "y", "labels: {leaf: l2}")
	p := lists(t, nodes, gang("job", 3))
	result := testplan.Solve(t, p)
	expect(t, summary(result), "job: y1 y2 y3")
	expect(t, causes(result), []string{"x0 unavailable", "x1 not-whole", "x2 not-whole"})

	p.Roles[0].Sticky = true
	found := kinds(remedies(t, p))
	expect(t, slices.Contains(found, allocate.RestartRole) && slices.Contains(found, allocate.ReturnNodes), true)
}

func TestTheSeatThatIsCheapestToMoveGivesWay(t *testing.T) {
	p := lists(t, `{name: a, previous: db}, {name: b, previous: web}`, `{name: db, count: 1}, {name: web, count: 1}, {name: top, count: 1, priority: 1}`)
	p.Roles[0].MoveCost = 20
	expect(t, summary(testplan.Solve(t, p)), "db: a; top: b; web:")
	p.Roles[1].MoveCost = 21
	expect(t, summary(testplan.Solve(t, p)), "db:; top: a; web: b")
}

func TestADrainedNodeKeepsOnlyItsHolder(t *testing.T) {
	p := lists(t, `{name: a, role: db, drain: true}, {name: b, previous: db, drain: true}, {name: c, drain: true}, {name: d, cost: 9}`,
		`{name: db, count: 2, sticky: true}`)
	result := testplan.Solve(t, p)
	expect(t, summary(result), "db: a d")
	expect(t, causes(result), []string{"b drained"})
}

func TestAMoveThatALimitForcesSaysSo(t *testing.T) {
	p := lists(t, some(2, "a", "labels: {rack: a}, previous: db")+`{name: b, labels: {rack: b}}`, `{name: db, count: 2, spread: [{by: rack, max: 1}]}`)
	for _, p.MaxMoves = range []*int{nil, new(0)} {
		result := testplan.Solve(t, p)
		expect(t, causes(result), []string{"a2 rule"})
		expect(t, strings.Contains(fmt.Sprint(result.Warnings), "max_moves"), false)
	}
}

func TestAPlanKeepsTheWordOfTheFileForRolesThatItOmits(t *testing.T) {
	p := lists(t, `{name: a, previous: db, cost: 9}, {name: b}, {name: c}`, `{name: db, count: 1, sticky: true}, {name: web, count: 1}`)
	p, _ = p.WithPrevious([]allocate.Assignment{{Role: "web", Nodes: []string{"old"}}})
	result := testplan.Solve(t, p)
	expect(t, summary(result), "db: a; web: b")
	expect(t, causes(result), []string{"old gone"})
}

func TestAnArrangementExcludesNoNode(t *testing.T) {
	p := lists(t, `{name: a, labels: {zone: a}, cost: 9}, {name: b}`, `{name: w, count: 2, arrange: [{even: zone}]}`)
	expect(t, summary(testplan.Solve(t, p)), "w: a b")
	p.Roles[0].Count = 1
	expect(t, summary(testplan.Solve(t, p)), "w: a")
}

func TestAShortageCountsDomains(t *testing.T) {
	racks := func(count, size int) (nodes string) {
		for rack := range count {
			nodes += some(size, fmt.Sprint("r", rack, "n"), fmt.Sprintf("labels: {rack: r%d}", rack))
		}
		return nodes
	}
	var tenants []string
	for i := range 9 {
		tenants = append(tenants, fmt.Sprint("t", i))
	}
	for want, text := range map[string]string{
		"that takes 16 more seats, and 15 racks have room for 15": racks(15, 7) +
			`], roles: [{name: a, count: 8}, {name: b, count: 8}], groups: [{name: g, roles: [a, b], spread: [{by: rack, max: 1}]}`,
		"that takes 9 racks, and 8 are to be had": racks(8, 12) + `], roles: [{name: ` + strings.Join(tenants, ", count: 3}, {name: ") +
			`, count: 3}], groups: [{name: g, roles: [` + strings.Join(tenants, ", ") + `], apart: [rack]}`,
		"that takes 7 more seats, and 3 racks have room for 6": racks(3, 5) +
			`], roles: [{name: a, count: 3}, {name: b, count: 4}], groups: [{name: g, roles: [a, b], spread: [{by: rack, max: 2}]}`,
	} {
		p := problem(t, "{nodes: ["+text+"]}")
		p.Steps = 200_000
		if got := fmt.Sprint(testplan.Solve(t, p).Shortages); !strings.Contains(got, want) || remedies(t, p) == nil {
			t.Errorf("got %s and %v, want %q and a remedy", got, remedies(t, p), want)
		}
	}
}

func TestLikeRolesThatAreEvenByCrossingKeysAreProved(t *testing.T) {
	var nodes, roles string
	for i := range 7 {
		nodes += fmt.Sprintf("{name: n%d, labels: {rack: r%d, feed: f%d}}, ", i, i%3, i%2)
	}
	for i := range 4 {
		roles += fmt.Sprintf("{name: r%d, count: 2, arrange: [{even: rack}, {even: feed}]}, ", i)
	}
	p := lists(t, nodes, roles)
	p.Steps = 500_000
	expect(t, testplan.Solve(t, p).Undecided, nil)
}

func TestARemedyAmongTiesSaysWhatSolvingGives(t *testing.T) {
	const compact = "count: 2, arrange: [{compact: rack}, {compact: zone}]"
	p := lists(t, some(2, "n", "labels: {rack: r, zone: z}")+`{name: down, labels: {rack: s, zone: z}, unavailable: true}`,
		`{name: w, `+compact+`}, {name: x, `+compact+`}, {name: y, `+compact+`}, {name: z, count: 2, max: 4, share: 2}`)
	before, found := testplan.Solve(t, p), remedies(t, p)
	expect(t, len(found) > 0, true)
	for _, remedy := range found {
		var want []allocate.Seats
		for i, a := range testplan.Solve(t, remedy.Apply(p)).Assignments {
			if gain := before.Assignments[i].Missing() - a.Missing(); gain != 0 {
				want = append(want, allocate.Seats{Role: a.Role, Count: gain})
			}
		}
		expect(t, remedy.Effects, want)
	}
}

func TestWhySaysThatAPlanCanBeBettered(t *testing.T) {
	p := lists(t, `{name: cheap, cost: 1}, {name: dear, cost: 4}`, `{name: r, count: 1}`)
	worse := allocate.Result{Assignments: []allocate.Assignment{{Role: "r", Nodes: []string{"dear"}}}}
	answer := testplan.Must(allocate.Why(t.Context(), p, worse, "cheap", "r"))(t)
	expect(t, fmt.Sprint(answer.Cause, " ", answer.Objective, " ", answer.By), "better cost 3")
}

func TestVerifyChecksTheLimitOnMovesAgainstPlansThatGrow(t *testing.T) {
	p := problem(t, `{max_moves: 0, roles: [{name: x, count: 2, together: [{by: zone, size: 2}]}],
		nodes: [{name: n1, labels: {zone: a}}, {name: n3, labels: {zone: a}, previous: x}, `+some(2, "m", "labels: {zone: b}")+`]}`)
	elsewhere := allocate.Result{Complete: true, Assignments: []allocate.Assignment{{Role: "x", Nodes: []string{"m1", "m2"}}}}
	_, rejected := errors.AsType[*allocate.PlanError](allocate.Verify(t.Context(), p, elsewhere))
	expect(t, rejected, true)
}

func TestRemediesPreferWhatIsCheap(t *testing.T) {
	p := lists(t, `{name: a, cost: 300000}, {name: b, cost: 2000}`, `{name: r, count: 3}`)
	expect(t, texts(remedies(t, p)), []string{"add 1 node like b: r gains 1 seat"})

	p = lists(t, `{name: a, role: db, unavailable: true}`, `{name: db, count: 1, traits: [CUSTOM_DB]}`)
	expect(t, slices.Contains(kinds(remedies(t, p)), allocate.ReturnNodes), true)
}
