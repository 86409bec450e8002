package tests

import (
	"errors"
	"fmt"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/config/source"
)

const fragmented = `
nodes:
  - {name: h1, properties: {cpus: 8, memory: 96GiB}, role: {web: 3}}
  - {name: h2, properties: {cpus: 8, memory: 40GiB}}
  - {name: h3, properties: {cpus: 8, memory: 128GiB}, unavailable: true}
catalog:
  - {name: large, cost: 96, max: 0, properties: {cpus: 8, memory: 64GiB}}
  - {name: small, cost: 20, properties: {cpus: 2, memory: 16GiB}}
roles:
  - {name: web, count: 3, uses: {cpus: 1, memory: 16GiB}}
  - {name: db, count: 1, uses: {cpus: 4, memory: 64GiB}}
`

func TestAnExplanationSaysWhichResourceEachNodeLacks(t *testing.T) {
	x := explain(t, problem(t, fragmented))
	var funnel []string
	for _, filter := range x.Filters {
		funnel = append(funnel, fmt.Sprint(filter, ": ", filter.Meet, filter.Left))
	}
	expect(t, funnel, []string{"4 of cpus free: 2 2", "64GiB of memory free: 0 0"})
	expect(t, texts(x.Misses), []string{
		"h3 fits, but is unavailable",
		"h1 has 48GiB of memory free, needs 64GiB",
		"h2 has 40GiB of memory free, needs 64GiB",
		"small#1 has 2 of cpus free, needs 4; has 16GiB of memory free, needs 64GiB",
	})
}

func TestHintsNameTheResourceOrNodeThatWasMeant(t *testing.T) {
	const node = `{name: host-a, properties: {cpus: 4}, capacity: {licences: 2}}`
	for role, want := range map[string][]string{
		`uses: {licenses: 1}`:                     {"no node has the property licenses; did you mean licences?"},
		`uses: {licences: 3}`:                     nil,
		`uses: {gpus: 1}`:                         {"no node has the property gpus"},
		`uses: {cpus: 1}, labels: {node: host_a}`: {"no node has the label node=host_a; did you mean node=host-a?"},
	} {
		expect(t, texts(explain(t, lists(t, node, `{name: r, count: 1, `+role+`}`)).Hints), want)
	}
}

func advice(t *testing.T, text string) allocate.Advice {
	t.Helper()
	return testplan.Must(allocate.Advise(t.Context(), problem(t, text), allocate.Options{}))(t)
}

func TestRemediesForALackOfRoom(t *testing.T) {
	got := advice(t, fragmented)
	expect(t, texts(got.Remedies), []string{
		"return h3 to service: db gains 1 seat",
		"buy 1 more of large for 96, by raising its max to 1: db gains 1 seat",
		"add 1 node like h3: db gains 1 seat",
		"give h1 room for 112GiB of memory in all: db gains 1 seat",
		"release h1: db gains 1 seat",
		"let a seat of db do with 48GiB of memory: db gains 1 seat",
	})
	expect(t, texts(got.Completion), []string{"return h3 to service: db gains 1 seat"})
}

func TestRemediesForASkewAndForRunningSeats(t *testing.T) {
	expect(t, texts(advice(t, `
nodes:
  - {name: a, properties: {cpus: 8}, labels: {zone: a}}
  - {name: b, properties: {cpus: 1}, labels: {zone: b}}
roles: [{name: web, count: 5, uses: {cpus: 1}, spread: [{by: zone, skew: 1}]}]`).Remedies), []string{
		"add 1 node like a, in a new zone: web gains 2 seats",
		"give b room for 2 of cpus in all: web gains 2 seats",
		"let a seat of web do with 0.5 of cpus: web gains 2 seats",
		"allow web a skew of 3 by zone: web gains 2 seats",
	})
	expect(t, texts(advice(t, `
nodes:
  - {name: a, properties: {cpus: 4}, previous: web}
  - {name: b, properties: {cpus: 4}, previous: web}
roles: [{name: web, count: 2, uses: {cpus: 1}}, {name: db, count: 1, uses: {cpus: 4}}]`).Completion), []string{"repack 1 running seat: db gains 1 seat"})
}

func TestTheLargestOfEquallyCheapNodesIsCopied(t *testing.T) {
	expect(t, texts(advice(t, `
nodes: [{name: a, properties: {cpus: 2}}, {name: b, properties: {cpus: 8}}]
roles: [{name: web, count: 3, uses: {cpus: 2}, spread: [{by: node, max: 1}]}]`).Completion), []string{"add 1 node like b: web gains 1 seat"})
}

