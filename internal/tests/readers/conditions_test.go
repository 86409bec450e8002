package readers

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/reading/conditions"
	"github.com/muster/muster/internal/reading/document"
	"github.com/muster/muster/internal/testkit/testfiles"
	"github.com/muster/muster/profile"
)

func read(text string) ([]profile.Condition, []source.Diagnostic, error) {
	d := document.Open(testfiles.Text("f", text))
	root := d.Root()
	root.OnlyKeys("a role", conditions.Keys()...)
	return document.Finish(d, conditions.Read(root))
}

func TestRead(t *testing.T) {
	for _, c := range [][2]string{
		{`traits: [CUSTOM_GPU, "!CUSTOM_OLD", "in:CUSTOM_A,CUSTOM_B"]`, "trait CUSTOM_A or CUSTOM_B; trait CUSTOM_GPU; no trait CUSTOM_OLD"},
		{`properties: {memory_mb: {min: 8192, max: 128GiB}, cpus: [16, 32], cpu_arch: amd64}`, "memory 8GiB to 128GiB; cpus 16 or 32; cpu_arch x86_64"},
		{`properties: {bios: "1.10", ghz: 1.1, serial: {}}`, `bios "1.10"; ghz 1.1; serial any value`},
		{`properties: {memory: {min: 32GiB, tolerance: 1%}}`, "memory at least 32GiB within 1%"},
		{`properties: {storage: {value: [480GB, 960GB], tolerance: 0.5 %}}`, "storage 480GB or 960GB within 0.5%"},
		{`properties: {cpus: {min: 2, below: 9, not: [3, 5]}}`, "cpus below 9; cpus other than 3; cpus other than 5; cpus at least 2"},
		{`properties: {model: {contains: 7615}, ghz: {above: 2}}`, `model containing "7615"; ghz above 2`},
		{`labels: {zone: [a, b], rack: 010}`, "label zone=a or b; label rack=010"},
		{`selector: "zone in (a,b),!old"`, "label zone=a or b; no label old"},
		{`selector: {}`, ""},
		{
			`selector: {matchLabels: {a: b}, matchExpressions: [{key: c, operator: In, values: [d]}, {key: e, operator: NotIn, values: [f]},
			  {key: g, operator: Exists}, {key: h, operator: DoesNotExist, values: []}]}`,
			"label a=b; label c=d; no label e=f; label g; no label h",
		},
		{
			`selector: {matchExpressions: [{key: a, operator: in, values: [b, c]}, {key: d, operator: notin, values: [e]}, {key: f, operator: exists},
			  {key: g, operator: "!"}, {key: h, operator: "=", values: [i]}, {key: j, operator: "==", values: [k]}, {key: l, operator: "!=", values: [m]},
			  {key: n, operator: gt, values: [1]}, {key: o, operator: Lt, values: ["9"]}]}`,
			"label a=b or c; no label d=e; label f; no label g; label h=i; label j=k; no label l=m; label n as a whole number above 1; label o as a whole number below 9",
		},
		{`devices: {disk: {any: {type: ssd, size: {min: 1TB, tolerance: 5%}}, none: {type: hdd}}}`, "at least 1 disk with size at least 1TB within 5% and type ssd; no disk with type hdd"},
		{`devices: {disk: [{count: 2, with: {serial: 123}}, {count: {max: 4}}]}`, `exactly 2 disks with serial "123"; at most 4 disks`},
		{`devices: {nic: {all: {speed_mbps: {min: "25000"}}}, gpu: {any: {}}}`, "only nics with speed_mbps at least 25000; at least 1 gpu"},
		{`devices: {disk: {distinct: [{any: {type: ssd}}, {count: 2, with: {bus: nvme}}]}}`, "at least 1 disk with type ssd, plus at least 2 disks with bus nvme"},
	} {
		conditions, warnings, err := read(strings.ReplaceAll(c[0], "\t", " "))
		var words []string
		for _, condition := range conditions {
			words = append(words, condition.String())
		}
		if got := strings.Join(words, "; "); got != c[1] || warnings != nil || err != nil {
			t.Errorf("%s\ngives %q, %v, %v\nwant  %q", c[0], got, warnings, err, c[1])
		}
	}
}

