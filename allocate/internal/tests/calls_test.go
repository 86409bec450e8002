package tests

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

// A call is one of the entry points that take a context. Its answer is of any of their types.
type call func(context.Context, allocate.Problem) (any, error)

// calls asks about a node and a role, given the problem's result.
func calls(result allocate.Result, node, role string) map[string]call {
	type problem = allocate.Problem
	o := allocate.Options{Prove: true}
	return map[string]call{
		"Solve":    func(ctx context.Context, p problem) (any, error) { return allocate.Solve(ctx, p, o) },
		"Remedies": func(ctx context.Context, p problem) (any, error) { return allocate.Remedies(ctx, p, o) },
		"Why":      func(ctx context.Context, p problem) (any, error) { return allocate.Why(ctx, p, result, node, role) },
		"Headroom": func(ctx context.Context, p problem) (any, error) { return allocate.Headroom(ctx, p) },
		"Losses":   func(ctx context.Context, p problem) (any, error) { return allocate.Losses(ctx, p, "rack") },
		"Explain": func(ctx context.Context, p problem) (any, error) {
			return allocate.Explain(ctx, p, result, allocate.ExplainOptions{})
		},
		"Surge": func(ctx context.Context, p problem) (any, error) {
			return allocate.Surge(ctx, p, []allocate.Seats{{Role: role, Count: 1}}, o)
		},
		"Critical": func(ctx context.Context, p problem) (any, error) {
			nodes, err := allocate.Critical(ctx, p)
			if errors.Is(err, allocate.ErrIncomplete) {
				return err.Error(), nil
			}
			return nodes, err
		},
	}
}

func TestBadInputIsRefusedByEveryCall(t *testing.T) {
	has, lacks := profile.Trait(traits.Has("CUSTOM_A")), profile.Trait(traits.Lacks("CUSTOM_A"))
	type problem = allocate.Problem
	for _, c := range []struct {
		kind  source.Kind
		want  string
		spoil func(*problem)
	}{
		{source.Missing, "a node has no name (it is number 2)", func(p *problem) { p.Nodes[1].Name = "" }},
		{source.Duplicate, `node "a" is listed twice, here and at f:1:9`, func(p *problem) { p.Nodes[1].Name = "a" }},
		{source.OverLimit, `node "a" costs 2147483649`, func(p *problem) { p.Nodes[0].Cost = 1<<31 + 1 }},
		{source.OverLimit, `node "a" costs -2147483649`, func(p *problem) { p.Nodes[0].Cost = -1<<31 - 1 }},
		{source.OverLimit, `node "a" costs`, func(p *problem) { p.Nodes[0].Cost = math.MaxInt64; *p = p.WithBestFit() }},
		{source.Missing, "a role has no name", func(p *problem) { p.Roles[0].Name = "" }},
		{source.Duplicate, `role "r" is listed twice`, func(p *problem) { p.Roles = append(p.Roles, p.Roles[0]) }},
		{source.Invalid, "negative count", func(p *problem) { p.Roles[0].Count = -1 }},
		{source.Conflict, "conditions that no node can meet", func(p *problem) { p.Roles[0].Require = []profile.Condition{has, lacks} }},
		{source.Invalid, "conditions that no node can meet", func(p *problem) { p.Roles[0].Require = []profile.Condition{{}} }},
		{source.OverLimit, "weight of", func(p *problem) { p.Roles[0].Prefer = []allocate.Preference{{Weight: math.MinInt64}} }},
		{source.Missing, "without a label", func(p *problem) { p.Roles[0].Spread = []allocate.Spread{{Max: 1}} }},
		{source.Invalid, "negative spread limit", func(p *problem) { p.Roles[0].Spread = []allocate.Spread{{By: "rack", Max: -1}} }},
		{source.Missing, `limit by "rack" without a max`, func(p *problem) { p.Roles[0].Spread = []allocate.Spread{{By: "rack"}} }},
		{source.Duplicate, "two spread limits", func(p *problem) { p.Roles[0].Spread = []allocate.Spread{{By: "rack", Max: 1}, {By: "rack", Max: 2}} }},
		{source.Invalid, "move cost", func(p *problem) { p.Roles[0].MoveCost = -1 }},
	} {
		p := lists(t, `{name: a, labels: {rack: x}, properties: {cpus: 1}}, {name: b}`, `{name: r, count: 1}`)
		all := calls(allocate.Result{}, "a", "r")
		all["Check"] = func(_ context.Context, p problem) (any, error) { return nil, p.Check() }
		all["Verify"] = func(_ context.Context, p problem) (any, error) {
			return nil, allocate.Verify(t.Context(), p, allocate.Result{})
		}
		c.spoil(&p)
		for name, ask := range all {
			if _, err := ask(t.Context(), p); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %s: %s", name, err, c.kind, c.want)
			}
		}
	}
}

func TestAQuestionAboutAnUnknownNameIsRefused(t *testing.T) {
	p := lists(t, `{name: alder, labels: {racks: x}}`, `{name: compute, count: 1}`)
	for _, c := range [][4]string{
		{"Why", "aldre", "compute", `node "aldre" is not in the problem; did you mean "alder"?`},
		{"Why", "alder", "comptue", `role "comptue" is not in the problem; did you mean "compute"?`},
		{"Surge", "alder", "db", `role "db" is not in the problem`},
		{"Losses", "alder", "compute", `label "rack" is on no node; did you mean "racks"?`},
	} {
		if _, err := calls(testplan.Solve(t, p), c[1], c[2])[c[0]](t.Context(), p); !errors.Is(err, source.Dangling) || err.Error() != c[3] {
			t.Errorf("%v: got %v", c, err)
		}
	}
	if _, err := allocate.Surge(t.Context(), p, []allocate.Seats{{Role: "compute", Count: -1}}, allocate.Options{}); !errors.Is(err, source.Invalid) {
		t.Errorf("a negative surge gives %v", err)
	}
}

