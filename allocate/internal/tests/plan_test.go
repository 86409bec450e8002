package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
)

func TestBestPlan(t *testing.T) {
	for _, c := range []struct {
		name, nodes, roles, want string
		cost                     int64
		shortages                []string
	}{
		{
			name:  "the versatile node goes where only it can",
			nodes: `{name: ash, traits: [CUSTOM_WEB, CUSTOM_DB]}, {name: birch, traits: [CUSTOM_WEB]}`,
			roles: `{name: web, count: 1, traits: [CUSTOM_WEB]}, {name: db, count: 1, traits: [CUSTOM_DB]}`,
			want:  "db: ash; web: birch",
		},
		{
			name:  "a higher priority moves aside, but gives up no seat",
			nodes: `{name: a, traits: [CUSTOM_DB]}, {name: b, cost: 9}`,
			roles: `{name: web, count: 1, priority: 1}, {name: db, count: 2, traits: [CUSTOM_DB]}`,
			want:  "db: a; web: b", cost: 9,
			shortages: []string{"db needs 2 nodes but can have only 1: a"},
		},
		{
			name:      "the extremes of priority",
			nodes:     `{name: a}`,
			roles:     `{name: low, count: 1, priority: -9223372036854775808}, {name: top, count: 1, priority: 9223372036854775807}`,
			want:      "low:; top: a",
			shortages: []string{"low and top together need 2 nodes but share only 1: a"},
		},
		{
			name:      "an atomic role that cannot be complete leaves its nodes to others",
			nodes:     `{name: a}, {name: b}`,
			roles:     `{name: etcd, count: 3, atomic: true, priority: 1}, {name: web, count: 2}`,
			want:      "etcd:; web: a b",
			shortages: []string{"etcd and web together need 5 nodes but share only 2: a and b"},
		},
		{
			name:      "atomic roles come first, in order of name",
			nodes:     `{name: a}, {name: b}`,
			roles:     `{name: any, count: 1}, {name: y, count: 2, atomic: true}, {name: x, count: 2, atomic: true}`,
			want:      "any:; x: a b; y:",
			shortages: []string{"any, x and y together need 5 nodes but share only 2: a and b"},
		},
		{
			name:  "a seat of a higher priority is worth more than a previous role",
			nodes: `{name: a, previous: web, traits: [CUSTOM_DB]}, {name: b}`,
			roles: `{name: web, count: 1}, {name: db, count: 1, priority: 1, traits: [CUSTOM_DB]}`,
			want:  "db: a; web: b",
		},
		{
			name:  "a previous role is worth more than any cost",
			nodes: `{name: a, cost: -2147483648}, {name: b, previous: web, cost: 2147483648}`,
			roles: `{name: web, count: 1}`,
			want:  "web: b", cost: 1 << 31,
		},
		{
			name:  "each preference that is met lowers the cost, and holders cost nothing",
			nodes: `{name: a, cost: 1}, {name: b, cost: 5, traits: [CUSTOM_A, CUSTOM_B]}, {name: c, cost: 70, role: web}`,
			roles: `{name: web, count: 2, prefer: [{traits: [CUSTOM_A], weight: 3}, {traits: [CUSTOM_B], weight: 4}]}`,
			want:  "web: b c", cost: -2,
		},
		{
			name: "racks within zones",
			nodes: `{name: a, labels: {zone: x, rack: r1}}, {name: b, labels: {zone: x, rack: r1}, cost: 1},
			  {name: c, labels: {zone: x, rack: r2}, cost: 2}, {name: d, labels: {zone: x, rack: r3}, cost: 3},
			  {name: e, labels: {zone: y, rack: r4}, cost: 9}, {name: unlabelled}`,
			roles: `{name: db, count: 4, spread: [{by: rack, max: 1}, {by: zone, max: 2}]}`,
			want:  "db: a c e", cost: 11,
			shortages: []string{"db needs 4 nodes but can have only 3: e; and 2 of the 4 free in x, by db's limit per zone"},
		},
		{
			name:      "a holder uses up its rack",
			nodes:     `{name: a, labels: {rack: r1}, role: db}, {name: b, labels: {rack: r1}}`,
			roles:     `{name: db, count: 2, spread: [{by: rack, max: 1}]}`,
			want:      "db: a",
			shortages: []string{"db needs 2 nodes but can have only 1: a; but no more in r1, by db's limit per rack"},
		},
		{
			name:      "unavailable wins over holding, and an unlisted role is left alone",
			nodes:     `{name: a, role: db, unavailable: true}, {name: b, role: other}, {name: c, labels: {profile: other}, holds_profile: true}`,
			roles:     `{name: db, count: 1}`,
			want:      "db:",
			shortages: []string{"db needs 1 node but can have none"},
		},
		{
			name: "only candidates take a profile",
			nodes: `{name: a, labels: {p_profile: 0}}, {name: b, labels: {p_profile: 1}}, {name: c, labels: {p_profile: "True"}},
			  {name: d, labels: {profile: p}}, {name: e, labels: {profile: q, p_profile: 1}}`,
			roles:     `{name: r, count: 4, profile: p}`,
			want:      "r: b c d",
			shortages: []string{"r needs 4 nodes but can have only 3: b, c and d"},
		},
		{
			name:      "roles share a profile's holders by priority, then name",
			nodes:     `{name: a, labels: {profile: p}}, {name: b, labels: {profile: p}}`,
			roles:     `{name: y, count: 1, profile: p}, {name: x, count: 1, profile: p}, {name: z, count: 1, profile: p, priority: 1}`,
			want:      "x: b; y:; z: a",
			shortages: []string{"y needs 1 node but can have none"},
		},
		{
			name:      "roles that do not compete have separate shortages",
			nodes:     `{name: a, traits: [CUSTOM_A]}, {name: b, traits: [CUSTOM_B]}`,
			roles:     `{name: x, count: 2, traits: [CUSTOM_A]}, {name: y, count: 2147483647, traits: [CUSTOM_B]}`,
			want:      "x: a; y: b",
			shortages: []string{"x needs 2 nodes but can have only 1: a", "y needs 2147483647 nodes but can have only 1: b"},
		},
		{name: "nothing to do"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := lists(t, c.nodes, c.roles)
			for _, reverse := range []func(){func() {}, func() { slices.Reverse(p.Nodes) }, func() { slices.Reverse(p.Roles) }} {
				reverse()
				result := testplan.Solve(t, p)
				expect(t, summary(result), c.want)
				expect(t, result.Cost, c.cost)
				expect(t, texts(result.Shortages), c.shortages)
			}
		})
	}
}

