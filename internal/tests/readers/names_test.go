package readers

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/reading/document"
	"github.com/muster/muster/internal/testkit/testcommand"
	"github.com/muster/muster/internal/testkit/testfiles"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/profile/deltacloud"
)

// save writes the files of a text, which has "\f" between them, to a new directory.
func save(t *testing.T, text string) (dir string) {
	dir = t.TempDir()
	for i, file := range strings.Split(text, "\f") {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("f%d.yaml", i)), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// hostile would recolour a terminal, retitle it, forge a line and reverse the text.
const hostile = "\x1b[31m\u009b\x7f\a\r\nFORGED\u202e"

// withHostileNames appends the hostile text to each word that ends in "~".
func withHostileNames(text string) string {
	return regexp.MustCompile(`\w+~`).ReplaceAllStringFunc(text, func(word string) string {
		return fmt.Sprintf("%+q", strings.TrimSuffix(word, "~")+hostile)
	})
}

func TestControlCharactersStayTextInEveryCommand(t *testing.T) {
	testslow.Only(t)
	const fleet = `nodes:
- {name: a~, labels: {rack~: r~}, properties: {p~: v~}, previous: gone~, devices: {kind~: [{q~: v~}]}}
- {name: b~, labels: {rack~: r~}, role: db~}
- {name: c~, labels: {rack~: s~}, unavailable: true, reason: why~, previous: db~}
- {name: d~, labels: {rack~: r~}, properties: {p~: w~}, role: other~}
- {name: e~, labels: {rack~: r~}, properties: {p~: v~}}
roles:
- {name: db~, count: 4, properties: {p~: v~}, spread: [{by: rack~, max: 1}]}
- {name: web~, count: 1, labels: {rack~: [r~, t~]}, devices: {kind~: {any: {q~: v~}}}, documents: [doc~], flavor: m~}
- {name: all~, count: 2, atomic: true, profile: pro~}
` + "\f[{id: doc~, type: type~, object: {k~: v~}}, {id: if~, type: type~, object: {j~: v~}, when: {labels: {rack~: r~}}}]" +
		"\f{flavors: [{id: i~, name: m~, ram: 0, vcpus: 1, disk: 0, extra_specs: {resources:VCPU: 0, resources:MEMORY_MB: 0}}]}" +
		"\f[{description: rule~, actions: [{op: set-attribute, args: [/extra/k, v~]}, {op: log, args: [say~]}, {op: set-plugin-data, args: [k~, v~]}]}," +
		" {description: never~, conditions: [{field: 'node://name', op: eq, value: x~}], actions: [{action: fail, message: no~}]}]"
	const site = `version: 1
labels: [{name: l~, min-ready: 1}, {name: unused~}]
diskimages: [{name: i~}]
providers: [{name: p~, pools: [{name: pool~, limits: {r~: 1}}], diskimages: [{name: i~, labels: [{name: l~, flavor: m~, uses: {r~: 1}}]}]}]
`
	const stack = `heat_template_version: rocky
resources:
  c~: {type: OS::Heat::SoftwareConfig, properties: {group: g~, config: run}}
  d~: {type: OS::Heat::SoftwareDeployment, properties: {config: {get_resource: c~}, server: s~}}
`
	const saved = "\fassignments: {db~: [a~, x~], old~: [e~]}"
	listing := must(json.Marshal(document.Open(testfiles.Text("", withHostileNames(
		"nodes: [{uuid: 00000000-0000-4000-8000-000000000001, name: a~, provision_state: available, power_state: power off, maintenance: false,"+
			" instance_uuid: null, instance_info: {}, properties: {capabilities: 'db_profile:1'}}]"))).Root().Any()))
	ironic := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(listing) }))
	defer ironic.Close()
	t.Setenv("MUSTER_TOKEN", "")
	for _, c := range [][2]string{
		{"roles: [{name: r~, count: 1, profile: db}]", "apply . --ironic URL --no-inspection"},
		{fleet, "plan ."}, {fleet, "plan . --remedies --all --prove"}, {fleet, "plan . --check"}, {fleet, "nodes ."}, {fleet, "rules ."},
		{fleet + saved, "plan f0.yaml f1.yaml f2.yaml --previous f4.yaml"}, {fleet + saved, "verify ."},
		{fleet, "why a~ db~ ."}, {fleet, "why c~ db~ ."}, {fleet, "why d~ web~ ."}, {fleet, "why a~ web~ ."}, {fleet, "why x~ y~ ."},
		{fleet, "whatif ."}, {fleet, "whatif . --headroom --critical --lose rack~"}, {fleet, "profiles f2.yaml --explain"},
		{fleet, "profiles f2.yaml --explain --need p~=3"}, {fleet, "config f1.yaml"}, {stack, "config ."},
		{site, "labels ."}, {site, "labels . --migrate"}, {site + "\f{version: 1, labels: []}", "labels f0.yaml --diff f1.yaml"},
		{site + "\frequests: [{name: a~, labels: [l~], tenant: t~}, {name: b~, labels: [l~]}, {name: c~, labels: [x~]}]", "launch ."},
		{"nodes: [{name: a~, key~: 1, cost: x~, traits: [t~]}, {name: a~}]", "plan . file~"},
	} {
		for _, form := range []string{"", " --json"} {
			if form != "" && strings.Contains(c[1], "--migrate") {
				continue // it writes YAML
			}
			t.Run(c[1]+form, func(t *testing.T) {
				t.Chdir(save(t, withHostileNames(c[0])))
				args := strings.Fields(c[1] + form)
				for i := range args {
					args[i] = strings.NewReplacer("~", hostile, "URL", ironic.URL).Replace(args[i])
				}
				var output strings.Builder
				status := testcommand.Run(t.Context(), args, &output, &output)
				if !strings.Contains(output.String(), "FORGED") || status > 1 && !strings.Contains(c[1], "x~") && !strings.Contains(c[1], "file~") {
					t.Errorf("status %d, and no name is put to the test in %q", status, output.String())
				}
				for line := range strings.SplitSeq(output.String(), "\n") {
					if strings.HasPrefix(line, "FORGED") || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
						t.Errorf("the terminal gets %q", line)
						break
					}
				}
			})
		}
	}
}

