package tests

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
)

func contradiction() []profile.Condition {
	return []profile.Condition{profile.HasLabel("gpu"), profile.LacksLabel("gpu")}
}

func TestSetAside(t *testing.T) {
	node := func(name, key, value string) allocate.Node {
		return allocate.Node{Name: name, Labels: profile.NewLabels(map[string]string{key: value})}
	}
	fleet := []allocate.Node{node("a", "rack", "1"), node("b", "rack", "1"), node("c", "rack", "2")}
	fleet[0].Previous = "bad"
	bad, good := allocate.Role{Name: "bad", Count: 2, Require: contradiction()}, allocate.Role{Name: "good", Count: 3}
	both := []string{"bad", "good"}
	for name, c := range map[string]struct {
		problem  allocate.Problem
		subjects []string
		want     map[string]string
	}{
		"it keeps its previous nodes": {
			allocate.Problem{Nodes: fleet, Roles: []allocate.Role{bad, good}},
			[]string{"bad"}, map[string]string{"a": "bad", "b": "good", "c": "good"},
		},
		"its nodes still count for a group": {
			allocate.Problem{Nodes: fleet, Roles: []allocate.Role{bad, good}, Groups: []allocate.Group{{Name: "g", Roles: both, Apart: []string{"rack"}}}},
			[]string{"bad"}, map[string]string{"a": "bad", "c": "good"},
		},
		"an atomic group goes as one": {
			allocate.Problem{Nodes: fleet, Roles: []allocate.Role{bad, {Name: "good", Count: 1}}, Groups: []allocate.Group{{Name: "g", Roles: both, Atomic: true}}},
			both, map[string]string{"a": "bad"},
		},
		"a bad group takes its roles": {
			allocate.Problem{Nodes: fleet[:1], Roles: []allocate.Role{good, {Name: "x", Count: 1}}, Groups: []allocate.Group{{Name: "g", Roles: []string{"good", "typo"}}}},
			[]string{"g", "good"}, map[string]string{"a": "x"},
		},
		"a name given twice, and none": {
			allocate.Problem{Nodes: fleet, Roles: []allocate.Role{good, good, {Count: 1}}},
			[]string{"good"}, map[string]string{},
		},
		"it keeps its share of a profile": {
			allocate.Problem{
				Nodes: []allocate.Node{node("a", "profile", "p"), node("b", "profile", "p")},
				Roles: []allocate.Role{{Name: "bad", Count: 1, Profile: "p", Share: -1}, {Name: "good", Count: 1, Profile: "p"}},
			},
			[]string{"bad"}, map[string]string{"a": "bad", "b": "good"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rest, faults, err := allocate.SetAside(t.Context(), c.problem)
			if err != nil {
				t.Fatal(err)
			}
			result, err := allocate.Solve(t.Context(), rest, allocate.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var subjects []string
			for _, fault := range faults {
				subjects = append(subjects, fault.Subjects...)
			}
			if diff := cmp.Diff(c.subjects, subjects) + cmp.Diff(c.want, result.ByNode()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSetAsideDoesNotHideABadNode(t *testing.T) {
	for _, role := range []allocate.Role{{Name: "a"}, {Name: "a", Count: -1}} {
		p := allocate.Problem{Nodes: []allocate.Node{{Name: "a"}, {Name: "a"}}, Roles: []allocate.Role{role}}
		if _, _, err := allocate.SetAside(t.Context(), p); !errors.Is(err, source.Duplicate) {
			t.Errorf("got %v", err)
		}
	}
}

func TestARoleThatIsSetAsideNeitherGainsNorLoses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := allocatetest.Small(wholeNodeFeatures()).Draw(t, "problem")
		p.Roles[rapid.IntRange(0, len(p.Roles)-1).Draw(t, "bad role")].Require = contradiction()
		before := allocatetest.Describe(p)
		plan := func(p allocate.Problem) (allocate.Result, map[string]bool) {
			rest, faults, err := allocate.SetAside(t.Context(), p)
			result, unsolved := allocate.Solve(t.Context(), rest, allocate.Options{})
			if err := errors.Join(err, unsolved); err != nil {
				t.Fatal(err)
			}
			aside := map[string]bool{}
			for _, fault := range faults {
				aside[fault.Subjects[0]] = true
			}
			return result, aside
		}
		result, aside := plan(p)
		for _, c := range result.Changes {
			if aside[c.Role] && !c.Holder || aside[c.From] && c.Kind != allocate.Lose {
				t.Errorf("%+v", c)
			}
		}
		if slices.ContainsFunc(result.Assignments, func(a allocate.Assignment) bool { return aside[a.Role] && len(a.Nodes) != a.Count }) {
			t.Errorf("%v are not frozen in %+v", slices.Sorted(maps.Keys(aside)), result.Assignments)
		}
		shuffled, _ := plan(allocatetest.Shuffled(p).Draw(t, "shuffled"))
		if diff := cmp.Diff(result.Assignments, shuffled.Assignments, cmpopts.EquateEmpty()) + cmp.Diff(before, allocatetest.Describe(p)); diff != "" {
			t.Error(diff)
		}
	})
}
