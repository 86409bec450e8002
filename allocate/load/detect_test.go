package load_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testfiles"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(30, 100)) }

var specimens = []struct {
	format load.Format
	text   string
}{
	{load.Problem, "nodes: [{name: n, labels: {pm_type: x}}]\nroles: [{name: r, count: 1, flavor: f, documents: [d]}]"},
	{load.Problem, "nodes: []\nlabels: {}"},
	{load.Problem, "{version: 1, topology: [zone, rack], groups: []}"},
	{load.Plan, "assignments: {r: [n]}"},
	{load.IronicNodes, "[{uuid: u, name: n, provision_state: active, properties: {}}]"},
	{load.Metal3Hosts, "{apiVersion: v1, kind: Secret, type: Opaque}\n---\n{kind: BareMetalHost, metadata: {name: n, annotations: {inspect.metal3.io/hardwaredetails: '{}'}}, " +
		"spec: {rootDeviceHints: {model: m}}, status: {hardware: {cpu: {count: 1}, storage: [{model: m}], nics: [{mac: m}]}}}"},
	{load.IronicNodes, "[]"},
	{load.Metal3Hosts, "{hardware: {ramMebibytes: 1}, provisioning: {state: ready}}"},
	{load.Instackenv, "nodes: [{name: n, uuid: u, pm_type: ipmi, cpu: 1, ports: [{address: '52:54:00:00:00:01'}], capabilities: {a: b}}]"},
	{load.Instackenv, "ipmi,b,u,p,52:54:00:00:00:01\n"},
	{load.Instackenv, "name,pm_type,mac\nn,ipmi,52:54:00:00:00:01\n"},
	{load.TripleORoles, "[{name: Compute, count: 2, defaults: {traits: [CUSTOM_A], managed: true}, instances: [{name: n}, {profile: p}]}]"},
	{load.TripleORoles, "[{name: Compute, description: d, CountDefault: 1}]"},
	{load.TripleORoles, "parameter_defaults: {ComputeCount: 1, OvercloudComputeFlavor: f}"},
	{load.NodeTable, "Fleet: all of it\nname,cpus,labels\nn,1,a=b\n"},
	{load.NodeTable, "name\nn\n"},
	{load.NodeTable, "#,name\n1,n\n"},
	{load.NodeTable, "  name, cpus\n  n, 1\n"},
	{load.Problem, "# name,rack\nnodes:\n- name: n\n  traits: [CUSTOM_A, name, CUSTOM_B]\n"},
	{load.Problem, "nodes: [{name: a, provision_state: active}]\nroles: []"},
	{load.Problem, "nodes: [{name: a, provision_state: active}, {name: b, provision_state: active}, {name: c, role: r}]"},
	{load.NodeTable, "name,a,b,c,mac\nn,1,2,3,52:54:00:00:00:01\n"},
	{load.Instackenv, "ipmi,b,host,p,52:54:00:00:00:01\n"},
	{load.IronicNodes, "nodes: [{uuid: u, name: n}, {uuid: v, driver: ipmi}]"},
	{load.IronicNodes, "UUID,Name,Provisioning State,Properties\nu,n,active,{}\n"},
	{load.NodeTable, "UUID,Name,Power State,Datastore\nu,n,on,d\n"},
	{load.Problem, "nodes: [{name: a, uuid: u}, {name: b}]"},
	{load.Problem, "nodes: [{name: a, uuid: u, labels: {k: v}}]"},
	{load.Problem, "nodes: [{name: a, provision_state: active}, {name: b}]"},
	{load.Problem, "nodes: [{name: a, pm_type: ipmi, steps: 1}, {name: b}]"},
	{load.Problem, "nodes: [{name: a}]\nflavors: []\nrules: []\ninventory: {}"},
	{load.KubernetesNodes, "{apiVersion: v1, kind: List, items: [{kind: Pod}, {kind: Node, metadata: {name: n}, status: {capacity: {cpu: 1}, conditions: [{type: Ready}]}}]}"},
	{load.KubernetesNodes, "{apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: n}, spec: {disks: [{device: d}], interfaces: [{dhcp: {mac: m}}]}}"},
	{load.KubernetesNodes, "hostname,mac,ip_address,netmask,gateway,nameservers,labels,disk\nn,m,i,n,g,s,a=b,/dev/sda\n"},
	{load.Metal3Hosts, "{apiVersion: v1, kind: Node, metadata: {name: n}}\n---\n{kind: BareMetalHost, metadata: {name: n}}"},
	{load.KubernetesNodes, "{kind: Node, metadata: {name: n}}"},
	{load.Mapping, "{mapping: m, nodes: n, name: n, labels: {k: {path: p, values: {a: b}}}, states: [{path: s, available: [a]}]}"},
	{load.Zuul, "[{image: {name: i}}, {flavor: {name: f}}, {lable: {name: l}}]"},
	{load.InspectionData, "inventory: {cpu: {count: 1}}"},
	{load.InspectionRules, "[{actions: [{action: fail, message: m}]}]"},
	{load.NovaFlavors, "[{name: f, vcpus: 1, ram: 1, disk: 1}]"},
	{load.Documents, "{id: d, type: t, object: {schema: 1}, when: {labels: {a: b}}, placement: {traits: [CUSTOM_A]}}"},
	{load.DeployTemplates, "{name: CUSTOM_A, uuid: u, description: d, steps: [{interface: raid, step: s, args: {}, priority: 1}]}"},
	{load.Schema, "{type: t, schema: {type: object}}"},
	{load.Schema, "{type: object, properties: {}}"},
	{load.Metadefs, "{namespace: n, $schema: x, properties: {}}"},
	{load.Deltacloud, " <hardware_profiles/>"},
	{load.Deltacloud, "hardware_profiles: []"},
	{load.HeatTemplate, "{heat_template_version: rocky, conditions: {}, parameters: {}}"},
	{load.ImageMap, "{labels: [], providers: [], images: [], flavors: []}"},
}

