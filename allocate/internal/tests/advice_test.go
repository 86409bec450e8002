package tests

import (
	"errors"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
)

func numberedRacks() (nodes string) {
	for _, room := range []string{"a", "b", "c"} {
		nodes += some(1, room+"x", `labels: {room: `+room+`, rack: "01"}`) + some(1, room+"y", `labels: {room: `+room+`, rack: "02"}`)
	}
	return nodes
}

func TestShortagesAndAdvice(t *testing.T) {
	const threeLeaves = `topology: [spine, leaf], nodes: [`
	under := func(leaf string, count int, more string) string {
		return some(count, leaf+more[:min(1, len(more))], "labels: {spine: s, leaf: "+leaf+"}, "+more)
	}
	for _, c := range []struct {
		name, problem                   string
		shortages, remedies, completion []string
	}{
		{
			name:      "one node for two roles",
			problem:   `nodes: [{name: n, unavailable: true}], roles: [{name: a, count: 1}, {name: b, count: 1}]`,
			shortages: []string{"a needs 1 node but can have none", "b needs 1 node but can have none"},
			remedies: []string{
				"return n to service: a gains 1 seat",
				"add 1 node like n: a gains 1 seat",
				"add 2 nodes like n: a gains 1 seat and b gains 1 seat",
			},
			completion: []string{"return n to service: a gains 1 seat", "add 1 node like n: b gains 1 seat"},
		},
		{
			name:       "one new pdu is enough",
			problem:    `nodes: [` + some(3, "n", "labels: {pdu: p1}") + `], roles: [{name: osd, count: 6, spread: [{by: pdu, max: 3}]}]`,
			shortages:  []string{"osd needs 6 nodes but can have only 3: n1, n2 and n3"},
			remedies:   []string{"add 3 nodes like n1, in a new pdu: osd gains 3 seats"},
			completion: []string{"add 3 nodes like n1, in a new pdu: osd gains 3 seats"},
		},
		{
			name: "a full domain is not spare room",
			problem: `nodes: [{name: a, labels: {pdu: p1}}, ` + some(3, "n", "labels: {pdu: p2}") + `],
			roles: [{name: osd, count: 4, spread: [{by: pdu, max: 2}]}]`,
			shortages:  []string{"osd needs 4 nodes but can have only 3: a; and 2 of the 3 free in p2, by osd's limit per pdu"},
			remedies:   []string{"allow osd one more per pdu: osd gains 1 seat", "add 1 node like a: osd gains 1 seat"},
			completion: []string{"add 1 node like a: osd gains 1 seat"},
		},
		{
			name: "the only GPU went elsewhere",
			problem: `nodes: [{name: cpu}, {name: g, traits: [CUSTOM_GPU]}],
			roles: [{name: any, count: 2, priority: 1}, {name: gpu, count: 3, traits: [CUSTOM_GPU]}]`,
			shortages:  []string{"any and gpu together need 5 nodes but share only 2: cpu and g"},
			remedies:   []string{"add 3 nodes like g: gpu gains 3 seats"},
			completion: []string{"add 3 nodes like g: gpu gains 3 seats"},
		},
		{
			name: "a bound is lowered as little as will do",
			problem: `nodes: [{name: a, properties: {cpus: 8}}, {name: b, properties: {cpus: 24}}],
			roles: [{name: db, count: 1, properties: {cpus: {min: 32}}}]`,
			shortages: []string{"db needs 1 node but can have none"},
			remedies: []string{
				"let db do with \"cpus at least 24\" instead of \"cpus at least 32\": db gains 1 seat",
				"let db do without \"cpus at least 32\": db gains 1 seat",
				"add 1 node with what db requires: db gains 1 seat",
			},
			completion: []string{"add 1 node with what db requires: db gains 1 seat"},
		},
		{
			name:      "racks with one name in each room",
			problem:   `nodes: [` + numberedRacks() + `], roles: [{name: mon, count: 5, spread: [{by: rack, max: 1}]}]`,
			shortages: []string{"mon needs 5 nodes but can have only 2: 2 of the 6 free in 01 and 02, by mon's limit per rack"},
			remedies: []string{
				"declare topology: [room, rack], if each room has its own racks: mon gains 3 seats",
				"allow mon one more per rack: mon gains 2 seats",
				"add 3 nodes like ax1, in 3 new racks: mon gains 3 seats",
			},
			completion: []string{"declare topology: [room, rack], if each room has its own racks: mon gains 3 seats"},
		},
		{
			name: "no leaf is large enough",
			problem: threeLeaves + under("l3", 12, "") + under("l7", 12, "") + under("l7", 6, "role: other") + under("l9", 3, "") + `],
			roles: [` + gang("train", 16) + `]`,
			shortages: []string{"train needs 16 nodes under one leaf, and the most that any has free is 12 (s/l3 and s/l7)"},
			remedies: []string{
				"keep train together by spine instead of leaf: train gains 16 seats",
				"let train span more than one leaf: train gains 16 seats",
				"release l7r1, l7r2, l7r3 and l7r4: train gains 16 seats",
				"add 4 nodes like l31: train gains 16 seats",
			},
			completion: []string{"add 4 nodes like l31: train gains 16 seats"},
		},
		{
			name: "each fits but not both",
			problem: threeLeaves + under("l3", 16, "") + under("l4", 9, "") + under("l5", 9, "") + `],
			roles: [` + gang("a", 16) + gang("b", 16) + `{name: c, count: 1, spread: [{by: leaf, max: 1}]}]`,
			shortages: []string{
				"a and b together need 32 nodes but do not both fit, and can have at most 25: that takes 2 sets of 16 nodes, each in one leaf, and there is room for 1; a and b each need 16 nodes under one leaf, and only s/l3 has 16",
			},
			remedies: []string{
				"keep a together by spine instead of leaf: b gains 16 seats",
				"let a span more than one leaf: b gains 16 seats",
				"keep b together by spine instead of leaf: b gains 16 seats",
				"let b span more than one leaf: b gains 16 seats",
				"add 7 nodes like l51: b gains 16 seats",
			},
			completion: []string{"add 7 nodes like l51: b gains 16 seats"},
		},
		{
			name:    "blocks that are too large",
			problem: `nodes: [` + leaves(6, 6) + `], roles: [{name: job, count: 8, together: [{by: leaf, size: 8}]}]`,
			shortages: []string{
				"job needs 8 nodes but can have none: job needs blocks of 8, each under one leaf, and the most that any has free is 6 (l1 and l2)",
			},
			remedies: []string{
				"give job blocks of 4 per leaf: job gains 8 seats",
				"let job span more than one leaf: job gains 8 seats",
				"add 2 nodes like x1: job gains 8 seats",
			},
			completion: []string{"add 2 nodes like x1: job gains 8 seats"},
		},
		{
			name: "tenants on one rack",
			problem: `nodes: [` + leaves(2, 0) + `], roles: [{name: red, count: 1}, {name: blue, count: 1}],
			groups: [{name: tenants, roles: [red, blue], apart: [leaf]}]`,
			shortages: []string{
				"blue and red together need 2 nodes but do not both fit, and can have at most 1: that takes 2 leafs, and 1 is to be had; the roles of tenants may not share a leaf",
			},
			remedies: []string{
				"let the roles of tenants share a leaf: red gains 1 seat",
				"add 1 node like x1, in a new leaf: red gains 1 seat",
			},
			completion: []string{"add 1 node like x1, in a new leaf: red gains 1 seat"},
		},
		{
			name: "one move too few",
			problem: `max_moves: 0, nodes: [{name: g, traits: [CUSTOM_GPU], previous: web}, {name: idle}],
			roles: [{name: web, count: 1}, {name: gpu, count: 1, traits: [CUSTOM_GPU]}]`,
			shortages: []string{"gpu needs 1 node but can have none: max_moves allows 0 moves"},
			remedies: []string{
				"let gpu do without \"trait CUSTOM_GPU\": gpu gains 1 seat",
				"raise max_moves to 1: gpu gains 1 seat",
				"add 1 node like g: gpu gains 1 seat",
			},
			completion: []string{"raise max_moves to 1: gpu gains 1 seat"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := problem(t, "{"+c.problem+"}")
			advice := testplan.Must(allocate.Advise(t.Context(), p, allocate.Options{}))(t)
			expect(t, texts(testplan.Solve(t, p).Shortages), c.shortages)
			expect(t, texts(advice.Remedies), c.remedies)
			expect(t, texts(advice.Completion), c.completion)
			for _, remedy := range advice.Completion {
				p = remedy.Apply(p)
			}
			expect(t, testplan.Solve(t, p).Complete, true)
		})
	}
}