func TestAJudgesCostMustBeInRange(t *testing.T) {
	p := lists(t, `{name: a}`, `{name: r, count: 1}`)
	p.Roles[0].Judge = func(allocate.Node) allocate.Judgment { return allocate.Judgment{Cost: 1<<31 + 1} }
	if _, err := allocate.Solve(t.Context(), p, allocate.Options{}); !errors.Is(err, source.OverLimit) {
		t.Errorf("got %v", err)
	}
}

func TestCostsThatCouldOverflowInSumAreRefused(t *testing.T) {
	p := fleetgen.Problem(fleetgen.Shapes()["models"], 40_000, 1, 1)
	p.Roles[0].Prefer = make([]allocate.Preference, 1<<16)
	for i := range p.Roles[0].Prefer {
		p.Roles[0].Prefer[i].Weight = 1 << 31
	}
	if _, err := allocate.Solve(t.Context(), p, allocate.Options{}); !errors.Is(err, source.OverLimit) {
		t.Errorf("got %v", err)
	}
}

func TestKeysNeedASearchOnlyIfTheyCrossAmongEligibleNodes(t *testing.T) {
	const grid = `{name: a, labels: {rack: r1, feed: f1}}, {name: b, labels: {rack: r1, feed: f2}}, {name: c, labels: {rack: r2, feed: f1}`
	const role = `{name: db, count: 2, traits: ["!CUSTOM_OLD"], spread: [{by: rack, max: 1}, {by: feed, max: 1}]}`
	searched := testplan.Solve(t, lists(t, grid+`}`, role))
	expect(t, summary(searched), "db: b c")
	expect(t, searched.Proof, nil)
	for _, outOfReach := range []string{"traits: [CUSTOM_OLD]", "unavailable: true", "role: other"} {
		result := testplan.Solve(t, lists(t, grid+", "+outOfReach+"}", role))
		expect(t, len(result.Nodes("db")), 1)
		expect(t, result.Proof != nil, true)
	}
}

// A fuse is a context that is cancelled from its nth use on.
type fuse struct {
	context.Context
	left int
}

func (f *fuse) Err() error {
	f.left--
	if f.left < 0 {
		return context.Canceled
	}
	return nil
}

// Wherever a call looks at its context, it may be told to stop.
func TestCancellationIsNeverAnAnswer(t *testing.T) {
	large := fleetgen.Problem(fleetgen.Shapes()["reshuffled"], 3000, 12, 1)
	small := problem(t, audited)
	all := calls(testplan.Solve(t, small), "dear", "web")
	stop := func(name string, p allocate.Problem) (places int) {
		whole := &fuse{t.Context(), math.MaxInt}
		testplan.Must(all[name](whole, p))(t)
		places = math.MaxInt - whole.left
		for n := 0; n < places; n += 1 + places/testslow.Cases(8, 40) {
			if _, err := all[name](&fuse{t.Context(), n}, p); !errors.Is(err, context.Canceled) {
				t.Errorf("%s, cancelled at %d of %d: got %v", name, n, places, err)
			}
		}
		return places
	}
	for name := range all {
		if stop(name, small) == 0 {
			t.Errorf("%s never looks at its context", name)
		}
	}
	if places := stop("Solve", large); places < 10 {
		t.Errorf("a large solve looks at its context only %d times", places)
	}
}

func TestCancellationStopsAskingTheJudge(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p, asked := fleetgen.Problem(fleetgen.Shapes()["models"], 2000, 1, 1), 0
	p.Roles[0].Judge = func(allocate.Node) allocate.Judgment {
		asked++
		cancel()
		return allocate.Judgment{}
	}
	if _, err := allocate.Solve(ctx, p, allocate.Options{}); !errors.Is(err, context.Canceled) || asked != 1 {
		t.Errorf("got %v, after %d verdicts", err, asked)
	}
}

// Under the race detector this also catches a write that is later undone.
func TestConcurrentCallsAgreeAndLeaveTheirInputAlone(t *testing.T) {
	complete := strings.NewReplacer("big, count: 2", "big, count: 1", "db, count: 3", "db, count: 2", "p2, count: 1", "p2, count: 0")
	for _, text := range []string{audited, complete.Replace(audited)} {
		p := problem(t, text)
		result := testplan.Solve(t, p)
		var group sync.WaitGroup
		for name, ask := range calls(result, "dear", "web") {
			want := testplan.Must(ask(t.Context(), problem(t, text)))(t)
			for range 4 {
				group.Go(func() {
					if got, err := ask(t.Context(), p); err != nil || !cmp.Equal(want, got) {
						t.Errorf("%s: %v\n%s", name, err, cmp.Diff(want, got))
					}
				})
			}
		}
		p.WithBestFit()
		p.WithPrevious(result.Assignments)
		for _, remedy := range testplan.Must(allocate.Remedies(t.Context(), p, allocate.Options{}))(t) {
			remedy.Apply(p)
		}
		group.Wait()
		expect(t, p, problem(t, text))
		expect(t, result, testplan.Solve(t, p))
	}
}
