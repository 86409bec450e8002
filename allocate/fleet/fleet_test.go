package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/fleet"
	"github.com/muster/muster/allocate/ironic"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testfiles"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
	"github.com/muster/muster/traits/inspector"
	"github.com/muster/muster/traits/rules"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(30, 100)) }

func read[T any](t testing.TB, reader func(source.File) (T, []source.Diagnostic, error), file source.File) T {
	t.Helper()
	result, _, err := reader(file)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func records(t testing.TB, text string) []fleet.Record {
	t.Helper()
	records, _, err := ironic.ReadNodes(testfiles.Text("nodes", text))
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func ruleSet(t testing.TB, text string) rules.Set {
	return read(t, inspector.ReadRules, testfiles.Text("rules", text))
}

func inspection(t testing.TB, node, text string) fleet.Inspection {
	return fleet.Inspection{Node: node, Data: read(t, inspector.ReadData, testfiles.Text(node, text)), Source: source.Position{File: node}}
}

func inspect(t *testing.T, input fleet.Input) (fleet.Result, []string) {
	t.Helper()
	result, warnings, err := fleet.Inspect(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, warning := range warnings {
		lines = append(lines, warning.String())
	}
	return result, lines
}

func describe(m profile.Machine) string {
	words := slices.Collect(m.Traits.All())
	for name, value := range m.Properties.All() {
		words = append(words, fmt.Sprintf("%s=%s", name, value))
	}
	for key, value := range m.Labels.All() {
		words = append(words, key+":"+value)
	}
	for kind, devices := range m.Devices.All() {
		words = append(words, fmt.Sprintf("%s*%d", kind, len(devices)))
	}
	return strings.Join(words, " ")
}

func lines(nodes []allocate.Node) (lines []string) {
	for _, node := range nodes {
		line := fmt.Sprintf("%s [%s]", node.Name, describe(node.Machine()))
		if node.Unavailable {
			line += " " + node.Reason
		}
		lines = append(lines, line)
	}
	return lines
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDataFindsItsNode(t *testing.T) {
	result, warnings := inspect(t, fleet.Input{
		Nodes:   []allocate.Node{{Name: "plain"}},
		Records: records(t, `[{uuid: AB-1, name: ash, provision_state: available}, {uuid: b, name: birch, provision_state: enroll}]`),
		Inspections: []fleet.Inspection{
			inspection(t, "yew", `inventory: {cpu: {count: 5}}`), inspection(t, "oak", `inventory: {cpu: {count: 4}}`),
			inspection(t, "birch", `inventory: {cpu: {count: 3}}`), inspection(t, "ab-1", `inventory: {cpu: {count: 2}}`),
			inspection(t, "plain", `inventory: {cpu: {count: 1}}`),
		},
	})
	expect(t, lines(result.Nodes), "plain [cpus=1]", "ash [cpus=2]", "birch [cpus=3] its provision state is enroll")
	expect(t, warnings, "oak: no listed node has the name or UUID oak or yew, so that inspection data is left out")
}

func TestDataIsTheFleetWhereNoneIsListed(t *testing.T) {
	result, warnings := inspect(t, fleet.Input{Inspections: []fleet.Inspection{
		inspection(t, "yew", `inventory: {cpu: {count: 5}}`), inspection(t, "oak", `inventory: {cpu: {count: 4}}`),
	}})
	expect(t, lines(result.Nodes), "oak [cpus=4]", "yew [cpus=5]")
	expect(t, append(warnings, result.Nodes[0].Source.File), "oak")
}

func TestDataThatMisspellsItsNode(t *testing.T) {
	for _, name := range []string{"Node1", "node1 ", " NODE1"} {
		_, _, err := fleet.Inspect(t.Context(), fleet.Input{
			Records: records(t, `{uuid: a, name: node1}`), Inspections: []fleet.Inspection{inspection(t, name, `inventory: {}`)},
		})
		if want := fmt.Sprintf(`for %q, but the node is listed as "node1"`, name); !errors.Is(err, source.Conflict) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and should have %q", err, want)
		}
	}
}

func TestDataWithoutOneOwner(t *testing.T) {
	const data = `inventory: {}`
	_, _, err := fleet.Inspect(t.Context(), fleet.Input{
		Nodes:   []allocate.Node{{Name: "b"}},
		Records: records(t, `[{uuid: a, name: ash}, {uuid: b, name: birch}]`),
		Inspections: []fleet.Inspection{
			inspection(t, "ash", data), inspection(t, "a", data), inspection(t, "b", data), {Node: "empty"}, inspection(t, "", data),
		},
	})
	expect(t, strings.Split(fmt.Sprint(err), "\n"),
		"the inspection data of empty must be a map",
		"this inspection data names no node",
		"ash: the node ash has inspection data twice: here and in a",
		"b: b is the name or UUID of more than one node, so its inspection data has no owner")
	if !errors.Is(err, source.Duplicate) || !errors.Is(err, source.Conflict) {
		t.Errorf("%v lacks a kind", err)
	}
}

func TestAbsentIsNotZero(t *testing.T) {
	own := allocate.Node{
		Name:       "own",
		Properties: profile.NewProperties(map[string]profile.Value{profile.Storage: profile.Size(960, profile.GB), profile.Memory: profile.Size(8, profile.GiB)}),
		Devices:    profile.NewDevices(map[string][]profile.Properties{profile.Disk: {{}}}),
	}
	result, _ := inspect(t, fleet.Input{Nodes: []allocate.Node{own, {Name: "diskless"}, {Name: "unlisted"}}, Inspections: []fleet.Inspection{
		inspection(t, "unlisted", `inventory: {}`),
		inspection(t, "diskless", `inventory: {disks: []}`),
		inspection(t, "own", `{local_gb: 0, inventory: {disks: [], memory: {physical_mb: null}}}`),
	}})
	expect(t, lines(result.Nodes), "own [memory=8GiB storage=960GB disk*1]", "diskless [disk*0]", "unlisted []")
}

func TestRulesChangeOnlyWhatTheyName(t *testing.T) {
	node := allocate.Node{
		Name: "ash", Cost: 3, Previous: "web", Traits: traits.NewSet("CUSTOM_OLD"),
		Labels:     profile.NewLabels(map[string]string{"odd:key": "a,b", "profile": "db", "zone": "a"}),
		Properties: profile.NewProperties(map[string]profile.Value{profile.CPUs: profile.Number(1), "code": profile.Text("007")}),
	}
	result, warnings := inspect(t, fleet.Input{
		Nodes:       []allocate.Node{node},
		Inspections: []fleet.Inspection{inspection(t, "ash", `inventory: {cpu: {count: 8, architecture: x86_64, flags: [avx, sse]}}`)},
		Rules: ruleSet(t, `
conditions: [{op: contains, field: "node://properties.capabilities", value: "zone:a"}]
actions:
- {action: remove-trait, name: CUSTOM_OLD}
- {action: remove-trait, name: HW_CPU_X86_SSE}
- {action: set-capability, name: profile}
- {action: set-attribute, path: resource_class, value: "c{data[cpus]}"}
- {action: set-attribute, path: properties/gpus, value: 2}`),
	})
	outcome, after := result.Outcomes[0], result.Nodes[0]
	expect(t, append(warnings, describe(after.Machine()), fmt.Sprint(after.Cost, after.Previous),
		describe(outcome.Derived.Gained), describe(outcome.Derived.Lost), describe(outcome.Ruled.Gained), describe(outcome.Ruled.Lost)),
		"HW_CPU_X86_AVX code=007 cpu_arch=x86_64 cpus=8 gpus=2 odd:key:a,b resource_class:c8 zone:a", "3web",
		"HW_CPU_X86_AVX HW_CPU_X86_SSE cpu_arch=x86_64 cpus=8", "cpus=1", "gpus=2 resource_class:c8", "CUSTOM_OLD HW_CPU_X86_SSE profile:db")
}

func TestFailuresStayWithTheirNode(t *testing.T) {
	result, warnings := inspect(t, fleet.Input{
		Records: records(t, `- {uuid: a, provision_state: enroll}
- {uuid: b, provision_state: available, properties: {root_device: {size: 9}}}
- {uuid: c, provision_state: active, properties: {capabilities: "profile:web"}}
- {uuid: d, provision_state: available}
- {uuid: e, provision_state: available}`),
		Inspections: []fleet.Inspection{
			inspection(t, "a", `{n: x, inventory: {}}`), inspection(t, "b", `inventory: {disks: []}`), inspection(t, "c", `{n: 1, inventory: {}}`),
			inspection(t, "d", `{n: 2, inventory: {}}`), inspection(t, "e", `{n: 3, inventory: {}}`),
		},
		Rules: ruleSet(t, `
- {description: one, conditions: [{op: eq, field: n, value: 1}], actions: [{action: set-capability, name: profile}]}
- {conditions: [{op: eq, field: n, value: 2}], actions: [{action: set-attribute, path: maintenance, value: true}]}
- {conditions: [{op: eq, field: n, value: 3}], actions: [{action: set-attribute, path: properties/cpus, value: many}]}`),
	})
	expect(t, lines(result.Nodes),
		`a [] its provision state is enroll; the rule "one" could not be evaluated: eq on n: "x" is not a whole number`,
		`b [disk*0] no disk meets its root_device hints {"size": 9}`, "c [profile:web]", "d [] in maintenance", "e []")
	expect(t, warnings,
		"nodes:3:3: after inspection of c, the change of profile is ignored, because the node is in use",
		`nodes:5:3: after inspection of e, cpus is taken as unknown: invalid number "many"`)
}

func TestNodesWithoutDataAndRulesThatNeverFire(t *testing.T) {
	result, warnings := inspect(t, fleet.Input{
		Records: records(t, `{uuid: a, provision_state: available, driver: ipmi}`),
		Rules: ruleSet(t, `- {description: diskless, conditions: [{op: is-empty, field: inventory.disks}], actions: [{action: fail, message: x}]}
- {description: ipmi, conditions: [{op: eq, field: "node://driver", value: ipmi}], actions: [{action: add-trait, name: CUSTOM_IPMI}]}
- {description: redfish, conditions: [{op: eq, args: {values: ["{node.driver}", redfish]}}], actions: [{op: fail, args: {msg: x}}]}`),
	})
	expect(t, lines(result.Nodes), `a [CUSTOM_IPMI] it was not inspected, and the rule "diskless" can reject a node`)
	expect(t, warnings,
		"1 node has no inspection data, and so skipped 1 rule that needs it",
		`rules:1:3: the rule "diskless" fired on no node; on a, there is no inspection data`,
		`rules:3:3: the rule "redfish" fired on no node; on a, eq "ipmi" and "redfish": false`)
	if len(result.Unfired) != 2 || result.Unfired[1].Name != "redfish" {
		t.Errorf("unfired: %v", result.Unfired)
	}
}

// The twin inspects each node alone, which no order or neighbour can influence.
func TestEachNodeIsAsIfInspectedAlone(t *testing.T) {
	set := ruleSet(t, `
- {conditions: [{op: lt, field: cpus, value: 2}], actions: [{action: fail, message: small}]}
- {conditions: [{op: eq, field: cpus, value: 3}], actions: [{action: set-capability, name: n, value: "{data[cpus]}"}]}
- {conditions: [{op: matches, field: "node://name", value: "n[02]"}], actions: [{action: add-trait, name: CUSTOM_EVEN}]}`)
	byName := func(nodes []allocate.Node) []allocate.Node {
		return slices.SortedFunc(slices.Values(nodes), func(a, b allocate.Node) int { return strings.Compare(a.Name, b.Name) })
	}
	rapid.Check(t, func(r *rapid.T) {
		all := fleet.Input{Rules: set}
		var want fleet.Result
		for i := range rapid.IntRange(1, 6).Draw(r, "nodes") {
			one, key := fleet.Input{Rules: set}, fmt.Sprint("n", i)
			switch rapid.SampledFrom([]string{"plain", "by name", "by UUID"}).Draw(r, "kind") {
			case "plain":
				one.Nodes = []allocate.Node{{Name: key}}
			case "by name":
				one.Records = records(t, "{provision_state: available, name: "+key+"}")
			case "by UUID":
				one.Records, key = records(t, "{provision_state: available, name: "+key+", uuid: u"+key+"}"), "u"+key
			}
			if cpus := rapid.IntRange(0, 4).Draw(r, "cpus"); cpus > 0 {
				one.Inspections = []fleet.Inspection{inspection(t, key, fmt.Sprintf("inventory: {cpu: {count: %d}}", cpus))}
			}
			alone, _ := inspect(t, one)
			want.Nodes, want.Outcomes = append(want.Nodes, alone.Nodes...), append(want.Outcomes, alone.Outcomes...)
			all.Nodes, all.Records = append(all.Nodes, one.Nodes...), append(all.Records, one.Records...)
			all.Inspections = append(all.Inspections, one.Inspections...)
		}
		_, wantWarnings := inspect(t, all)
		all.Nodes = rapid.Permutation(all.Nodes).Draw(r, "node order")
		all.Records = rapid.Permutation(all.Records).Draw(r, "record order")
		all.Inspections = rapid.Permutation(all.Inspections).Draw(r, "data order")
		before := fmt.Sprint(all)
		got, warnings := inspect(t, all)
		if diff := cmp.Diff([]any{want.Nodes, want.Outcomes, wantWarnings, before}, []any{byName(got.Nodes), got.Outcomes, warnings, fmt.Sprint(all)}); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestPlainNodesPassThrough(t *testing.T) {
	nodes := make([]allocate.Node, 3)
	if result, _ := inspect(t, fleet.Input{Nodes: nodes}); &result.Nodes[0] != &nodes[0] {
		t.Error("the nodes were copied")
	}
}

func TestSampleProfiles(t *testing.T) {
	input := fleet.Input{Rules: read(t, inspector.ReadRules, testfiles.Sample(t, "inspector-rules/tripleo-profiles.json"))}
	for _, name := range []string{"dell-r7615", "inspector-api-data"} {
		data := read(t, inspector.ReadData, testfiles.Sample(t, "inspection-data/"+name+".json"))
		input.Inspections = append(input.Inspections, fleet.Inspection{Node: name, Data: data})
	}
	result, _ := inspect(t, input)
	dell, other := result.Nodes[0], result.Nodes[1]
	expect(t, []string{
		fmt.Sprint(dell.Unavailable, dell.Properties.Get(profile.Storage), dell.Traits.Has("HW_CPU_X86_AVX512F"), dell.Traits.Has("STORAGE_DISK_SSD")),
		describe(result.Outcomes[0].Ruled.Gained), fmt.Sprint(other.Unavailable), other.Reason, result.Unfired[0].Name,
	},
		"false 445GiB true true", "compute_profile:1 control_profile:1", "true",
		`the rule "Fail introspection for unexpected nodes" failed it: Memory too low, expected at least 4 GiB`, "Assign profile for object storage")
}

func TestSampleRulesRunOnRealData(t *testing.T) {
	data := read(t, inspector.ReadData, testfiles.Sample(t, "inspection-data/dell-r7615.json"))
	for name, want := range map[string]string{
		"inspector-rules/kayobe.json":       "",
		"ironic-rules/kayobe.json":          "",
		"ironic-rules/api-detail-list.json": "",
		"ironic-rules/tools-sample.yaml":    `the rule "Add traits for high-memory nodes" could not be evaluated: lt: a map cannot be ordered against a whole number`,
	} {
		set := read(t, inspector.ReadRules, testfiles.Sample(t, name))
		if result, _ := inspect(t, fleet.Input{Rules: set, Inspections: []fleet.Inspection{{Node: "dell", Data: data}}}); result.Nodes[0].Reason != want {
			t.Errorf("%s gives %q, want %q", name, result.Nodes[0].Reason, want)
		}
	}
}

func BenchmarkInspect(b *testing.B) {
	set := ruleSet(b, strings.Repeat(`
- {conditions: [{op: ge, field: local_gb, value: 40}], actions: [{action: set-capability, name: web_profile, value: "1"}]}
- {conditions: [{op: eq, field: "inventory.cpu.flags[*]", value: vmx}], actions: [{action: add-trait, name: CUSTOM_VT}]}`, 5))
	data := inspection(b, "", `{root_disk: {size: 480000000000}, inventory: {memory: {physical_mb: 65536}, interfaces: [{name: e0}, {name: e1}],
  disks: [{name: /dev/sda, size: 480000000000, rotational: false}], cpu: {count: 32, architecture: x86_64, flags: [sse, sse2, aes, avx, avx2, vmx]}}}`).Data
	for _, size := range []struct{ plain, inspected int }{{0, 10_000}, {1_000_000, 1}} {
		input := fleet.Input{Rules: set, Nodes: make([]allocate.Node, size.plain+size.inspected)}
		for i := range input.Nodes {
			input.Nodes[i].Name = fmt.Sprint("plain", i)
		}
		for i := range size.inspected {
			input.Inspections = append(input.Inspections, fleet.Inspection{Node: input.Nodes[i].Name, Data: data})
		}
		b.Run(fmt.Sprintf("plain=%d,inspected=%d", size.plain, size.inspected), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := fleet.Inspect(b.Context(), input); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestInspectStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	data, _ := rules.NewValue(map[string]int{})
	if _, _, err := fleet.Inspect(ctx, fleet.Input{Inspections: []fleet.Inspection{{Node: "n", Data: data}}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