func TestDetect(t *testing.T) {
	for _, s := range specimens {
		if got, err := load.Detect(testfiles.Text("stdin", s.text)); got != s.format {
			t.Errorf("%q: got %q, %v; want %q", s.text, got, err, s.format)
		}
	}
	for _, text := range []string{"images-dir: /srv", "zookeeper-servers:\n- port: %(NODEPOOL_PORT)"} {
		if got, err := load.Detect(testfiles.Text("stdin", text)); got != load.ImageMap {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]source.Kind{
		"": source.WrongFormat, "node: []": source.WrongFormat, "hello": source.WrongFormat, "\x00\x00\x00": source.Syntax,
		"nodes:\n- {traits: [a, name, b]": source.Syntax,
	} {
		if got, err := load.Detect(testfiles.Text("stdin", text)); got != "" || !errors.Is(err, want) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestAGuessNeedsEvidence(t *testing.T) {
	for _, text := range []string{
		`{"@odata.id": "/redfish/v1/Systems/1", "Name": "System", "UUID": "u"}`,
		`[{"uuid": "u", "name": "vm", "memory": 4}]`,
		`[{"uuid": "u", "name": "a"}, {"name": "b", "colour": "red"}]`,
		`[{"name": "ash", "description": "", "tags": [], "rack": {"name": "r1"}}]`,
		"- name: ash\n- {name: birch, cpus: 4}",
		"hardware: {vendor: acme}", "groups: [wheel]\nusers: []", "version: 1", "inventory: hosts.ini", "inventory: {ash: {}}", "namespace: shop\nreplicas: 2",
		"# slurm.conf\nClusterName=lab\nNodeName=n[1-4] CPUs=8\n# Partitions\nPartitionName=all Nodes=ALL\n",
		"[web]\nash ansible_host=10.0.0.1\n",
	} {
		if got, err := load.Detect(testfiles.Text("stdin", text)); !errors.Is(err, source.WrongFormat) || !strings.Contains(err.Error(), "--format") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestANamedFormatIsNotGuessed(t *testing.T) {
	file := source.File{Name: "f", Data: []byte("Name,Provisioning State\nash,active\n"), Format: string(load.NodeTable)}
	if loaded, _, err := load.Files(t.Context(), []source.File{file}, load.Options{}); err != nil || loaded.Problem.Nodes[0].Unavailable {
		t.Errorf("got %v, %v", loaded.Problem.Nodes, err)
	}
	file.Format = "table"
	if _, err := load.Detect(file); !errors.Is(err, source.WrongFormat) || !strings.Contains(err.Error(), "node-table") {
		t.Errorf("got %v", err)
	}
}

func TestDetectSamples(t *testing.T) {
	malformed := []string{"status-annotation-value.json", "reject-yaml-error.yaml", "inspector-ramdisk-post.json"}
	for dir, want := range map[string]load.Format{
		"deltacloud": load.Deltacloud, "deploy-templates": load.DeployTemplates, "glance-metadefs": load.Metadefs, "heat": load.HeatTemplate,
		"inspection-data": load.InspectionData, "inspector-rules": load.InspectionRules, "ironic-rules": load.InspectionRules,
		"instackenv": load.Instackenv, "ironic-nodes": load.IronicNodes, "metal3": load.Metal3Hosts, "nodepool": load.ImageMap,
		"nova-flavors": load.NovaFlavors, "tripleo-roles": load.TripleORoles,
	} {
		for _, file := range testfiles.Samples(t, dir) {
			if got, err := load.Detect(file); (got == want) == slices.Contains(malformed, file.Name) {
				t.Errorf("%s/%s: got %q, %v", dir, file.Name, got, err)
			}
		}
	}
}

func TestDamagedFilesGiveFaultsWithTheirFile(t *testing.T) {
	word := rapid.SampledFrom([]string{"", "null", "[]", "{}", "-1", "[null]", `""`, "true", "x"})
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range specimens {
			spans := valuePattern.FindAllStringIndex(s.text, -1)
			span := rapid.SampledFrom(spans).Draw(t, "span")
			text := s.text[:span[0]] + word.Draw(t, "word") + s.text[span[1]:]
			_, _, err := load.Files(t.Context(), []source.File{testfiles.Text("f", text)}, load.Options{})
			if err == nil {
				continue
			}
			listed, ok := errors.AsType[*source.Error](err)
			if !ok || slices.ContainsFunc(listed.Faults, func(d source.Diagnostic) bool { return d.Position.File == "" }) {
				t.Fatalf("%q: %v", text, err)
			}
		}
	})
}

// valuePattern matches a word, or a list or map that holds no other.
var valuePattern = regexp.MustCompile(`\{[^{}\[\]]*\}|\[[^{}\[\]]*\]|\w+`)

// Parsing YAML makes nearly all of the allocations, so a second parse would double them.
func TestALargeFileIsParsedOnce(t *testing.T) {
	large := []load.Format{load.Problem, load.Plan, load.IronicNodes, load.InspectionData, load.KubernetesNodes, load.Metal3Hosts}
	for _, s := range specimens {
		if format, _ := load.Detect(testfiles.Text("f", s.text)); !slices.Contains(large, format) || !strings.ContainsAny(s.text[:1], "{[") {
			continue
		}
		file := testfiles.Text("f", strings.Repeat("--- ~\n", 1000)+"---\n"+s.text)
		once := testing.AllocsPerRun(1, func() { _, _ = load.Detect(file) })
		all := testing.AllocsPerRun(1, func() { _, _, _ = load.Files(t.Context(), []source.File{file}, load.Options{}) })
		if all > 1.8*once {
			t.Errorf("%q takes %v allocations to load, and %v to tell its format", s.text, all, once)
		}
	}
}

func TestAMappingReadsATableThatIsNotValidYAML(t *testing.T) {
	files := []source.File{testfiles.Text("m", "{mapping: m, name: tag}"), testfiles.Text("t", "@id,tag\n1,ash\n")}
	if loaded, _, err := load.Files(t.Context(), files, load.Options{}); err != nil || len(loaded.Problem.Nodes) != 1 {
		t.Errorf("got %v, %v", loaded.Problem.Nodes, err)
	}
}
