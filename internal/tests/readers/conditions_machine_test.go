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

// readMachines reads a list of them with one reader, as a fleet is read.
func readMachines(text string) ([]profile.Machine, []source.Diagnostic, error) {
	d := document.Open(testfiles.Text("f", text))
	var reader conditions.Machines
	var machines []profile.Machine
	for v := range d.Root().Items() {
		machines = append(machines, profile.Machine{
			Traits: reader.Traits(v.Get("traits")), Properties: reader.Properties(v.Get("properties")),
			Labels: reader.Labels(v.Get("labels")), Devices: reader.Devices(v.Get("devices")),
		})
	}
	return document.Finish(d, machines)
}

func TestFaultsInAMachine(t *testing.T) {
	for text, kind := range map[string]source.Kind{
		`{"traits": [null]}`:                                  source.Missing,
		`{"traits": [["CUSTOM_A"]]}`:                          source.Invalid,
		`{"traits": ["!CUSTOM_A"]}`:                           source.Invalid,
		`{"properties": {"cpus": -1}}`:                        source.Invalid,
		`{"properties": {"cpus": {"min": 1}}}`:                source.Invalid,
		`{"properties": {"storage": "1TB", "local_gb": 931}}`: source.Duplicate,
		`{"labels": {"rack": ["r1"]}}`:                        source.Invalid,
		`{"labels": ["rack"]}`:                                source.Invalid,
		`{"devices": {"disk": {"size": "1TB"}}}`:              source.Invalid,
		`{"devices": {"nic": [{"speed_mbps": "very fast"}]}}`: source.Invalid,
	} {
		_, _, err := readMachines("[" + text + ",\n" + text + "]")
		if !errors.Is(err, kind) || strings.Count(err.Error(), "\n") != 1 {
			t.Errorf("%s, twice: got %v", text, err)
		}
	}
}

func TestAnOddTraitGetsOneWarningForTheFleet(t *testing.T) {
	machines, warnings, err := readMachines(`[{"traits": "GPU"}, {"traits": ["GPU", "CUSTOM_A"]}, {"traits": "GPU"}]`)
	if err != nil || len(warnings) != 1 {
		t.Fatal(warnings, err)
	}
	if got := fmt.Sprint(machines[0].Traits.Len(), machines[1].Traits.Len(), machines[2].Traits.Len()); got != "1 2 1" {
		t.Errorf("the machines have %s traits", got)
	}
}

// Only JSON is remembered by its text, so YAML shows what each node should be.
func TestSharingRepeatedPartsChangesNothing(t *testing.T) {
	const fleet = `[{"properties": {"v": 1.10}, "labels": {"v": 1.10}}, {"properties": {"v": "1.10"}}, {"properties": {"v": 1.10}}, {}]`
	for _, text := range []string{fleet, "--- " + fleet} {
		machines, _, err := readMachines(text)
		var got []string
		for _, m := range machines {
			label, _ := m.Labels.Get("v")
			_, isText := m.Properties.Get("v").Text()
			got = append(got, fmt.Sprintf("%t/%t/%s", m.Properties.Get("v").Known(), isText, label))
		}
		if want := "true/false/1.10 true/true/ true/false/ false/false/"; strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
}