// lists reads a problem from the items of its two lists.
func lists(t testing.TB, nodes, roles string) allocate.Problem {
	t.Helper()
	return problem(t, strings.ReplaceAll("nodes: ["+nodes+"]\nroles: ["+roles+"]", "\t", " "))
}

func TestARetryPicksTheSameNodesUnlessSeeded(t *testing.T) {
	p := lists(t, `{name: a}, {name: b}, {name: c}`, `{name: web, count: 2}`)
	first, seeded := summary(testplan.Solve(t, p)), map[string]bool{}
	for seed := range uint64(30) {
		i := seed % 3
		p.Nodes[0], p.Nodes[i] = p.Nodes[i], p.Nodes[0]
		expect(t, summary(testplan.Solve(t, p)), first)
		seeded[summary(testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Seed: seed + 1}))(t))] = true
	}
	expect(t, seeded, map[string]bool{"web: a b": true, "web: a c": true, "web: b c": true})
}

func TestAStaleRecordTakesNoNodeFromItsNewOwner(t *testing.T) {
	for _, held := range []string{"role: theirs", "labels: {profile: theirs}, holds_profile: true"} {
		p := lists(t, `{name: h1, `+held+`}, {name: h2}`, `{name: ours, count: 1}`)
		p, gone := p.WithPrevious([]allocate.Assignment{{Role: "ours", Nodes: []string{"h1", "h0"}}})
		expect(t, gone, []string{"h0"})
		expect(t, testplan.Solve(t, p).Changes, []allocate.Change{
			{Kind: allocate.Lose, Node: "h0", From: "ours", Cause: allocate.NodeGone, Reason: "has left the fleet"},
			{Kind: allocate.Lose, Node: "h1", From: "ours", Cause: allocate.NodeHeld, Reason: "holds theirs"},
			{Kind: allocate.Bind, Node: "h2", Role: "ours"},
		})
	}
}

