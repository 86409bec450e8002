package deploy_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config"
	"github.com/muster/muster/config/deploy"
	"github.com/muster/muster/config/source"
)

func TestOrderRefusals(t *testing.T) {
	type deployment = deploy.Deployment
	uses := func(e deploy.Expr) deployment { return with(removable("b"), deploy.Input{Name: "in"}, e) }
	declares := func(inputs ...deploy.Input) deployment {
		return deployment{Name: "b", Server: "n", Apply: deploy.Config{Inputs: inputs}}
	}
	for _, test := range []struct {
		deployment deployment
		kind       source.Kind
		want       string
	}{
		{deployment{Server: "n"}, source.Missing, "has no name"},
		{removable("first"), source.Duplicate, "already taken"},
		{deployment{Name: "b"}, source.Invalid, "exactly one of"},
		{deployment{Name: "b", Role: "wbe"}, source.Dangling, `no role wbe; did you mean "web"?`},
		{deployment{Name: "b", Members: map[string]string{"x": ""}}, source.Missing, "has no server"},
		{deployment{Name: "b", Server: "\xff"}, source.Invalid, "not UTF-8"},
		{deployment{Name: "b", Server: "n", Retries: -1}, source.Invalid, "negative"},
		{deployment{Name: "b", Server: "n", Actions: []deploy.Action{"create"}}, source.Invalid, `action "create"`},
		{deployment{Name: "b", Server: "n", Values: map[string]deploy.Expr{"x": {}}}, source.Dangling, "no config has the input x"},
		{removable("b", "frist"), source.Dangling, `no deployment frist; did you mean "first"?`},
		{removable("b", "b"), config.Cycle, "b -> b"},
		{uses(deploy.OutputOf("first", "outt")), source.Dangling, "first has no output outt"},
		{uses(deploy.OutputOf("quiet", deploy.Stdout)), source.Dangling, "sends no signal"},
		{uses(deploy.InputValue("in")), source.Dangling, "before its use"},
		{declares(deploy.Input{Name: "x"}, deploy.Input{Name: "x"}), source.Duplicate, "declared twice"},
		{declares(deploy.Input{Name: "x", Type: "string"}), source.Invalid, `type "string"`},
		{declares(deploy.Input{Name: "deploy_action"}), source.Invalid, "set by delivery"},
		{declares(deploy.Input{Name: "x", Required: true}), config.Violation, "is required"},
		{with(removable("b"), deploy.Input{Name: "x", Type: deploy.Number, Default: deploy.Text("z")}, deploy.Text("1")), config.Violation, "the default"},
	} {
		spec := specOf(removable("first"), deployment{Name: "quiet", Server: "n", Transport: deploy.NoSignal}, test.deployment)
		spec.Roles = map[string][]string{"web": nil}
		state := deploy.New("s")
		before, err := string(state.Save()), state.Apply(spec)
		if !errors.Is(err, test.kind) || !strings.Contains(err.Error(), test.want) || string(state.Save()) != before {
			t.Errorf("got %v, want %s: %s", err, test.kind, test.want)
		}
	}
}

func TestTypes(t *testing.T) {
	values := strings.Fields(`null "" 1.5 "80\n" true "False" "a,b" [1] {} "{}" "{"`)
	for kind, want := range map[deploy.Type]string{
		"":             `null "" 1.5 "80\n" true "False" "a,b" [1] {} "{}" "{"`,
		deploy.String:  `null "" 1.5 "80\n" true "False" "a,b" "{}" "{"`,
		deploy.Number:  `null "" 1.5 "80\n"`,
		deploy.Boolean: `null "" true "False"`,
		deploy.List:    `null "" "80\n" "False" "a,b" [1] "{}" "{"`,
		deploy.JSON:    `null "" [1] {} "{}"`,
	} {
		admitted := slices.DeleteFunc(slices.Clone(values), func(text string) bool {
			_, err := deploy.Order(specOf(with(removable("a"), deploy.Input{Name: "x", Type: kind}, deploy.Literal(jsonValue(t, text)))))
			return errors.Is(err, config.Violation)
		})
		if got := strings.Join(admitted, " "); got != want {
			t.Errorf("%q admits %s, want %s", kind, got, want)
		}
	}
}

func TestOrderAgainstPeelingLayers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := strings.Fields("a b c d e f")
		needs := map[string][]string{}
		for range rapid.IntRange(0, 8).Draw(t, "edges") {
			from := rapid.SampledFrom(all).Draw(t, "from")
			needs[from] = append(needs[from], rapid.SampledFrom(all).Draw(t, "to"))
		}
		var spec deploy.Spec
		for _, name := range rapid.Permutation(all).Draw(t, "order") {
			spec.Deployments = append(spec.Deployments, removable(name, needs[name]...))
		}
		var want []string
		for range all {
			placed := slices.Clone(want)
			for _, name := range all {
				if !slices.Contains(placed, name) && !slices.ContainsFunc(needs[name], func(n string) bool { return !slices.Contains(placed, n) }) {
					want = append(want, name)
				}
			}
		}
		ordered, err := deploy.Order(spec)
		if len(want) == len(all) {
			if diff := cmp.Diff(want, names(ordered)); diff != "" {
				t.Fatal(diff, err)
			}
			return
		}
		listed, ok := errors.AsType[*source.Error](err)
		if !ok || !config.OnlyFindings(err) {
			t.Fatalf("a cycle gave %v", err)
		}
		seen := map[string]bool{}
		for _, fault := range listed.Faults {
			for i, name := range fault.Subjects {
				if seen[name] || !slices.Contains(needs[name], fault.Subjects[(i+1)%len(fault.Subjects)]) {
					t.Fatalf("%v is not a cycle of its own", fault.Subjects)
				}
				seen[name] = true
			}
		}
	})
}
