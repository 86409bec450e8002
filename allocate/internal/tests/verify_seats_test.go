package tests

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/profile"
)

const auditedSeats = `
consolidate: true
balance: [{resource: cpus, at: 50}, {resource: memory}]
nodes:
  - {name: a, properties: {cpus: 1, memory: 8GiB}, capacity: {cpus: 4}, labels: {zone: x}, cost: 5, role: {agent: 2}, previous: {web: 1}}
  - {name: b, properties: {cpus: 2, memory: 8GiB}, labels: {zone: y}, cost: 7, taints: [old], previous: {web: 1}}
  - {name: c, properties: {cpus: 8}, labels: {zone: x}, previous: {web: 2}, drain: true}
  - {name: d, labels: {zone: x}, previous: gone}
  - {name: e, properties: {cpus: 8}, labels: {zone: x}, role: other}
catalog:
  - {name: large, cost: 11, max: 1, properties: {cpus: 4, memory: 4GiB}, labels: {zone: y}}
roles:
  - {name: agent, count: 2, uses: {cpus: 0.1}}
  - {name: db, count: 1, uses: {cpus: 2, memory: 4GiB}, prefer: [{labels: {node: "large#1"}, weight: 2}]}
  - {name: train, count: 1}
  - {name: web, count: 3, uses: {cpus: 1}, spread: [{by: zone, skew: 1}]}
groups:
  - {name: noisy, roles: [web, db], apart: [node]}
`

func seatsResult() allocate.Result {
	r := allocate.Result{Complete: true, Edition: 1, Cost: 7 + 11 - 2, Spend: 5 + 7 + 1 + 11, Emptied: []string{"c"}}
	giving("agent a a", "db large#1", "train d", "web a a b")(&r)
	r.Bought = []allocate.Purchase{{Entry: "large", Nodes: []string{"large#1"}}}
	r.Changes = []allocate.Change{
		{Kind: allocate.Keep, Node: "a", Role: "agent", Holder: true}, {Kind: allocate.Keep, Node: "a", Role: "agent", Holder: true},
		{Kind: allocate.Keep, Node: "a", Role: "web"}, {Kind: allocate.Bind, Node: "a", Role: "web"},
		{Kind: allocate.Keep, Node: "b", Role: "web"},
		{Kind: allocate.Lose, Node: "c", From: "web"}, {Kind: allocate.Lose, Node: "c", From: "web"},
		{Kind: allocate.Move, Node: "d", Role: "train", From: "gone"},
		{Kind: allocate.Bind, Node: "large#1", Role: "db"},
	}
	return r
}

func TestVerifyCountsSeats(t *testing.T) {
	p, r := problem(t, auditedSeats), seatsResult()
	bare := allocate.Result{Complete: true, Cost: r.Cost, Assignments: r.Assignments}
	for _, result := range []allocate.Result{r, bare} {
		if err := allocate.Verify(t.Context(), p, result); err != nil {
			t.Error(err)
		}
	}
	score := testplan.Score(t, p, r)
	expect(t, []int64{int64(score.Kept), score.Spend, score.Cost}, []int64{2, r.Spend, r.Cost})
	// Node a uses 2.2 of 4 CPUs. The line of memory is at 25% + 5, and large#1 is full.
	expect(t, fmt.Sprint(score.Balance), fmt.Sprint([]*big.Rat{big.NewRat(2, 10), big.NewRat(70*4<<30, 100)}))
}

func TestVerifyRejectsSeats(t *testing.T) {
	p := problem(t, auditedSeats)
	for _, c := range []struct {
		want  string
		forge forgery
	}{
		{`no node "large#01"`, giving("db large#01")},
		{`buys 2 of "large", and its max is 1`, giving("train large#2")},
		{`"a" holds 2 seats of role "agent"`, giving("agent a")},
		{`"c" is drained`, giving("web a b c")},
		{`"e" holds role "other"`, giving("web a b e")},
		{`"a" has 5 seats, but role "train" takes a whole node`, giving("train a")},
		{`"a" has room for 4 of "cpus", and its seats use 4.2`, giving("db a")},
		{`"d" has room for 0B of "memory", and its seats use 4GiB`, giving("db d", "train")},
		{`"b" cannot take role "web": it has the taint`, giving("web a b b")},
		{`"web" has 2 seats with "zone" = "x" and 0 in "y", and its skew is 1`, giving("web a a")},
		{`"noisy" must be apart by "node", but 2 of its roles are in "large#1"`, giving("web a b large#1")},
		{`"web" has 4 seats, and its count is 3`, giving("db", "web a a b large#1")},

		{`spends 24, not 23`, func(r *allocate.Result) { r.Spend-- }},
		{`saves -10, not 1`, func(r *allocate.Result) { r.Saving = 1 }},
		{`buys 0 of "large", which are not the 1`, func(r *allocate.Result) { r.Bought[0].Entry = "small" }},
		{`empties node "b"`, func(r *allocate.Result) { r.Emptied = []string{"b", "c"} }},
		{`leaves out that it empties node "c"`, func(r *allocate.Result) { r.Emptied = []string{"b"} }},
		{`leave out 1 of the assigned seats`, func(r *allocate.Result) { r.Changes = r.Changes[1:] }},
		{`"keep" of node "a"`, func(r *allocate.Result) { r.Changes[3].Kind = allocate.Keep }},
		{`"release" of node "c"`, func(r *allocate.Result) { r.Changes[5].Kind = allocate.Release }},
		{`"c" no longer has its previous role "web"`, func(r *allocate.Result) { r.Changes = slices.Delete(r.Changes, 5, 6) }},
		{`no proof covers`, func(r *allocate.Result) { r.Proof = &allocate.Proof{} }},
		{`can have 2, but the plan gives them 3`, func(r *allocate.Result) {
			r.Shortages = []allocate.Shortage{{Roles: []string{"web"}, Need: 3, Have: 2, Obstacles: []allocate.Obstacle{{Rule: allocate.RoomRule}}}}
		}},
	} {
		result := seatsResult()
		c.forge(&result)
		if err := allocate.Verify(t.Context(), p, result); testplan.Faults(err) == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %s, got %v", c.want, err)
		}
	}
}