func TestEachFaultIsReportedOnceWithItsCause(t *testing.T) {
	for _, c := range []struct {
		text  string
		kind  source.Kind
		cause string
	}{
		{"traits:\n  - !CUSTOM_OLD", source.Invalid, `f:2:5: a trait is empty`},
		{`traits: [CUSTOM_A, "!CUSTOM_A"]`, source.Conflict, "both required and forbidden"},
		{`properties: {memory: 4096}`, source.Invalid, "needs a unit"},
		{`properties: {cpus: []}`, source.Missing, "needs a value"},
		{`properties: {cpus: {min: }}`, source.Missing, "the min of cpus is missing"},
		{`properties: {cpus: {min: 4, max: 2}}`, source.Conflict, "min is above max"},
		{`properties: {cpus: {mni: 4}}`, source.UnknownKey, `did you mean "min"`},
		{`properties: {model: {above: x}}`, source.Invalid, "a number or a size"},
		{`properties: {cpus: {min: 4, tolerance: 0.01}}`, source.Invalid, "such as 1%"},
		{`properties: {cpus: {min: 4, tolerance: 100%}}`, source.Invalid, "below 100"},
		{`properties: {cpus: {tolerance: 1%}}`, source.Invalid, "a tolerance needs"},
		{`properties: {memory_mb: 1024, memory: 2GiB}`, source.Conflict, "no machine has both"},
		{`labels: {zone: }`, source.Missing, "needs a value"},
		{`selector: !old`, source.Invalid, "in quotes"},
		{`selector: zone in a`, source.Syntax, `"("`},
		{`selector: [a]`, source.Invalid, "must be a map"},
		{`{selector: "!zone", labels: {zone: a}}`, source.Conflict, "no label zone"},
		{`selector: {matchLabel: {a: b}}`, source.UnknownKey, `"matchLabels"`},
		{`selector: {matchExpressions: [{key: a, operator: Inn, values: [b]}]}`, source.Invalid, `did you mean "In"`},
		{`selector: {matchExpressions: [{key: a, operator: NotIn}]}`, source.Missing, "at least one value"},
		{`selector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}`, source.Invalid, "takes no values"},
		{`devices: {disk: {}}`, source.Missing, "need a test"},
		{`devices: {disk: {any: }}`, source.Missing, "may be {}"},
		{`devices: {disk: {type: ssd}}`, source.UnknownKey, "the keys are any"},
		{`devices: {disk: {with: {type: ssd}}}`, source.Missing, "needs a count"},
		{`devices: {disk: {any: {size: {min: 500}}}}`, source.Invalid, "needs a unit"},
		{`devices: {disk: {count: -1}}`, source.Invalid, "not negative"},
		{`devices: {disk: {count: 1.5}}`, source.Invalid, "whole number"},
		{`devices: {disk: {distinct: [{any: {}}, {none: {}}]}}`, source.Invalid, "minimum count"},
		{`devices: {disk: {any: {type: ssd}, count: 0}}`, source.Conflict, "no disk"},
	} {
		_, _, err := read(c.text)
		listed, ok := errors.AsType[*source.Error](err)
		if !ok || len(listed.Faults) != 1 || !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s\ngives %v, want one fault of kind %s with %q", c.text, err, c.kind, c.cause)
		}
	}
}

