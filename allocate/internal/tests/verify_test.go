package tests

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/config/source"
)

// Its best plan is big: none; db: d1 holder; p1: marked; p2: none; web: cheap kept.
const audited = `
nodes:
  - {name: cheap, traits: [CUSTOM_WEB], cost: 1}
  - {name: d1, traits: [CUSTOM_DB], labels: {rack: r1}}
  - {name: d2, traits: [CUSTOM_DB], labels: {rack: r1}, cost: 1}
  - {name: dear, traits: [CUSTOM_WEB], cost: 5}
  - {name: down, traits: [CUSTOM_WEB], unavailable: true, previous: web}
  - {name: holder, traits: [CUSTOM_DB], labels: {rack: r2}, role: db}
  - {name: huge, traits: [CUSTOM_BIG]}
  - {name: kept, traits: [CUSTOM_WEB], cost: 9, previous: web}
  - {name: marked, labels: {profile: p}}
  - {name: rackless, traits: [CUSTOM_DB]}
roles:
  - {name: big, count: 2, traits: [CUSTOM_BIG], atomic: true}
  - {name: db, count: 3, traits: [CUSTOM_DB], spread: [{by: rack, max: 1}]}
  - {name: p1, count: 1, profile: p}
  - {name: p2, count: 1, profile: p}
  - {name: web, count: 2, traits: [CUSTOM_WEB]}
`

type forgery = func(*allocate.Result)

// giving replaces the nodes of roles, each given as "role node...".
func giving(roles ...string) forgery {
	return func(r *allocate.Result) {
		for _, role := range roles {
			words := strings.Fields(role)
			r.Assignments = slices.DeleteFunc(r.Assignments, func(a allocate.Assignment) bool { return a.Role == words[0] })
			r.Assignments = append(r.Assignments, allocate.Assignment{Role: words[0], Nodes: words[1:]})
		}
		r.Changes = nil
	}
}

func costing(cost int64, f forgery) forgery {
	return func(r *allocate.Result) { f(r); r.Cost = cost }
}