func TestAHintAtTheTopology(t *testing.T) {
	for _, spread := range []string{`{by: rack, max: 1}`, `{by: rack, max: 1}, {by: room, max: 2}`} {
		p := lists(t, numberedRacks(), `{name: mon, count: 5, spread: [`+spread+`]}`)
		explained := testplan.Must(allocate.Explain(t.Context(), p, testplan.Solve(t, p), allocate.ExplainOptions{}))(t)
		expect(t, texts(explained[0].Hints), []string{"rack=01 is in more than one room; if those are different places, declare topology: [room, rack]"})
		p.Topology = []string{"room", "rack"}
		expect(t, testplan.Solve(t, p).Complete, true)
	}
}

func TestWhyNamesWhoWouldLoseToAnAtomicRole(t *testing.T) {
	p := lists(t, some(2, "n", ""), `{name: first, count: 1, priority: 1}, {name: job, count: 2, atomic: true}`)
	answer := testplan.Must(allocate.Why(t.Context(), p, testplan.Solve(t, p), "n2", "job"))(t)
	expect(t, answer.String(), "n2 could take job, but then first loses 1 seat and job gains 2 seats")
}

func TestExplainCountsAlternativesAsOneFilter(t *testing.T) {
	p := lists(t, `{name: a, labels: {vendor: acme}}, {name: b, traits: [CUSTOM_NEW]}, {name: c}`,
		`{name: r, count: 3, any_of: [{labels: {vendor: acme}}, {traits: [CUSTOM_NEW]}]}`)
	x := testplan.Must(allocate.Explain(t.Context(), p, testplan.Solve(t, p), allocate.ExplainOptions{}))(t)[0]
	expect(t, texts(x.Filters), []string{"one of: (label vendor=acme) or (trait CUSTOM_NEW)"})
	expect(t, x.Filters[0].Left, 2)
	expect(t, texts(x.Misses), []string{"c lacks label vendor=acme (required by the nearest of its alternatives)"})
}

