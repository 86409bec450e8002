package tests

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
)

func TestAPlanNeverRestsOnAGuess(t *testing.T) {
	const racks = `{name: a, labels: {rack: r1}}, {name: b, labels: {rack: R1}}`
	const sites = `{name: a, labels: {rack: "01", zone: east}}, {name: b, labels: {rack: "01", zone: west}}`
	for _, c := range []struct{ nodes, roles, want string }{
		{`{name: node1}, {name: Node1}`, `{name: r, count: 2}`, `"Node1" and "node1"`},
		{`{name: node1}, {name: "node1 "}`, `{name: r, count: 2}`, `"node1" and "node1 "`},
		{`{name: a, role: Control}, {name: b}`, `{name: control, count: 1}`, `holds the role "Control", but the problem spells it "control"`},
		{`{name: a, role: block_store}, {name: b}`, `{name: block-store, count: 1}`, `"block_store", but the problem spells it "block-store"`},
		{`{name: a, previous: "db "}`, `{name: db, count: 1}`, `had the role "db ", but the problem spells it "db"`},
		{`{name: a, labels: {profile: Compute}}`, `{name: c, count: 1, profile: compute}`, `"Compute", but the problem spells it "compute"`},
		{`{name: a}`, `{name: db, count: 1}, {name: DB, count: 1}`, `role "db" and role "DB" differ`},
		{racks, `{name: r, count: 2, spread: [{by: rack, max: 1}]}`, `rack "r1", and node "b" in "R1"`},
		{racks, `{name: r, count: 2, arrange: [{even: rack}]}`, `rack "r1", and node "b" in "R1"`},
		{sites, `{name: r, count: 2, together: [{by: rack}]}`, `declare topology: [zone, rack] if those are two places, or topology: [rack]`},
		{sites, `{name: r, count: 2, spread: [{by: rack, max: 1}]}`, `declare topology: [zone, rack]`},
		{`{name: a, labels: {row: x, topology.kubernetes.io/region: n}}, {name: b, labels: {row: x, topology.kubernetes.io/region: s}}`,
			`{name: r, count: 2, together: [{by: row}]}`, `declare topology: [topology.kubernetes.io/region, row]`},
	} {
		_, err := allocate.Solve(t.Context(), lists(t, c.nodes, c.roles), allocate.Options{})
		if !errors.Is(err, source.Conflict) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s gives %v", c.nodes, c.roles, err)
		}
	}
	for _, nodes := range []string{racks, sites} {
		p := lists(t, nodes, `{name: r, count: 2}`)
		expect(t, testplan.Solve(t, p).Complete, true)
		if _, err := allocate.Losses(t.Context(), p, "rack"); !errors.Is(err, source.Conflict) {
			t.Errorf("losing a rack of %s gives %v", nodes, err)
		}
	}
	p := lists(t, sites, `{name: r, count: 2, together: [{by: rack}]}`)
	p.Topology = []string{"rack"}
	expect(t, testplan.Solve(t, p).Complete, true)
	p.Topology = []string{"zone", "rack"}
	expect(t, testplan.Solve(t, p).Complete, false)
}

func TestASlipThatNoShortageShowsIsWarnedOf(t *testing.T) {
	const node = `{name: n, traits: [CUSTOM_BROKEN, CUSTOM_GEN2, HW_CPU_X86_AVX2], labels: {state: failed}}`
	for conditions, want := range map[string]string{
		`traits: ["!CUSTOM_BORKEN"]`:                         "no node has the trait CUSTOM_BORKEN; did you mean CUSTOM_BROKEN?",
		`prefer: [{traits: [CUSTOM_BORKEN], weight: 1}]`:     "no node has the trait CUSTOM_BORKEN; did you mean CUSTOM_BROKEN?",
		`traits: ["in:CUSTOM_BORKEN,CUSTOM_GEN2"]`:           "no node has the trait CUSTOM_BORKEN; did you mean CUSTOM_BROKEN?",
		`selector: "state!=faild"`:                           "no node has the label state=faild; did you mean state=failed?",
		`selector: "!staet"`:                                 "no node has the label staet; did you mean state?",
		`traits: ["!CUSTOM_OLD", "!CUSTOM_GEN1"]`:            "",
		`traits: ["!HW_CPU_X86_SVM"], selector: "state!=up"`: "",
	} {
		result := testplan.Solve(t, lists(t, node, `{name: r, count: 1, `+conditions+`}`))
		got := ""
		for _, warning := range result.Warnings {
			got += strings.TrimPrefix(warning.Message, `role "r" may have a slip: `)
		}
		expect(t, got, want)
		expect(t, result.Complete, true)
	}
}

func TestTheLabelProfileHoldsOnlyWhereThatIsMeant(t *testing.T) {
	const node, role = `nodes: [{name: n, labels: {profile: large}}]`, `roles: [{name: r, count: 1}`
	for text, isFree := range map[string]bool{
		`{` + node + `, ` + role + `]}`:                                            true,
		`{` + node + `, ` + role + `, {name: s, count: 0, profile: x}]}`:           false,
		`{version: 1, ` + node + `, ` + role + `]}`:                                false,
		`{version: 1, ` + node + "}\n---\n{profile_is_label: true, " + role + `]}`: true,
	} {
		p := problem(t, text)
		expect(t, testplan.Solve(t, p).Complete, isFree)

		saved := problem(t, string(testplan.Must(planfile.FormatProblem(p))(t)))
		expect(t, testplan.Solve(t, saved).Complete, isFree)
		expect(t, testplan.Solve(t, fromJSON(t, string(testplan.Must(json.Marshal(p))(t)))).Complete, isFree)
	}
	const asEarlierReleasesWrote = `"Nodes": [{"Name": "n", "Labels": {"profile": "large"}}], "Roles": [{"Name": "r", "Count": 1}]}`
	for start, isFree := range map[string]bool{`{`: false, `{"ProfileIsLabel": false, `: false, `{"ProfileIsLabel": true, `: true} {
		expect(t, testplan.Solve(t, fromJSON(t, start+asEarlierReleasesWrote)).Complete, isFree)
	}
}

func fromJSON(t *testing.T, text string) (p allocate.Problem) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	return p
}