func TestLikelySlipsAreWarnings(t *testing.T) {
	for text, want := range map[string]string{
		`traits: [BOOT_MODE_UEFI]`:              "neither standard",
		`devices: {disks: {any: {}}}`:           `did you mean "disk"`,
		`devices: {disk: {any: {type: nvme}}}`:  "bus nvme",
		`devices: {disk: {any: {vendr: acme}}}`: `did you mean "vendor"`,
	} {
		if conditions, warnings, err := read(text); err != nil || len(conditions) != 1 || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("%s gives %v, %v; want a warning with %q", text, warnings, err, want)
		}
	}
}

func TestANodeMeetsConditionsSpelledLikeIt(t *testing.T) {
	const disk = `{"size": "960GB", "type": "ssd", "serial": 1234}`
	d := document.Open(testfiles.Text("f", `{"traits": ["CUSTOM_A"], "properties": {"memory_mb": 1024, "cpus": null},
		"labels": {"rack": 7}, "devices": {"disk": [`+disk+`], "nic": [], "gpu": null}}`))
	root := d.Root()
	var machines conditions.Machines
	m := profile.Machine{
		Traits: machines.Traits(root.Get("traits")), Properties: machines.Properties(root.Get("properties")),
		Labels: machines.Labels(root.Get("labels")), Devices: machines.Devices(root.Get("devices")),
	}
	conditions, _, err := read(`{traits: CUSTOM_A, properties: {memory: 1GiB, cpus: {}}, selector: rack>6,
  devices: {disk: {all: ` + disk + `}, nic: {count: 0}, gpu: {count: 0}}}`)
	want := "[has no known cpus, needs any value has no data on gpus, needs no gpu]"
	if got := fmt.Sprint(profile.Mismatches(conditions, m)); got != want || err != nil || d.Failed() {
		t.Errorf("got %s, %v, %v", got, err, d.Err())
	}
}

func TestARepeatedFaultIsReportedAtEachNode(t *testing.T) {
	d := document.Open(testfiles.Text("f", "[{\"disk\": [{\"size\": 500}]},\n{\"disk\": [{\"size\": 500}]}]"))
	var machines conditions.Machines
	for devices := range d.Root().Items() {
		machines.Devices(devices)
	}
	if err := d.Err(); strings.Count(fmt.Sprint(err), "needs a unit") != 2 {
		t.Errorf("got %v", err)
	}
}

func FuzzConditions(f *testing.F) {
	f.Add(`{traits: ["!A"], properties: {memory: {min: 1GiB, tolerance: 1%}, x: {not: [1], below: 3}}, labels: {a: [b]}, selector: "c>1"}`)
	f.Add(`{devices: {disk: [{distinct: [{any: {type: ssd}}, {count: 2, with: {}}]}, {none: {size: 1TB}}]}, selector: {matchExpressions: [{key: a, operator: Exists}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		conditions, _, err := read(text)
		if _, listed := errors.AsType[*source.Error](err); err != nil && !listed {
			t.Errorf("the error %v is not a list of faults", err)
		}
		if err := profile.CheckConditions(conditions); err != nil {
			t.Errorf("unusable conditions were returned: %v", err)
		}
	})
}

func TestAnOperatorNeedsItsValues(t *testing.T) {
	for _, rest := range []string{"in", "'=', values: [a, b]", "gt", "gt, values: [x]", "lt, values: ['1,b']", "'!', values: [a]"} {
		if _, warnings, err := read("selector: {matchExpressions: [{key: a, operator: " + rest + "}]}"); len(testfiles.Summary(warnings, err)) != 1 || err == nil {
			t.Errorf("%s gives %v", rest, err)
		}
	}
}

func TestAnAmountIsQuotedAsItWasTyped(t *testing.T) {
	for _, text := range []string{"cpus: 2000m", "cores: 2000m", "ram: 1.2.3g"} {
		d := document.Open(testfiles.Text("f", text))
		conditions.Amounts(d.Root(), "limits")
		if _, typed, _ := strings.Cut(text, " "); d.Err() == nil || !strings.Contains(d.Err().Error(), `"`+typed+`"`) {
			t.Errorf("%s gives %v", text, d.Err())
		}
	}
}
