package planfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testfiles"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(25, 100)) }

func TestAPlanReadsBackAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		p := allocatetest.Small(allocatetest.LatestFeatures()).Draw(t, "problem")
		o := allocate.Options{Prove: rapid.Bool().Draw(t, "prove"), CheckOnly: rapid.IntRange(0, 5).Draw(t, "check") == 5}
		result, err := allocate.Solve(t.Context(), p, o)
		check(err)
		plan := planfile.Plan{Result: result, Stats: &planfile.Stats{}}
		plan.Explanations, err = allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{})
		check(err)
		plan.Remedies, err = allocate.Remedies(t.Context(), p, o)
		check(err)
		data, err := planfile.FormatPlan(plan)
		check(err)

		got, _, err := planfile.ReadPlan(source.File{Data: data})
		check(err)
		check(allocate.Verify(t.Context(), p, got))
		result.Warnings = nil
		if diff := cmp.Diff(result, got, content); diff != "" {
			t.Fatal(diff)
		}
	})
}

// These two files are never regenerated: every release must go on reading them.
func TestAPlanOfVersion1IsStillProved(t *testing.T) {
	p, _, err := planfile.ReadProblem(testfiles.Read(t, "testdata/problem-v1.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	result, _, err := planfile.ReadPlan(testfiles.Read(t, "testdata/plan-v1.json"))
	if err != nil || result.Proof == nil {
		t.Fatal(result, err)
	}
	if err := allocate.Verify(t.Context(), p, result); err != nil {
		t.Error(err)
	}
}

func TestAPriceSurvivesBeyondFloats(t *testing.T) {
	want := &allocate.Proof{Prices: []allocate.Price{{Role: "r", Cost: 1<<60 + 1}}}
	data, err := planfile.FormatPlan(planfile.Plan{Result: allocate.Result{Proof: want}})
	if err != nil || !strings.Contains(string(data), `"cost": "1152921504606846977"`) {
		t.Fatalf("%v\n%s", err, data)
	}
	if got, _, err := planfile.ReadPlan(source.File{Data: data}); err != nil || !cmp.Equal(want, got.Proof, content) {
		t.Errorf("got %+v, %v", got.Proof, err)
	}
}

func TestAPlanOfALaterReleaseIsReadWithWarnings(t *testing.T) {
	result, warnings, err := planfile.ReadPlan(testfiles.Text("f", `{"assignments": {"db": ["a"]}, "signed_by": "x",
		"changes": [{"kind": "bind", "node": "a", "after": "b"}],
		"shortages": [{"need": 2, "rank": 1}]}`))
	if diff := cmp.Diff([]string{"1 unknown-key", "2 unknown-key", "3 unknown-key"}, testfiles.Summary(warnings, err)); diff != "" {
		t.Fatal(diff)
	}
	if result.Changes[0].Node != "a" || result.Shortages[0].Need != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestBadPlans(t *testing.T) {
	for text, want := range map[string][]string{
		`{"nodes": []}`:                     {`f:1 format: this is not a saved plan: it has no "assignments"`},
		`{"version": 2, "assignments": {}}`: {"f:1 unsupported: this muster reads version 1 of the format, not 2"},
		`{"assignments": {"r": [["a"]]},
		  "cost": "low",
		  "changes": [{"knid": "bind"}],
		  "shortages": {},
		  "proof": {"prices": [{"cost": 0.5}]}}`: {
			"f:1 invalid: an item of a role's nodes must be text, not a list",
			`f:2 invalid: cost must be a whole number, not "low"`,
			"f:4 invalid: shortages must be a list, not a map",
			`f:5 invalid: cost must be a whole number, not "0.5"`,
		},
	} {
		_, _, err := planfile.ReadPlan(testfiles.Text("f", text))
		if diff := cmp.Diff(want, faults(t, err)); diff != "" {
			t.Error(diff)
		}
	}
}
