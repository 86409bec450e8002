package tests

import (
	"errors"
	"fmt"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
)

func explain(t *testing.T, p allocate.Problem) allocate.Explanation {
	t.Helper()
	return testplan.Must(allocate.Explain(t.Context(), p, testplan.Solve(t, p), allocate.ExplainOptions{}))(t)[0]
}

func TestAFailureAccountsForEveryNodeNearestFirst(t *testing.T) {
	x := explain(t, lists(t, `{name: k1, properties: {memory: 16GiB}, labels: {boot: bios}},
	  {name: k2, properties: {memory: 32GiB}, labels: {boot: bios}}, {name: k3},
	  {name: k4, properties: {memory: 64GiB}, labels: {boot: uefi}, unavailable: true, reason: in maintenance},
	  {name: k5, properties: {memory: 128GiB}, labels: {boot: bios}}`,
		`{name: db, count: 1, properties: {memory: {min: 64GiB}}, labels: {boot: uefi}}`))
	expect(t, texts(x.Misses), []string{
		"k4 fits, but is unavailable (in maintenance)",
		"k5 has label boot=bios, needs uefi",
		"k2 has memory 32GiB, needs at least 64GiB; has label boot=bios, needs uefi",
		"k1 has memory 16GiB, needs at least 64GiB; has label boot=bios, needs uefi",
		"k3 has no known memory, needs at least 64GiB; lacks label boot=uefi",
	})
	var funnel []string
	for _, filter := range x.Filters {
		funnel = append(funnel, fmt.Sprint(filter.Condition, ": ", filter.Meet, filter.Left))
	}
	expect(t, funnel, []string{"memory at least 64GiB: 1 1", "label boot=uefi: 0 0"})
	expect(t, []int{x.Free, x.Unavailable, x.Eligible}, []int{4, 1, 0})
	expect(t, x.Misses[2].Mismatches[0].Actual.String(), "32GiB")
}

func TestHintsNameWhatWasMeant(t *testing.T) {
	const node = `{name: a, traits: [CUSTOM_GPU], properties: {cpus: 4}, labels: {zone: east, compute_profile: 1}}`
	for require, want := range map[string][]string{
		`traits: [CUSTOM_GPUS]`:         {"no node has the trait CUSTOM_GPUS; did you mean CUSTOM_GPU?"},
		`traits: [CUSTOM_TAPE]`:         {"no node has the trait CUSTOM_TAPE"},
		`properties: {cpu: 4}`:          {"no node has the property cpu; did you mean cpus?"},
		`labels: {znoe: east}`:          {"no node has the label znoe; did you mean zone?"},
		`labels: {zone: East}`:          {"no node has the label zone=East; did you mean zone=east?"},
		`profile: comptue`:              {"no node has the label comptue_profile; did you mean compute_profile?"},
		`spread: [{by: zones, max: 1}]`: {"no node has the label zones; did you mean zone?"},
		`traits: ["!CUSTOM_GPU"]`:       nil,
		`properties: {cpus: 8}`:         nil,
	} {
		expect(t, texts(explain(t, lists(t, node, `{name: r, count: 1, `+require+`}`)).Hints), want)
	}
}

func TestSurgeCountsOnlyFreeNodes(t *testing.T) {
	p := lists(t, `{name: a, role: web}, {name: b, role: web}, {name: c, role: web}, {name: d}, {name: e}`, `{name: web, count: 3}`)
	surge := func(count int) allocate.Result {
		return testplan.Must(allocate.Surge(t.Context(), p, []allocate.Seats{{Role: "web", Count: count}}, allocate.Options{}))(t)
	}
	expect(t, texts(surge(3).Shortages), []string{"web needs 6 nodes but can have only 5: a, b, c, d and e"})
	expect(t, surge(3).Assignments[0].Missing(), 1)
	expect(t, surge(0).Complete, true)
	expect(t, surge(0).Changes, []allocate.Change{
		{Kind: allocate.Keep, Node: "a", Role: "web", Holder: true},
		{Kind: allocate.Keep, Node: "b", Role: "web", Holder: true},
		{Kind: allocate.Keep, Node: "c", Role: "web", Holder: true},
	})
	expect(t, testplan.Must(allocate.Headroom(t.Context(), p))(t), []allocate.Seats{{Role: "web", Count: 2}})
}

func TestCriticalNeedsACompletePlan(t *testing.T) {
	if _, err := allocate.Critical(t.Context(), lists(t, `{name: a}`, `{name: r, count: 2}`)); !errors.Is(err, allocate.ErrIncomplete) {
		t.Errorf("got %v", err)
	}
}