func TestVerifyRejects(t *testing.T) {
	const big, db = 0, 1                                // among assignments and shortages alike
	const cheap, d1, down, holder, kept = 0, 1, 2, 3, 4 // among changes
	p := problem(t, audited)
	expect(t, summary(testplan.Solve(t, p)), "big:; db: d1 holder; p1: marked; p2:; web: cheap kept")

	for _, c := range []struct {
		want  string
		forge forgery
	}{
		// Plans.
		{`no role "dns"`, giving("dns dear")},
		{`no node "ghost"`, giving("web cheap ghost")},
		{`"cheap" is assigned twice`, giving("web cheap cheap")},
		{`"down" is unavailable`, giving("web cheap down")},
		{`"huge" cannot take role "web": it lacks trait CUSTOM_WEB`, giving("web cheap huge")},
		{`"dear" cannot take role "p2": it is not a candidate`, giving("p2 dear")},
		{`"rackless" cannot take role "db": it lacks a label`, giving("db d1 holder rackless")},
		{`"web" has 3 nodes, and its count is 2`, giving("web cheap dear kept")},
		{`"db" has 2 nodes with "rack" = "r1", and its limit is 1`, giving("db d1 d2 holder")},
		{`"big" is atomic`, giving("big huge")},
		{`"holder" holds role "db", and must stay`, giving("db d1")},
		{`"marked" holds profile "p", and must stay`, giving("p1")},
		{`"p1" has 0 holders of profile "p", and its share is 1`, giving("p1", "p2 marked")},
		{`the plan only checks`, func(r *allocate.Result) { r.CheckOnly = true }},

		// What a result says of its plan.
		{`costs 10, not 9`, func(r *allocate.Result) { r.Cost-- }},
		{`says that it is complete`, func(r *allocate.Result) { r.Complete = true }},
		{`"db" has a count of 3, but the plan was made for 2`, func(r *allocate.Result) { r.Assignments[db].Count = 2 }},
		{`a surplus that role "db" does not have`, func(r *allocate.Result) { r.Assignments[db].Surplus = []string{"holder"} }},
		{`node "ghost", which is unknown`, func(r *allocate.Result) { r.Changes[cheap].Node = "ghost" }},
		{`"bind" of node "cheap"`, func(r *allocate.Result) { r.Changes[cheap].Role = "db" }},
		{`"keep" of node "cheap"`, func(r *allocate.Result) { r.Changes[cheap].Kind = allocate.Keep }},
		{`"move" of node "kept"`, func(r *allocate.Result) { r.Changes[kept].Kind = allocate.Move }},
		{`"release" of node "down"`, func(r *allocate.Result) { r.Changes[down].Kind = allocate.Release }},
		{`"lose" of node "down"`, func(r *allocate.Result) { r.Changes[down].From = "db" }},
		{`"keep" of node "holder"`, func(r *allocate.Result) { r.Changes[holder].Holder = false }},
		{`"bind" of node "d1"`, func(r *allocate.Result) { r.Changes = append(r.Changes, r.Changes[d1]) }},
		{`leave out 1 of the assigned`, func(r *allocate.Result) { r.Changes = r.Changes[1:] }},

		// Shortages.
		{`"big" has empty seats, but is in no shortage`, func(r *allocate.Result) { r.Shortages = r.Shortages[1:] }},
		{`role "big", which is unknown or listed twice`, func(r *allocate.Result) { r.Shortages = append(r.Shortages, r.Shortages[big]) }},
		{`node "ghost", which is unknown or listed twice`, func(r *allocate.Result) { r.Shortages[big].Nodes[0] = "ghost" }},
		{`claims to need 3 and have 1`, func(r *allocate.Result) { r.Shortages[big].Need++ }},
		{`claims to need 2 and have 0`, func(r *allocate.Result) { r.Shortages[big].Have-- }},
		{`overlooks node "huge"`, func(r *allocate.Result) { r.Shortages[big].Nodes, r.Shortages[big].Have = nil, 0 }},
		{`overlooks node "holder"`, func(r *allocate.Result) { r.Shortages[db].Nodes, r.Shortages[db].Have = nil, 1 }},
		{`overlooks node "d1"`, func(r *allocate.Result) { r.Shortages[db].Domains, r.Shortages[db].Have = nil, 1 }},
		{`misstates the room`, func(r *allocate.Result) { r.Shortages[db].Domains[0].Room, r.Shortages[db].Have = 0, 1 }},
		{`not one of its own`, func(r *allocate.Result) { r.Shortages[db].Domains[0].Role = "web" }},

		// Proofs, and valid plans that only a proof tells from the best.
		{`does not show why role "big" is refused`, func(r *allocate.Result) { r.Proof.Refusals = nil }},
		{`does not rule out that role "big" could be complete`, func(r *allocate.Result) { r.Proof.Refusals[0].Prices = nil }},
		{`prices role "dns"`, func(r *allocate.Result) { r.Proof.Prices[0].Role = "dns" }},
		{`too low for what it has`, func(r *allocate.Result) { r.Proof.Prices[0].Steps[0].Worth = -9 }},
		{`too high for what is not full`, func(r *allocate.Result) { r.Proof.Prices[0] = allocate.Price{Role: "db", Seats: 1} }},
		{`the proof`, func(r *allocate.Result) { r.Proof.Prices[0].Cost = -1 << 63 }},
		{`too low for what it has`, func(r *allocate.Result) { r.Proof.Prices = nil }},
		{`does not rule out a better place`, costing(14, giving("web dear kept"))},
		{`does not rule out a better place`, costing(6, giving("web cheap dear"))},
		{`too high for what is not full`, giving("db holder")},
	} {
		t.Run(c.want, func(t *testing.T) {
			result := testplan.Solve(t, p)
			c.forge(&result)
			err := allocate.Verify(t.Context(), p, result)
			if _, rejected := errors.AsType[*allocate.PlanError](err); !rejected || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			if !errors.Is(err, source.Conflict) || errors.Is(err, source.Syntax) {
				t.Errorf("%v is not just a conflict", err)
			}
		})
	}
}

func TestShortagesMustAccountForEveryEmptySeat(t *testing.T) {
	p := lists(t, `{name: a}, {name: b}`, `{name: r, count: 3}`)
	result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)
	giving("r a")(&result)
	if err := allocate.Verify(t.Context(), p, result); err == nil || err.Error() != "the plan has 2 empty seats, but its shortages account for 1" {
		t.Errorf("got %v", err)
	}
}

func TestVerifyAcceptsAWorsePlanWithoutAProof(t *testing.T) {
	p := problem(t, audited)
	result := testplan.Solve(t, p)
	costing(14, giving("web dear kept"))(&result)
	result.Proof = nil
	if err := allocate.Verify(t.Context(), p, result); err != nil {
		t.Error(err)
	}
}
