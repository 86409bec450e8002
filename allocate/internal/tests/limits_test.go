package tests

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testfiles"
)

func resources(n int) string {
	var amounts []string
	for i := range n {
		amounts = append(amounts, fmt.Sprintf("r%d: 1", i))
	}
	return "{" + strings.Join(amounts, ", ") + "}"
}

func TestATotalPastItsLimitIsRefusedWithItsPlace(t *testing.T) {
	const roles = "roles:\n- {name: db, count: 1, uses: {cpus: 1}}\n- {name: web, "
	const web, vast = roles + "uses: {cpus: 1}, ", "nodes: [{name: h, properties: {cpus: 4000000000}}]"
	for text, want := range map[string]string{
		web + "count: 5000000}\n" + vast:                                                                   `f:3:3: role "web" takes up to 5000000 seats`,
		web + "count: 1, max: 2000000000}\n" + vast:                                                        `f:3:3: role "web" takes up to 2000000000 seats`,
		web + "count: 2000000000}\ncatalog: [{name: s, properties: {cpus: 1}}]":                            `f:3:3: role "web" takes up to`,
		web + "count: 2000000000}\ncatalog: [{name: s, max: 2000000000, properties: {cpus: 1}}]":           `f:3:3: role "web" takes up to`,
		web + "count: 1}\nnodes:\n- {name: a, previous: {web: 4000000}}\n- {name: b, role: {db: 2000000}}": `f:6:3: node "b" brings the held and running seats above`,
		web + "count: 1}\nnodes:\n- {name: a, previous: {web: 6000000}}":                                   `f:5:3: node "a" has 6000000 seats`,
		roles + "count: 1, uses: " + resources(1000) + "}":                                                 `f:3:3: role "web" brings the resources that roles use to 1001`,
		roles + "count: 1000000, uses: " + resources(200) + "}\ncatalog: [{name: s}]":                      `f:3:3: role "web" uses 200 of the 201 resources`,
	} {
		p, _, err := planfile.ReadProblem(testfiles.Text("f", text))
		if err == nil {
			_, err = allocate.Solve(t.Context(), p, allocate.Options{})
		}
		if !errors.Is(err, source.OverLimit) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %s", err, want)
		}
	}
}

func TestTheLargestBudgetsDecideWhatASmallerOneDoes(t *testing.T) {
	for _, uses := range []string{"", ", uses: {cpus: 3}"} {
		p := problem(t, "roles: [{name: a, count: 3, together: [{by: rack}]"+uses+"}, {name: b, count: 4, together: [{by: rack}]"+uses+"}]")
		for i := range 23 {
			p.Nodes = append(p.Nodes, problem(t, fmt.Sprintf("nodes: [{name: n%d, cost: %d, properties: {cpus: 4}, labels: {rack: r%[2]d}}]", i, i%5)).Nodes...)
		}
		for _, p.Steps = range []int64{0, math.MaxInt64 / 2, math.MaxInt64} {
			expect(t, testplan.Must(allocate.Headroom(t.Context(), p))(t), []allocate.Seats{{Role: "a", Count: 2}, {Role: "b", Count: 1}})
			expect(t, testplan.Must(allocate.Copies(t.Context(), p, "b"))(t), 3)
		}
	}
}

func TestAWarningNamesASharedNodeOnce(t *testing.T) {
	result := testplan.Must(allocate.Solve(t.Context(), problem(t, `
nodes: [{name: h1, properties: {cpus: 3}, previous: {web: 3}}, {name: h2, properties: {cpus: 3}, role: {old: 3}}]
roles:
  - {name: db, count: 1, priority: 1, uses: {cpus: 3}}
  - {name: web, count: 3, uses: {cpus: 1}}
  - {name: old, count: 1, uses: {cpus: 1}, traits: [CUSTOM_NEW]}`), allocate.Options{}))(t)
	var kinds []source.Kind
	for _, w := range result.Warnings {
		if kinds = append(kinds, w.Kind); strings.Count(w.Message, "h1")+strings.Count(w.Message, "h2") != 1 || len(w.Subjects) != 2 {
			t.Errorf("%s is about %v", w.Message, w.Subjects)
		}
	}
	expect(t, len(kinds), 3)
}

func TestAnUndecidedBalanceOfSizesReadsAsSizes(t *testing.T) {
	u := allocate.Undecided{Objective: allocate.BalanceObjective, Name: "memory", Value: 33732468736, Bound: 1 << 30, InBytes: true}
	expect(t, u.String(), "its nodes use 31.4GiB of memory above the line, and in no plan less than 1GiB")
	u.Bound = u.Value - 1<<20
	expect(t, u.String(), "its nodes use 31.4GiB of memory above the line, and in no plan less than 31.4GiB minus 1MiB")

	p := problem(t, "balance: [{resource: memory, at: 10}]\nroles: [{name: big, count: 1, uses: {memory: 50GiB}}]")
	for i := range 12 {
		more := problem(t, fmt.Sprintf("nodes: [{name: n%d, properties: {memory: %dGiB}}]\nroles: [{name: r%[1]d, count: 1, uses: {memory: %[3]dGiB}}]", i, 100+7*i, 3+i*i%11))
		p.Nodes, p.Roles = append(p.Nodes, more.Nodes...), append(p.Roles, more.Roles...)
	}
	p.Steps = 1
	saved := testplan.Must(planfile.FormatPlan(planfile.Plan{Result: testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{}))(t)}))(t)
	if result, _, err := planfile.ReadPlan(source.File{Data: saved}); err != nil || result.Undecided == nil || !strings.Contains(result.Undecided.String(), "GiB of memory above") {
		t.Error(result.Undecided, err)
	}
}