func TestWhy(t *testing.T) {
	for _, c := range []struct {
		cause              allocate.Cause
		nodes, roles, want string
	}{
		{allocate.Assigned, `{name: n}`, `{name: r, count: 1}`, "n has the role r"},
		{allocate.Unfit, `{name: n, role: other}`, `{name: r, count: 1, traits: [CUSTOM_A]}`, "n cannot take r: it holds other; lacks trait CUSTOM_A"},
		{allocate.RoleFull, `{name: n}, {name: h, role: r}`, `{name: r, count: 1}`, "n qualifies for r, but that role has no seat beyond its holders"},
		{
			allocate.DomainFull, `{name: n, labels: {rack: x}}, {name: h, role: r, labels: {rack: x}}`,
			`{name: r, count: 2, spread: [{by: rack, max: 1}]}`, "n qualifies for r, but that role is at its limit in rack x",
		},
		{allocate.OnlyChecked, `{name: n}`, `{name: r, count: 1}`, "n qualifies for r, but the plan only counts holders"},
		{allocate.Incomplete, `{name: n}`, `{name: r, count: 2, atomic: true}`, "n qualifies for r, but that role is atomic and cannot be completed"},
		{
			allocate.LosesSeats, `{name: n}`, `{name: r, count: 1}, {name: top, count: 1, priority: 1}`,
			"n could take r instead of top, but then r gains 1 seat and top loses 1 seat",
		},
		{allocate.Disturbs, `{name: n}, {name: o, previous: r}`, `{name: r, count: 1}`, "n could take r, but then a running seat would move for work of no higher priority"},
		{
			allocate.MovesNodes, `{name: n}, {name: o, previous: r}, {name: p, previous: r}`, `{name: r, count: 1, max: 2}`,
			"n could take r, but then 1 more node would leave a previous role",
		},
		{allocate.CostsMore, `{name: n, cost: 3}, {name: o, cost: 1}`, `{name: r, count: 1}`, "n could take r, but then the plan would cost 2 more"},
		{allocate.Tie, `{name: n}, {name: a}`, `{name: r, count: 1}`, "n could take r in a plan that is as good; the tie went the other way"},
	} {
		t.Run(string(c.cause), func(t *testing.T) {
			p := lists(t, c.nodes, c.roles)
			result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{CheckOnly: c.cause == allocate.OnlyChecked}))(t)
			answer := testplan.Must(allocate.Why(t.Context(), p, result, "n", "r"))(t)
			expect(t, answer.Cause, c.cause)
			expect(t, answer.String(), c.want)
		})
	}
}

func TestRemedies(t *testing.T) {
	for _, c := range []struct {
		name, nodes, roles string
		want               []string
	}{
		{"none for a complete plan", `{name: a}`, `{name: r, count: 1}`, nil},
		{
			"only as many nodes as help", `{name: a, unavailable: true}, {name: b, unavailable: true}, {name: c, role: web}`,
			`{name: db, count: 1, priority: 1}, {name: web, count: 1}`,
			[]string{"return a to service: db gains 1 seat", "add 1 node like a: db gains 1 seat", "release c: db gains 1 seat and web loses 1 seat"},
		},
		{
			"no release that only moves the shortage", `{name: c, role: web}`, `{name: db, count: 1}, {name: web, count: 1}`,
			[]string{"add 1 node like c: db gains 1 seat"},
		},
		{
			"only the condition that is in the way", `{name: a, traits: [CUSTOM_A]}`, `{name: db, count: 1, traits: [CUSTOM_A, CUSTOM_B]}`,
			[]string{`let db do without "trait CUSTOM_B": db gains 1 seat`, "add 1 node with what db requires: db gains 1 seat"},
		},
		{
			"a limit", `{name: a, labels: {rack: x}}, {name: b, labels: {rack: x}}`, `{name: db, count: 3, spread: [{by: rack, max: 1}]}`,
			[]string{"add 2 nodes like a, in 2 new racks: db gains 2 seats", "allow db one more per rack: db gains 1 seat"},
		},
		{
			"all the seats of an atomic role", `{name: a}`, `{name: db, count: 3, atomic: true}`,
			[]string{"add 2 nodes like a: db gains 3 seats"},
		},
		{
			"no invented devices", `{name: a}`, `{name: db, count: 1, devices: {disk: {any: {type: ssd}}}}`,
			[]string{`let db do without "at least 1 disk with type ssd": db gains 1 seat`},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, texts(testplan.Must(allocate.Remedies(t.Context(), lists(t, c.nodes, c.roles), allocate.Options{}))(t)), c.want)
		})
	}
}

// Without its holder, db would stay on the only node that train can take.
func TestASurplusRunningSeatCanMakeAHolderCritical(t *testing.T) {
	p := problem(t, `{nodes: [{name: a, role: db}, {name: b, previous: db, traits: [CUSTOM_GPU]}, {name: c}],
		roles: [{name: db, count: 1}, {name: train, count: 1, traits: [CUSTOM_GPU]}]}`)
	expect(t, testplan.Must(allocate.Critical(t.Context(), p))(t), []string{"a", "b"})
}
