package tests

import (
	"errors"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/config/source"
)

func TestARoleMustTolerateEveryTaint(t *testing.T) {
	const nodes = `{name: both, taints: [gpu, team=ml]}, {name: gpu, taints: [gpu]}, {name: ml, taints: [team=ml]}, {name: plain}, {name: web, taints: [team=web]}`
	for tolerates, want := range map[string]string{
		`[]`:             "r: plain",
		`[gpu]`:          "r: gpu plain",
		`[team=ml]`:      "r: ml plain",
		`[team]`:         "r: ml plain web",
		`[gpu, team=ml]`: "r: both gpu ml plain",
		`[gpu=a100, ml]`: "r: plain",
		`["*"]`:          "r: both gpu ml plain web",
	} {
		expect(t, summary(testplan.Solve(t, lists(t, nodes, `{name: r, count: 5, tolerates: `+tolerates+`}`))), want)
	}
}

func TestATaintSparesASeatThatIsHeldOrStays(t *testing.T) {
	p := lists(t, `{name: held, role: r, taints: [x]}, {name: stays, previous: r, taints: [x]}, {name: other, previous: gone, taints: [x]}`,
		`{name: r, count: 3}, {name: s, count: 1, priority: 1}`)
	result := testplan.Solve(t, p)
	expect(t, summary(result), "r: held stays; s:")
	expect(t, result.Warnings, nil)

	_, err := allocate.Evaluate(t.Context(), p, []allocate.Assignment{{Role: "r", Nodes: []string{"held"}}, {Role: "s", Nodes: []string{"stays"}}})
	expect(t, err.Error(), `node "stays" cannot take role "s": it has the taint "x"`)
}

func TestTaintsAreExplainedAndRemedied(t *testing.T) {
	p := lists(t, `{name: a, taints: [gpu]}, {name: b, taints: [team=ml, gpu]}, {name: c}`, `{name: r, count: 3}`)
	result := testplan.Solve(t, p)
	x := testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{}))(t)[0]
	expect(t, x.Filters, []allocate.Filter{{Untainted: true, Meet: 1, Left: 1}})
	expect(t, texts(x.Misses), []string{"a has the taint gpu", "b has the taints gpu and team=ml"})
	expect(t, testplan.Must(allocate.Why(t.Context(), p, result, "a", "r"))(t).String(), "a cannot take r: it has the taint gpu")
	expect(t, texts(testplan.Must(allocate.Advise(t.Context(), p, allocate.Options{}))(t).Remedies), []string{
		"let r tolerate gpu and team=ml: r gains 2 seats", "add 2 nodes like c: r gains 2 seats", "let r tolerate gpu: r gains 1 seat",
	})
}

func TestMalformedTaintsAreRefused(t *testing.T) {
	for _, taint := range []string{"", "=x", " gpu", "gpu=true:NoSchedule"} {
		for _, p := range []allocate.Problem{
			{Nodes: []allocate.Node{{Name: "n", Taints: []string{taint}}}},
			{Roles: []allocate.Role{{Name: "r", Tolerates: []string{taint}}}},
		} {
			if err := p.Check(); !errors.Is(err, source.Invalid) {
				t.Errorf("%q gives %v", taint, err)
			}
		}
	}
}
