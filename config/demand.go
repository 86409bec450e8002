package config

import (
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A demand is a condition, and the document that requires it.
type demand struct {
	profile.Condition
	document *Document
}

func (d demand) mismatch(m profile.Machine) string {
	return profile.Mismatches([]profile.Condition{d.Condition}, m)[0].String()
}

func conditionsOf(demands []demand) []profile.Condition {
	var conditions []profile.Condition
	for _, d := range demands {
		conditions = append(conditions, d.Condition)
	}
	return conditions
}

func possible(demands []demand) bool { return profile.CheckConditions(conditionsOf(demands)) == nil }

// demands returns what the documents require, less each condition that clashes
// with those of the documents that override it.
func (p precedence) demands(conflict func(source.Diagnostic), documents []*Document) []demand {
	var all []demand
	for _, d := range documents {
		for _, condition := range d.Require {
			all = append(all, demand{condition.From(d.ID), d})
		}
	}
	if possible(all) {
		return all
	}
	// A document overrides more than any that it overrides, so winners come first.
	slices.SortStableFunc(all, func(a, b demand) int { return len(p[b.document.ID]) - len(p[a.document.ID]) })
	var kept []demand
	for _, next := range all {
		if possible(append(slices.Clone(kept), next)) {
			kept = append(kept, next)
			continue
		}
		above := slices.DeleteFunc(slices.Clone(kept), func(d demand) bool {
			return d.document != next.document && !p.overrides(d.document, next.document)
		})
		if possible(append(above, next)) {
			conflict(clash(kept, next))
		}
	}
	slices.SortStableFunc(kept, func(a, b demand) int {
		return slices.Index(documents, a.document) - slices.Index(documents, b.document)
	})
	return kept
}

// clash names the fewest of the demands that leave no room for the last.
func clash(demands []demand, last demand) source.Diagnostic {
	core := append(slices.Clone(demands), last)
	for i := len(core) - 2; i >= 0; i-- {
		if without := slices.Delete(slices.Clone(core), i, i+1); !possible(without) {
			core = without
		}
	}
	var documents []*Document
	for _, d := range core {
		documents = append(documents, d.document)
	}
	return about(source.Conflict, documents, "no node can have %s", prose.List(core, func(d demand) string {
		return d.From("").String() + " (required by " + prose.Name(d.document.ID) + ")"
	}, "and"))
}
