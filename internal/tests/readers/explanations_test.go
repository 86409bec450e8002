//go:build linux

package readers

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/muster/muster/internal/testkit/testslow"
)

func TestExplanationsAreBoundedInTotal(t *testing.T) {
	testslow.Only(t)
	fleet := func(nodes int) string {
		return grow(`{"nodes": [«{"name": "n#", "properties": {"cpus": 1000#}, "labels": {"host": "h#"}}, »{"name": "z"}]}`+"\f", nodes)
	}
	roles := func(conditions string, n int) string {
		return grow(`{"roles": [«{"name": "r#", "count": 1`+conditions+`}, »{"name": "z", "count": 0}]}`, n)
	}
	for _, c := range []struct{ name, text, flags, words string }{
		{"like roles", fleet(800) + roles("", 1000), "--json", `"like": "r0"`},
		{"unlike rivals", fleet(800) + roles(`, "properties": {"cpus": {"min": #}}`, 1000), "--json", `"more_rivals"`},
		{"unlike roles that no node suits", fleet(800) + roles(`, "labels": {"host": "x#"}`, 1000), "--json", `"more_misses": 781`},
		{"many conditions", fleet(1000) + grow("roles: [{name: r, count: 1, traits: [«CUSTOM_T#, »]}]", 1000), "--json", `"misses"`},
		{"many values", fleet(5000) + grow("roles: [{name: r, count: 1, labels: {host: [«hx#, »]}}]", 5000), "--json", `"meant": "host=h0"`},
		{"many shortages", fleet(1) + roles(`, "labels": {"host": "x#"}`, 20_000), "", "r19999 has 0 of 1"},
		{"many roles and nodes", fleet(20_000) + roles(`, "labels": {"host": "x#"}`, 5000), "", "Too many roles are short to explain each"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var output bytes.Buffer
			capped{mebibytes: 768, seconds: 10, stdout: &output}.expect(t, save(t, c.text), "plan . "+c.flags, 1, "")
			if output.Len() > 10<<20 || !bytes.Contains(output.Bytes(), []byte(c.words)) {
				t.Errorf("got %d bytes, want at most 10 MiB with %q", output.Len(), c.words)
			}
		})
	}
}

func TestNodesWithTheSameDocumentsShareAPayload(t *testing.T) {
	const nodes = 20_000
	text := grow(`{"nodes": [«{"name": "n#", "labels": {"zone": "a"}}, »{"name": "z"}]}`, nodes) +
		fmt.Sprintf("\froles: [{name: r, count: %d, documents: [a, b]}]\f", nodes) +
		grow("[{id: a, type: t, object: {«k#: 1, »}}, {id: b, type: t, object: {x: 1}, when: {labels: {zone: a}}}]", 500)
	capped{mebibytes: 512, seconds: 10}.expect(t, save(t, text), "plan .", 0, "t.x")
}