func TestNamesStayTextInXML(t *testing.T) {
	for _, name := range []string{`"><x a="`, "</name>&amp;<!--", "]]>", "010"} {
		p := must(profile.New(name, profile.Dimension{Name: name, Allowed: profile.Fixed(profile.Text(name))}))
		var parsed struct {
			Profile struct {
				ID       string `xml:"id,attr"`
				Name     string `xml:"name"`
				Property struct {
					Name  string `xml:"name,attr"`
					Value string `xml:"value,attr"`
				} `xml:"property"`
			} `xml:"hardware_profile"`
		}
		if err := xml.Unmarshal(must(deltacloud.FormatProfiles([]profile.Profile{p}, deltacloud.Style{})), &parsed); err != nil {
			t.Fatal(err)
		}
		got := parsed.Profile
		if diff := cmp.Diff([]string{name, name, name, name}, []string{got.ID, got.Name, got.Property.Name, got.Property.Value}); diff != "" {
			t.Error(diff)
		}
	}
	// XML 1.0 has no way to spell this one.
	if data, err := deltacloud.FormatProfiles([]profile.Profile{must(profile.New("a\x1bb"))}, deltacloud.Style{}); err == nil {
		t.Errorf("a control character is written as %q", data)
	}
}

func TestNamesThatLookLikeValuesStayText(t *testing.T) {
	for _, fixture := range []string{"problem.yaml", "ironic.yaml", "metal3.yaml", "instackenv.yaml", "instackenv.csv", "nodes.csv"} {
		var output strings.Builder
		testcommand.Run(t.Context(), []string{"nodes", "--json", "testdata/" + fixture}, &output, t.Output())
		type named struct{ Name string }
		var got struct{ Nodes []named }
		err := json.Unmarshal([]byte(output.String()), &got)
		if diff := cmp.Diff([]named{{"010"}, {"1.10"}, {"no"}}, got.Nodes); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", fixture, err, diff)
		}
	}
}

func TestNoMessageQuotesAPasswordThatNeededQuotes(t *testing.T) {
	for _, f := range formats() {
		text := string(f.file(t).Data)
		if !strings.Contains(text, "hunter2") {
			continue
		}
		for _, password := range []string{
			"*hunter2", "&hunter2 [*hunter2]", "!hunter2", "!a!hunter2", "@hunter2", "%hunter2", "{hunter2", "[hunter2]",
			`"hunter2`, "hunter2: a", "|hunter2", "!!int hunter2", "hunter2,a", "a,hunter2",
		} {
			_, warnings, err := f.read(testfiles.Text("f", strings.ReplaceAll(text, "hunter2", password)))
			if said := fmt.Sprint(warnings, err); strings.Contains(said, "hunter") {
				t.Errorf("%s with %s: %s", f.fixture, password, said)
			}
		}
	}
	_, _, err := deltacloud.ReadReply(testfiles.Text("f", "<instance><password>a&hunter2;</password></instance>"))
	if err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("a password in XML gives %v", err)
	}
}