func TestWhyOnSharedNodes(t *testing.T) {
	const consolidated = `
consolidate: true
nodes:
  - {name: h1, cost: 10, properties: {cpus: 4}, previous: {web: 2}}
  - {name: h2, cost: 15, properties: {cpus: 4}, previous: web}
catalog: [{name: big, cost: 30, properties: {cpus: 8}}, {name: huge, cost: 50, properties: {cpus: 10}}]
roles: [{name: web, count: 3, uses: {cpus: 1}}, {name: db, count: 1, uses: {cpus: 8}}]`
	const overloaded = `
balance: [{resource: cpus, at: 50}]
nodes: [{name: h1, properties: {cpus: 4}, previous: {web: 3}}, {name: h2, properties: {cpus: 4}}, {name: h3, properties: {cpus: 1}}]
roles: [{name: web, count: 4, uses: {cpus: 1}}]`
	const crowded = `
nodes: [{name: h1, properties: {cpus: 4}}]
roles: [{name: web, count: 2, priority: 1, uses: {cpus: 1}}, {name: db, count: 1, uses: {cpus: 4}}]`
	const atomic = `
nodes: [{name: h1, properties: {cpus: 6}}, {name: h2, properties: {cpus: 2}}]
roles: [{name: db, count: 1, priority: 1, uses: {cpus: 3}}, {name: job, count: 2, atomic: true, uses: {cpus: 3}}]`
	const blocks = `
nodes: [{name: h1, labels: {rack: r1}, properties: {cpus: 2}}]
roles: [{name: job, count: 2, uses: {cpus: 2}, together: [{by: rack, size: 2}]}]`
	for _, c := range []struct{ problem, node, role, want string }{
		{atomic, "h1", "job", "h1 could take job, but then db loses 1 seat and job gains 2 seats"},
		{blocks, "h1", "job", "h1 qualifies for job, but no plan that gives it that role obeys every rule"},
		{fragmented, "h1", "db", "h1 cannot take db: it has 48GiB of memory free, needs 64GiB"},
		{consolidated, "h2", "web", "h2 is emptied. It could take web, but then the plan would spend 5 more"},
		{consolidated, "big#1", "db", "big#1 has the role db. It is bought: with fewer of big, the plan would spend 20 more"},
		{consolidated, "huge#1", "db", "huge#1 is not bought. It could take db, but then the plan would spend 20 more"},
		{overloaded, "h1", "web", "h1 has the role web. It uses 3 of cpus, above its line of 2 (50%); if it were kept to that, a running seat would move for work of no higher priority"},
		{overloaded, "h3", "web", "h3 could take web, but then the nodes would use more above the line"},
		{crowded, "h1", "db", "h1 could take db if other seats made room (it has 2 of cpus free, needs 4), but then db gains 1 seat and web loses 2 seats"},
	} {
		p := problem(t, c.problem)
		expect(t, testplan.Must(allocate.Why(t.Context(), p, testplan.Solve(t, p), c.node, c.role))(t).String(), c.want)
	}
	p := problem(t, fragmented)
	if _, err := allocate.Why(t.Context(), p, testplan.Solve(t, p), "large#1", "db"); !errors.Is(err, source.Dangling) {
		t.Errorf("a node beyond its entry's max gives the error %v", err)
	}
}

func TestSeatsAndEntriesAreCheckedForSpelling(t *testing.T) {
	const web = "\nroles: [{name: web, count: 1, uses: {cpus: 1}, spread: [{by: rack, max: 1}]}]"
	for _, fleet := range []string{
		`nodes: [{name: a, role: {Web: 2}}]`,
		`nodes: [{name: a, previous: {w-e-b: 2}}]`,
		`nodes: [{name: a, properties: {cpus: 8}, capacity: {cpu: 4}}]`,
		`catalog: [{name: large, properties: {cpus: 8}, capacity: {CPUs: 4}}]`,
		`catalog: [{name: large}, {name: Large}]`,
		"nodes: [{name: a, labels: {rack: r1}}]\ncatalog: [{name: large, labels: {rack: R1}}]",
		"nodes: [{name: a, labels: {zone: a, rack: r1}}]\ncatalog: [{name: large, labels: {zone: b, rack: r1}}]",
	} {
		if _, err := allocate.Solve(t.Context(), problem(t, fleet+web), allocate.Options{}); !errors.Is(err, source.Conflict) {
			t.Errorf("%s gives the error %v", fleet, err)
		}
	}
	warnings := testplan.Solve(t, problem(t, `
catalog: [{name: large, traits: [CUSTOM_SPOT], properties: {cpus: 1}, capacity: {gpus: 1}}]
roles: [{name: web, count: 1, uses: {cpus: 1}, traits: ["!CUSTOM_SPOTS"]}]`)).Warnings
	if len(warnings) != 1 || warnings[0].Kind != source.Suspect {
		t.Errorf("the warnings are %v", warnings)
	}
}

func TestARoleThatIsSetAsideKeepsItsRoom(t *testing.T) {
	sound := problem(t, `
balance: [{resource: cpus}]
nodes: [{name: a, properties: {cpus: 4, memory: 8GiB}, previous: {bad: 3}}, {name: b, properties: {cpus: 1, memory: 8GiB}}]
roles: [{name: bad, count: 4, uses: {cpus: 1}}, {name: good, count: 3, uses: {cpus: 1, memory: 1GiB}}]`)
	for want, spoil := range map[string]func(*allocate.Role){
		"bad: a a a; good: a b": func(r *allocate.Role) { r.Share = -1 },
		"bad: a a a; good: b":   func(r *allocate.Role) { r.Uses = r.Uses.With("memory", r.Uses.Get("cpus")) },
	} {
		p := sound
		p.Roles = []allocate.Role{sound.Roles[0], sound.Roles[1]}
		spoil(&p.Roles[0])
		rest, faults, err := allocate.SetAside(t.Context(), p)
		if err != nil || len(faults) != 1 || faults[0].Subjects[0] != "bad" {
			t.Fatalf("the faults are %v, and the error %v", faults, err)
		}
		expect(t, summary(testplan.Solve(t, rest)), want)
	}
}

// Either seat could stay on the overfull node, and only if the large one does is a node to spare.
func TestANodeIsNotCalledCriticalForAGuessAtWhatStays(t *testing.T) {
	p := problem(t, `{nodes: [{name: a, capacity: {cpus: 3}, previous: {large: 1, small: 1}}, {name: b, capacity: {cpus: 4}}, {name: c, capacity: {cpus: 4}}],
		roles: [{name: large, count: 2, uses: {cpus: 3}}, {name: small, count: 1, uses: {cpus: 1}}]}`)
	for _, p.Steps = range []int64{1, 0} {
		critical, _ := allocate.Critical(t.Context(), p)
		expect(t, critical, nil)
	}
}