func TestQuestionsSayWhatTheyLeaveUndecided(t *testing.T) {
	p := fleetgen.Placement("planted", 2048, 1, 1)
	p.Steps = 1
	result := testplan.Solve(t, p)
	expect(t, result.Complete || result.Shortages != nil, false)
	expect(t, result.Undecided.Objective, allocate.AtomicObjective)

	_, err := allocate.Critical(t.Context(), p)
	if open, ok := errors.AsType[*allocate.UndecidedError](err); !ok || open.Names != nil {
		t.Errorf("Critical: %v", err)
	}
	p = lists(t, leaves(12, 12), gang("a", 5)+gang("b", 5)+gang("c", 4)+gang("d", 4)+gang("e", 3)+gang("f", 2))
	p.Steps = 1
	room, err := allocate.Headroom(t.Context(), p)
	if open, ok := errors.AsType[*allocate.UndecidedError](err); !ok || open.Names == nil || len(room) != len(p.Roles) {
		t.Errorf("Headroom: %v", err)
	}
}

func TestVerifyWantsEveryChange(t *testing.T) {
	p := lists(t, `{name: a, previous: r}, {name: b, previous: r}`, `{name: r, count: 1}`)
	result := testplan.Solve(t, p)
	expect(t, result.Changes[1].Kind, allocate.Release)
	result.Changes = result.Changes[:1]
	expect(t, texts(testplan.Faults(allocate.Verify(t.Context(), p, result))), []string{`the changes leave out that node "b" no longer has its previous role "r"`})
}