func TestVerifyRecountsALack(t *testing.T) {
	p := lists(t, `{name: a, properties: {cpus: 4}, role: {web: 1}}, {name: b, properties: {cpus: 1}}`, `{name: web, count: 3, uses: {cpus: 2}}`)
	for want, lack := range map[string]allocate.Lack{
		"<nil>":                                     {Need: profile.Number(4), Free: profile.Number(3), Largest: profile.Number(2)},
		`need 6 of "cpus", but they need 4`:         {Need: profile.Number(6)},
		`2 of "cpus" is free, but 3 is`:             {Need: profile.Number(4), Free: profile.Number(2)},
		`more than 1 of "cpus" free, but one has 2`: {Need: profile.Number(4), Largest: profile.Number(1)},
	} {
		var r allocate.Result
		giving("web a a")(&r)
		lack.Resource = "cpus"
		r.Shortages = []allocate.Shortage{{Roles: []string{"web"}, Need: 3, Have: 2, Obstacles: []allocate.Obstacle{{Rule: allocate.RoomRule}}, Lack: &lack}}
		if err := allocate.Verify(t.Context(), p, r); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestVerifyCountsMovedSeats(t *testing.T) {
	p := lists(t, `{name: a, properties: {cpus: 4}, previous: {web: 3}}, {name: b, properties: {cpus: 4}}`, `{name: web, count: 3, uses: {cpus: 1}}`)
	p.MaxMoves = new(1)
	for plan, want := range map[string]string{"web a a b": "<nil>", "web a b b": "keeps 1 seats in their previous role where 3 could stay"} {
		r := allocate.Result{Complete: true}
		giving(plan)(&r)
		if err := allocate.Verify(t.Context(), p, r); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

// Each set of ten nodes is shared by ten roles, but one role fills the first thousand nodes and is in half of the groups.
func BenchmarkEvaluateManySeats(b *testing.B) {
	const nodes, each, ofLarge, groups = 70_000, 10, 1000, 200_000
	cpus := func(n int64) profile.Properties { return profile.Properties{}.With("cpus", profile.Number(n)) }
	var p allocate.Problem
	p.Limits.Roles = groups
	plan := make([]allocate.Assignment, nodes)
	for i := range nodes {
		name := fmt.Sprint("n", i)
		p.Nodes = append(p.Nodes, allocate.Node{Name: name, Properties: cpus(each), Labels: profile.Labels{}.With("zone", fmt.Sprint(i%2))})
		for r := i / each * each; r < (i/each+1)*each; r++ {
			if i < ofLarge {
				plan[0].Nodes = append(plan[0].Nodes, name)
			} else {
				plan[r].Nodes = append(plan[r].Nodes, name)
			}
		}
	}
	for r := range plan {
		plan[r].Role = fmt.Sprint("r", r)
		p.Roles = append(p.Roles, allocate.Role{Name: plan[r].Role, Count: len(plan[r].Nodes), Uses: cpus(1), Spread: []allocate.Spread{{By: "zone", Skew: 1}}})
	}
	for g := range groups {
		one := ofLarge + g%(nodes-ofLarge-each)
		p.Groups = append(p.Groups, allocate.Group{Name: fmt.Sprint("g", g), Roles: []string{plan[one].Role, plan[g%2*(one+each)].Role}, Apart: []string{"node"}})
	}
	for b.Loop() {
		testplan.Must(allocate.Evaluate(b.Context(), p, plan))(b)
	}
}
