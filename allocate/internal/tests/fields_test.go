package tests

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testfiles"
)

// These tests fail when a field is added to a problem, until it has reached each place that
// must know it, or is listed here with the reason why not.

// fieldsOf returns the exported fields of allocate's types in a value, as "Role.Count", and
// whether each is set anywhere in it.
func fieldsOf(values ...any) map[string]bool {
	set := map[string]bool{}
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch {
		case v.Kind() == reflect.Slice:
			walk(reflect.Zero(v.Type().Elem()))
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case v.Kind() == reflect.Struct && v.Type().PkgPath() == reflect.TypeFor[allocate.Problem]().PkgPath():
			for field, value := range v.Fields() {
				if name := v.Type().Name() + "." + field.Name; field.IsExported() {
					set[name] = set[name] || !value.IsZero()
					walk(value)
				}
			}
		}
	}
	for _, value := range values {
		walk(reflect.ValueOf(value))
	}
	return set
}

// expectAllBut requires that exactly the fields without an excuse are reached.
func expectAllBut(t *testing.T, reached func(field string) bool, excused ...string) {
	t.Helper()
	var missed []string
	for _, field := range slices.Sorted(maps.Keys(fieldsOf(allocate.Problem{}))) {
		if !reached(field) {
			missed = append(missed, field)
		}
	}
	slices.Sort(excused)
	expect(t, missed, excused)
}

// notMeaning are the fields that have no part in which plan is best.
var notMeaning = []string{
	"Problem.Limits", "Problem.Steps", "Node.Reason", "Node.Source", "Role.Source", "Group.Source", "CatalogEntry.Source",
	"Role.MaxDown", "Role.MaxSurge", "Group.MaxDown", // which only package migrate reads
}

// mentions reports whether some files select a field by its name.
func mentions(t *testing.T, patterns ...string) func(field string) bool {
	selected := map[string]bool{}
	var names []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		names = append(names, matches...)
	}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				selected[selector.Sel.Name] = true
			}
		}
	}
	for _, part := range []string{"Traits", "Properties", "Devices"} {
		selected[part] = selected[part] || selected["Machine"]
	}
	return func(field string) bool {
		_, name, _ := strings.Cut(field, ".")
		return selected[name]
	}
}

func TestEveryFieldReachesTheVerifier(t *testing.T) {
	mentioned := mentions(t, "../verify/*.go", "../../verify.go")
	reached := func(field string) bool { return mentioned(field) && field != "Problem.Steps" } // a proof has steps too
	expectAllBut(t, reached, slices.Clone(notMeaning)...)
}

func TestEveryFieldReachesTheTwin(t *testing.T) {
	expectAllBut(t, mentions(t, "twin*_test.go"), slices.Clone(notMeaning)...)
}

func TestEveryFieldIsGenerated(t *testing.T) {
	var drawn []any
	for seed := range 300 {
		drawn = append(drawn, allocatetest.Small(allocatetest.LatestFeatures()).Example(seed))
	}
	set := fieldsOf(drawn...)
	// The tests of allocate add judges, and those of profile cover devices.
	expectAllBut(t, func(field string) bool { return set[field] }, append([]string{"Role.Judge", "Node.Devices", "CatalogEntry.Devices"}, notMeaning...)...)
}

const everyKey = `
topology: [zone, rack]
rebalance: true
repack: true
max_moves: 1
consolidate: true
balance: [{resource: cpus, at: 80}]
catalog:
  - {name: k, traits: [CUSTOM_A], properties: {cpus: 4}, capacity: {cpus: 8}, labels: {zone: z}, devices: {disk: [{size: 1GB}]}, taints: [gpu], cost: 1, max: 1}
nodes:
  - {name: a, traits: [CUSTOM_A], properties: {cpus: 4}, labels: {zone: z, rack: r}, devices: {disk: [{size: 1GB}]}, cost: 1, previous: x}
  - {name: b, role: y, labels: {profile: p}, holds_profile: true, taints: [gpu], unavailable: true, reason: broken, drain: true}
  - {name: d, capacity: {cpus: 8}, role: {z: 2}, previous: {z: 2}}
roles:
  - {name: x, count: 2, max: 4, share: 2, priority: 1, atomic: true, sticky: true, traits: [CUSTOM_A], any_of: [{labels: {zone: z}}],
     prefer: [{traits: [CUSTOM_B], weight: 2}], spread: [{by: zone, max: 4}], together: [{by: rack, size: 2}], arrange: [{even: zone}, {compact: rack}]}
  - {name: y, count: 1, profile: p, tolerates: [gpu], move_cost: 2, gone: [c]}
  - {name: z, count: 4, uses: {cpus: 1}, spread: [{by: zone, skew: 1}], max_down: 1, max_surge: 1}
groups:
  - {name: g, roles: [x], atomic: true, spread: [{by: rack, max: 2}], together: [{by: zone}], arrange: [{even: rack}], apart: [rack], max_down: 1}
`

func TestEveryFieldCanBeRead(t *testing.T) {
	set := fieldsOf(problem(t, everyKey))
	expectAllBut(t, func(field string) bool { return set[field] }, "Problem.Limits", "Problem.Steps", "Role.Judge")
}

func TestNoFieldIsDroppedWhereAProblemIsRebuilt(t *testing.T) {
	file := testfiles.Text("f", everyKey)
	file.Limits = source.Limits{Nodes: 99}
	p, _, err := planfile.ReadProblem(file)
	if err != nil {
		t.Fatal(err)
	}
	p.Steps = 9
	p.Roles[0].Judge = func(allocate.Node) allocate.Judgment { return allocate.Judgment{} }
	withPrevious, _ := p.WithPrevious([]allocate.Assignment{{Role: "x", Nodes: []string{"a"}}})
	rebuilt := []allocate.Problem{p, withPrevious, p.WithBestFit(), allocatetest.Shuffled(p).Example(1)}
	for _, kind := range []allocate.RemedyKind{allocate.ReturnNodes, allocate.DropCondition, allocate.RaiseLimit, allocate.WidenDomain, allocate.DropApart} {
		rebuilt = append(rebuilt, allocate.Remedy{Kind: kind, Role: "x", By: "feed"}.Apply(p), allocate.Remedy{Kind: kind, Role: "g", By: "feed"}.Apply(p))
	}
	for _, q := range rebuilt {
		set := fieldsOf(q)
		expectAllBut(t, func(field string) bool { return set[field] })
	}
}