func TestChanges(t *testing.T) {
	p := lists(t, `{name: bound, traits: [CUSTOM_WEB]}, {name: broken, previous: web, unavailable: true, reason: fan},
	  {name: idle}, {name: kept, previous: web, traits: [CUSTOM_WEB]}, {name: moved, previous: web, traits: [CUSTOM_DB]},
	  {name: released, previous: retired}, {name: taken, previous: web, role: db}, {name: theirs, previous: other, role: other}`,
		`{name: web, count: 2, traits: [CUSTOM_WEB]}, {name: db, count: 2, traits: [CUSTOM_DB]}`)
	expect(t, testplan.Solve(t, p).Changes, []allocate.Change{
		{Kind: allocate.Bind, Node: "bound", Role: "web"},
		{Kind: allocate.Lose, Node: "broken", From: "web", Cause: allocate.NodeUnavailable, Reason: "is unavailable (fan)"},
		{Kind: allocate.Keep, Node: "kept", Role: "web"},
		{Kind: allocate.Move, Node: "moved", Role: "db", From: "web", Cause: allocate.NodeUnfit, Reason: "it no longer qualifies: it lacks trait CUSTOM_WEB"},
		{Kind: allocate.Release, Node: "released", From: "retired", Cause: allocate.RoleUnlisted, Reason: "that role is no longer listed"},
		{Kind: allocate.Lose, Node: "taken", From: "web", Cause: allocate.NodeHeld, Reason: "holds db"},
		{Kind: allocate.Keep, Node: "taken", Role: "db", Holder: true},
	})
}

func TestHoldersStayAndAreWarnedOf(t *testing.T) {
	result := testplan.Solve(t, lists(t, `{name: a, role: db, labels: {rack: r1}, traits: [CUSTOM_DB], cost: 2},
	  {name: b, role: db, labels: {rack: r1}, traits: [CUSTOM_DB], cost: 1},
	  {name: c, role: db, labels: {rack: r2}}, {name: d, role: db, labels: {rack: r3}, traits: [CUSTOM_DB], cost: 9}`,
		`{name: db, count: 2, traits: [CUSTOM_DB], spread: [{by: rack, max: 1}]}`))
	expect(t, result.Assignments, []allocate.Assignment{{Role: "db", Count: 2, Nodes: []string{"a", "b", "c", "d"}, Surplus: []string{"a", "c"}}})
	subjects := map[source.Kind]string{}
	for _, warning := range result.Warnings {
		subjects[warning.Kind] = strings.Join(warning.Subjects, " ")
	}
	expect(t, subjects, map[source.Kind]string{allocate.Unqualified: "db c", allocate.OverSpread: "db a b", allocate.Surplus: "db a c"})
}

func TestBestFit(t *testing.T) {
	p := lists(t, `{name: a-unknown}, {name: b-large, properties: {memory: 512GiB, cpus: 64, gpus: 1}},
	  {name: c-medium, properties: {memory: 64GiB, cpus: 16, gpus: 2.5}}, {name: d-tiny, properties: {memory: 8GiB, cpus: 4, gpus: 5}}`,
		`{name: db, count: 1, properties: {memory: {min: 32GiB}}}, {name: web, count: 1}`)
	costs := func(p allocate.Problem) (list []int64) {
		for _, node := range p.Nodes {
			list = append(list, node.Cost)
		}
		return list
	}
	expect(t, summary(testplan.Solve(t, p.WithBestFit())), "db: c-medium; web: d-tiny")
	expect(t, costs(p.WithBestFit()), []int64{2_000_000, 2_000_000, 375_000, 78_125})
	expect(t, costs(p.WithBestFit("gpus")), []int64{1_000_000, 200_000, 500_000, 1_000_000})
	expect(t, costs(p), []int64{0, 0, 0, 0})
}