func TestVerifyRejectsBrokenRules(t *testing.T) {
	const fleet = `nodes: [{name: a, labels: {rack: r1}, previous: x}, {name: b, labels: {rack: r1}}, {name: c, labels: {rack: r2}}, {name: d}], `
	const two = `roles: [{name: x, count: 1}, {name: y, count: 1}], `
	for _, c := range []struct {
		rules string
		x, y  []string
		want  string
	}{
		{`roles: [{name: x, count: 1, max: 2}]`, []string{"a", "b", "c"}, nil, `role "x" has 3 nodes, and its max is 2`},
		{`roles: [{name: x, count: 2, together: [{by: rack}]}]`, []string{"a", "c"}, nil, `role "x" must be together by "rack", but is in 2 of them`},
		{`roles: [{name: x, count: 2, together: [{by: rack, size: 2}]}]`, []string{"a"}, nil, `role "x" has 1 nodes with "rack" = "r1", which is not a multiple of 2`},
		{`roles: [{name: x, count: 1, spread: [{by: rack, max: 1}]}]`, []string{"d"}, nil, `node "d" cannot take role "x": it lacks a label that the role is placed by`},
		{`roles: [{name: x, count: 1, sticky: true}]`, []string{"b"}, nil, `node "a" holds role "x", and must stay in it`},
		{`roles: [{name: x, count: 1, any_of: [{labels: {rack: r2}}]}]`, []string{"a"}, nil, `node "a" cannot take role "x": it meets none of the role's alternatives`},
		{`max_moves: 0, roles: [{name: x, count: 1}]`, []string{"b"}, nil, `the plan keeps 0 nodes in their previous role where 1 could stay, and max_moves is 0`},
		{two + `groups: [{name: g, roles: [x, y], apart: [rack]}]`, []string{"a"}, []string{"b"}, `group "g" must be apart by "rack", but 2 of its roles are in "r1"`},
		{two + `groups: [{name: g, roles: [x, y], spread: [{by: rack, max: 1}]}]`, []string{"a"}, []string{"b"}, `group "g" has 2 nodes with "rack" = "r1", and its limit is 1`},
		{two + `groups: [{name: g, roles: [x, y], atomic: true}]`, []string{"a"}, nil, `group "g" is atomic, but is given new nodes without being complete`},
	} {
		plan := []allocate.Assignment{{Role: "x", Nodes: c.x}}
		if c.y != nil {
			plan = append(plan, allocate.Assignment{Role: "y", Nodes: c.y})
		}
		_, err := allocate.Evaluate(t.Context(), problem(t, "{"+fleet+c.rules+"}"), plan)
		expect(t, texts(testplan.Faults(err)), []string{c.want})
	}
}

func TestAShortageLeavesOutARoleThatPlaysNoPart(t *testing.T) {
	p := lists(t, leaves(2, 1), `{name: a, count: 1}, {name: b, count: 3, together: [{by: leaf}]}`)
	expect(t, texts(testplan.Solve(t, p).Shortages), []string{"b needs 3 nodes under one leaf, and the most that any has free is 2 (l1)"})
}

func TestWhyBlamesTheRuleThatIsInTheWay(t *testing.T) {
	p := lists(t, `{name: h, role: a, labels: {leaf: l1}}, {name: n, labels: {leaf: l2}}`, `{name: a, count: 1, max: 2, atomic: true, together: [{by: leaf}]}`)
	expect(t, testplan.Must(allocate.Why(t.Context(), p, testplan.Solve(t, p), "n", "a"))(t).Cause, allocate.BreaksRule)
}

func TestHeadroomOfRolesThatAreShortOrRefused(t *testing.T) {
	headroom := func(p allocate.Problem) int { return testplan.Must(allocate.Headroom(t.Context(), p))(t)[0].Count }
	expect(t, headroom(lists(t, `{name: h, role: a, labels: {leaf: l3}}, `+leaves(2, 0), `{name: a, count: 2, together: [{by: leaf, size: 2}]}`)), 0)

	p := problem(t, `{nodes: [`+some(2, "h", "role: a")+`], roles: [{name: a, count: 1}, {name: b, count: 1}], groups: [{name: g, roles: [a, b], atomic: true}]}`)
	expect(t, headroom(p), 1)
	p.MaxMoves = new(9)
	expect(t, headroom(p), 1)
}

func TestOneAdditionCompletesManyRequestsThatNoNodeFits(t *testing.T) {
	var roles string
	for _, name := range "abcdefghij" {
		roles += `{name: r` + string(name) + `, count: 1, traits: [CUSTOM_GPU]}, `
	}
	advice := testplan.Must(allocate.Advise(t.Context(), lists(t, `{name: cpu}`, roles), allocate.Options{}))(t)
	expect(t, len(advice.Completion), 1)
	expect(t, len(advice.Completion[0].Add), 10)
}
