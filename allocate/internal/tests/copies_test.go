package tests

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

// withCopy adds one as a user would. The groups are those of the problem before any copy.
func withCopy(p allocate.Problem, groups []allocate.Group, roles []string, suffix string) allocate.Problem {
	p.Roles, p.Groups = slices.Clone(p.Roles), slices.Clone(p.Groups)
	for _, r := range p.Roles {
		if slices.Contains(roles, r.Name) {
			r.Name, r.Max, r.Gone = r.Name+suffix, 0, nil
			p.Roles = append(p.Roles, r)
		}
	}
	for i, g := range groups {
		var copies []string
		for _, role := range g.Roles {
			if slices.Contains(roles, role) {
				copies = append(copies, role+suffix)
			}
		}
		if len(copies) == len(g.Roles) {
			g.Name, g.Roles = g.Name+suffix, copies
			p.Groups = append(p.Groups, g)
		} else {
			p.Groups[i].Roles = slices.Concat(p.Groups[i].Roles, copies)
		}
	}
	return p
}

// isComplete raises the budget until it is sure, since a search goes on to polish a plan that has all its seats.
func isComplete(t *rapid.T, p allocate.Problem) bool {
	for p.Steps = 100_000; p.Steps < 1<<30; p.Steps *= 4 {
		if r := plan(t, p); len(r.Shortages) > 0 || r.Complete && (r.Undecided == nil || r.Undecided.Objective != allocate.StayObjective) {
			return r.Complete
		}
	}
	t.Fatal("undecided")
	return false
}

func TestCopiesAgreeWithAddingOneAtATime(t *testing.T) {
	someFit := 0
	for name, draw := range map[string]func(*rapid.T) allocate.Problem{
		"whole":  completeProblem,
		"shared": func(t *rapid.T) allocate.Problem { p, _ := completePacking(t); return p },
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			p := draw(t)
			subjects := slices.Clone(p.Groups)
			for _, r := range p.Roles {
				subjects = append(subjects, allocate.Group{Name: r.Name, Roles: []string{r.Name}})
			}
			subject := rapid.SampledFrom(subjects).Draw(t, "subject")
			got, err := allocate.Copies(t.Context(), p, subject.Name)
			if !slices.ContainsFunc(p.Roles, func(r allocate.Role) bool { return r.Count > 0 && slices.Contains(subject.Roles, r.Name) }) {
				if err == nil {
					t.Fatalf("%d copies of nothing", got)
				}
				return
			} else if err != nil {
				t.Fatal(err)
			}
			fleet := p.WithBought(plan(t, p).Assignments)
			fleet.Catalog, fleet.Groups = nil, slices.Clone(p.Groups)
			groups, hasGaps := slices.Clone(p.Groups), false
			for i, g := range groups {
				if slices.ContainsFunc(g.Roles, func(role string) bool { return !slices.Contains(subject.Roles, role) }) {
					// A skew over other roles too may allow three copies and not two.
					hasGaps = hasGaps || slices.ContainsFunc(g.Spread, func(s allocate.Spread) bool { return s.Skew > 0 })
					fleet.Groups[i].Atomic = false
					fleet.Groups = append(fleet.Groups, allocate.Group{Name: g.Name + " as one", Roles: g.Roles, Atomic: g.Atomic})
				}
			}
			for n := 1; n <= got+1; n++ {
				fleet = withCopy(fleet, groups, subject.Roles, fmt.Sprint(" copy ", n-1))
				if fits := isComplete(t, fleet); fits != (n <= got) && (n >= got || !hasGaps) {
					t.Fatalf("%d copies of %s, but with %d complete is %t", got, subject.Name, n, fits)
				}
			}
			someFit += oneIf(got > 0)
		}))
	}
	if someFit == 0 && !testing.Short() {
		t.Error("no copy ever fitted")
	}
}

// Each rack holds as many jobs as its size divides into, whatever the others hold.
func TestCopiesOfAJobFillEachRack(t *testing.T) {
	testslow.Only(t)
	const racks, head, workers = 24, 1, 6
	for _, uses := range []profile.Properties{{}, profile.Properties{}.With(profile.CPUs, profile.Number(3))} {
		p := allocate.Problem{
			Roles:  []allocate.Role{{Name: "head", Count: head, Uses: uses}, {Name: "workers", Count: workers, Uses: uses}},
			Groups: []allocate.Group{{Name: "job", Roles: []string{"head", "workers"}, Atomic: true, Together: []allocate.Together{{By: "rack"}}}},
			Steps:  4_000_000,
		}
		want := -1
		for rack := range racks {
			size := 5 + rack*7%19
			want += size * (1 + uses.Len()) / (head + workers)
			for i := range size {
				p.Nodes = append(p.Nodes, allocate.Node{
					Name: fmt.Sprint("n", rack, "-", i), Labels: profile.NewLabels(map[string]string{"rack": fmt.Sprint(rack)}),
					Properties: profile.Properties{}.With(profile.CPUs, profile.Number(8)),
				})
			}
		}
		got, err := allocate.Copies(t.Context(), p, "job")
		if _, isOpen := errors.AsType[*allocate.UndecidedError](err); got != want || err != nil && !isOpen {
			t.Errorf("with uses %v, %d copies fit, not %d: %v", uses, want, got, err)
		}
		t.Log(err)
		p.Steps = 1
		if got, err := allocate.Copies(t.Context(), p, "job"); got > want || got < want && err == nil {
			t.Errorf("with no budget, %d of %d: %v", got, want, err)
		}
	}
}

func TestCopiesTakeNoSeatFromARoleThatIsShort(t *testing.T) {
	p := allocate.Problem{
		Nodes: []allocate.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}},
		Roles: []allocate.Role{{Name: "job", Count: 2, Atomic: true, Priority: 1}, {Name: "huge", Count: 9, Atomic: true}},
	}
	copies := func(name string) int { return testplan.Must(allocate.Copies(t.Context(), p, name))(t) }
	if copies("job") != 1 || copies("huge") != 0 {
		t.Error("beside a gang that gets nothing:", copies("job"), copies("huge"))
	}
	if p.Roles[1].Atomic = false; copies("job") != 0 {
		t.Error("beside a role that takes the rest:", copies("job"))
	}
}

// One node goes whole to a role, so counting CPUs does not show that a sixth copy is too many.
func TestCopiesOfAPlainRoleAreDecided(t *testing.T) {
	cpus := func(amount string) profile.Properties {
		return profile.Properties{}.With(profile.CPUs, profile.ParseValue(amount))
	}
	p := allocate.Problem{
		Nodes: []allocate.Node{
			{Name: "n0", Properties: cpus("2")},
			{Name: "n1", Properties: cpus("8"), Running: map[string]int{"a": 2, "b": 2, "d": 1}},
			{Name: "n2", Properties: cpus("2"), Previous: "c"},
			{Name: "n3", Properties: cpus("4"), Running: map[string]int{"d": 1}},
		},
		Roles: []allocate.Role{
			{Name: "a", Count: 2, Uses: cpus("1")},
			{Name: "b", Count: 1, Max: 2, Uses: cpus("0.5"), Priority: -1},
			{Name: "c", Count: 1, Priority: -1},
			{Name: "d", Count: 2, Uses: cpus("0.5"), Priority: -1},
		},
		Steps: 400_000,
	}
	if got, err := allocate.Copies(t.Context(), p, "a"); got != 5 || err != nil {
		t.Errorf("got %d, %v; want 5", got, err)
	}
}