func TestJudge(t *testing.T) {
	p := lists(t, `{name: a, traits: [CUSTOM_DB]}, {name: b, traits: [CUSTOM_DB], cost: 1}, {name: c, traits: [CUSTOM_DB], cost: 2}, {name: unfit}`,
		`{name: db, count: 1, traits: [CUSTOM_DB]}`)
	p.Roles[0].Judge = func(n allocate.Node) allocate.Judgment {
		verdict, known := map[string]allocate.Judgment{"a": {Refusal: "leased"}, "b": {}, "c": {Cost: -5}}[n.Name]
		if !known {
			t.Errorf("the judge was asked about %s", n.Name)
		}
		return verdict
	}
	result := testplan.Solve(t, p)
	expect(t, fmt.Sprint(summary(result), " at ", result.Cost), "db: c at -3")
	expect(t, testplan.Must(allocate.Why(t.Context(), p, result, "a", "db"))(t).String(), "a cannot take db: it is refused: leased")
}

// The questions solve without costs, which a judge must not notice.
func TestAJudgeAlwaysSeesTheNodeAsGiven(t *testing.T) {
	p := lists(t, `{name: a}, {name: b, cost: 500}, {name: c, previous: other}`, `{name: db, count: 1}`)
	p.Roles[0].Judge = func(n allocate.Node) allocate.Judgment {
		if n.Cost > 100 || n.Previous != "" {
			return allocate.Judgment{Refusal: "too dear, or not wiped"}
		}
		return allocate.Judgment{}
	}
	expect(t, testplan.Must(allocate.Critical(t.Context(), p))(t), []string{"a"})
}

// One weight for each objective would need far more than 64 bits here.
func TestTheWholeRangeOfCostsIsExact(t *testing.T) {
	const size, most = 300, 1 << 31
	var p allocate.Problem
	for i := range int64(size) {
		name, label := fmt.Sprintf("%03d", i), profile.NewLabels(map[string]string{"for": fmt.Sprintf("%03d", i)})
		p.Nodes = append(p.Nodes,
			allocate.Node{Name: "dear" + name, Cost: most, Labels: label}, allocate.Node{Name: "less" + name, Cost: most - 1, Labels: label})
		if i%2 == 0 {
			p.Nodes[2*i].Previous = name
		}
		p.Roles = append(p.Roles, allocate.Role{Name: name, Count: 1, Priority: i << 50, Prefer: []allocate.Preference{
			{When: []profile.Condition{profile.Label("for", name)}, Weight: most}, {Weight: -most},
		}})
	}
	got := testplan.Score(t, p, testplan.Solve(t, p))
	expect(t, got, allocate.Score{Steps: got.Steps, Seats: slices.Repeat([]int{1}, size), Kept: size / 2, KeptWorth: size / 2, Cost: size*most - size/2})
}

func TestAProfileThatNoRoleHasIsNotTheRoleOfItsName(t *testing.T) {
	for _, ran := range []string{"", ", previous: compute", ", previous: other", ", drain: true"} {
		p := problem(t, `
nodes: [{name: a, labels: {profile: compute}`+ran+`}, {name: b}, {name: c, labels: {other_profile: "1"}}]
roles: [{name: compute, count: 1}, {name: other, count: 1, profile: other}]`)
		var changes [][]allocate.Change
		for _, p.Consolidate = range []bool{false, true} {
			result := testplan.Solve(t, p)
			expect(t, summary(result), "compute: b; other: c")
			changes = append(changes, result.Changes)
		}
		expect(t, changes[1], changes[0])
		up := testplan.Must(allocate.SeatsUp(t.Context(), p))(t)
		if a := up[0]; len(a.Held)+len(a.Running) > 0 || !a.Closed {
			t.Errorf("with %q, the seats on a are %+v", ran, a)
		}
	}
}
