package config_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(80, 1000)) }

func drawObject(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for _, key := range []string{"x", "y", "z"}[rapid.IntRange(0, 2).Draw(t, "skipped"):] {
		if choice := rapid.IntRange(0, 5).Draw(t, key); choice > 2 && depth > 0 {
			object[key] = drawObject(t, depth-1)
		} else if choice > 0 || len(object) == 0 {
			object[key] = choice % 2
		}
	}
	return object
}

// drawDocuments lets a document override only earlier ones, and returns all that each does.
func drawDocuments(t *rapid.T) (documents []config.Document, above map[[2]string]bool) {
	above = map[[2]string]bool{}
	for _, id := range rapid.Permutation([]string{"a", "b", "c", "d"}).Draw(t, "ids")[:rapid.IntRange(1, 4).Draw(t, "count")] {
		d := config.Document{ID: id}
		for _, earlier := range documents {
			if rapid.Bool().Draw(t, "overrides") {
				d.Overrides, above[[2]string{id, earlier.ID}] = append(d.Overrides, earlier.ID), true
				for _, third := range documents {
					above[[2]string{id, third.ID}] = above[[2]string{id, third.ID}] || above[[2]string{earlier.ID, third.ID}]
				}
			}
		}
		documents = append(documents, d)
	}
	return documents, above
}

// A leaf is a scalar that a document sets. Its path ends in a dot.
type leaf struct{ id, path, value string }

func leavesOf(id, path string, tree any) (leaves []leaf) {
	fields, isMap := tree.(map[string]any)
	if !isMap {
		return []leaf{{id, path, fmt.Sprint(tree)}}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		leaves = append(leaves, leavesOf(id, path+key+".", fields[key])...)
	}
	return leaves
}

func (l leaf) overlaps(other leaf) bool {
	return strings.HasPrefix(l.path, other.path) || strings.HasPrefix(other.path, l.path)
}

// The twin compares every leaf with every other, where Compose walks down trees.
func TestMergingAgainstFlatLeaves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		documents, above := drawDocuments(t)
		var all []leaf
		for i, d := range documents {
			object := drawObject(t, 2)
			documents[i].Type = "t"
			documents[i].Object, _ = config.NewValue(object)
			all = append(all, leavesOf(d.ID, "t.", object)...)
		}
		kept := slices.DeleteFunc(slices.Clone(all), func(l leaf) bool {
			return slices.ContainsFunc(all, func(winner leaf) bool { return above[[2]string{winner.id, l.id}] && winner.overlaps(l) })
		})
		conflict, want := false, map[string][]string{}
		for _, l := range kept {
			conflict = conflict || slices.ContainsFunc(kept, func(other leaf) bool {
				return l.overlaps(other) && (l.path != other.path || l.value != other.value)
			})
			want[l.path+l.value] = slices.Sorted(slices.Values(append(want[l.path+l.value], l.id)))
		}
		c, _, err := config.Compose(t.Context(), documents...)
		if _, _, shuffled := config.Compose(t.Context(), rapid.Permutation(documents).Draw(t, "order")...); fmt.Sprint(shuffled) != fmt.Sprint(err) {
			t.Fatalf("order matters: %v, then %v", err, shuffled)
		}
		if conflict != (err != nil) {
			t.Fatalf("conflict is %v, but the error is %v", conflict, err)
		}
		got := map[string][]string{}
		for _, l := range leavesOf("", "", c.Common().Value().Any()) {
			got[l.path+l.value] = c.Common().Origins(strings.Split(strings.TrimSuffix(l.path, "."), ".")...)
		}
		if diff := cmp.Diff(want, got); diff != "" && !conflict {
			t.Fatal(diff)
		}
	})
}

func TestRequirementsAgainstEveryMachine(t *testing.T) {
	machines := []profile.Machine{machine(), machine("A"), machine("B"), machine("A", "B")}
	canMeet := func(conditions []profile.Condition) bool {
		return slices.ContainsFunc(machines, func(m profile.Machine) bool { return len(profile.Mismatches(conditions, m)) == 0 })
	}
	rapid.Check(t, func(t *rapid.T) {
		documents, above := drawDocuments(t)
		var all []profile.Condition
		for i, d := range documents {
			documents[i].Require = needs(rapid.SampledFrom([]string{"A", "B", "!A", "!B", "in:A,B"}).Draw(t, "term"))
			all = append(all, documents[i].Require[0].From(d.ID))
		}
		c, _, err := config.Compose(t.Context(), documents...)
		if err != nil {
			chain := true
			for i := 1; i < len(documents); i++ {
				chain = chain && above[[2]string{documents[i].ID, documents[i-1].ID}]
			}
			if canMeet(all) || chain {
				t.Fatalf("needless refusal: %v", err)
			}
			return
		}
		kept := c.Require()
		if !canMeet(kept) {
			t.Fatalf("no machine meets %v", kept)
		}
		for _, condition := range all {
			winners := slices.DeleteFunc(slices.Clone(kept), func(k profile.Condition) bool { return !above[[2]string{k.Parts().Origin, condition.Parts().Origin}] })
			if slices.ContainsFunc(kept, condition.Equal) != canMeet(append(winners, condition)) {
				t.Fatalf("%v is wrongly kept or dropped in %v", condition, kept)
			}
		}
	})
}
