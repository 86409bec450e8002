//go:build linux

package readers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/testkit/testcommand"
	"github.com/muster/muster/internal/testkit/testslow"
)

// capped runs the command in a process that the kernel ends if it takes too much memory
// or processor time. One that only waits is ended after a minute.
type capped struct {
	mebibytes, seconds int
	stdin              io.Reader
	// These take a stream out of the output that must have the words.
	stdout, stderr io.Writer
}

// expect runs a command line in a directory, and demands a status and some words.
func (c capped) expect(t *testing.T, dir, line string, status int, words string) {
	t.Helper()
	if testing.Short() {
		t.Skip("the race detector would not fit under the cap")
	}
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t %d && exec "$0" "$@"`, c.mebibytes<<10, c.seconds)
	command := testcommand.Path() // which may take long to build
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, "sh", append([]string{"-c", script, command}, strings.Fields(line)...)...)
	child.Dir, child.Stdin = dir, c.stdin
	child.Env = append(os.Environ(), "GOMAXPROCS=2")
	output := &strings.Builder{}
	child.Stdout, child.Stderr = cmp.Or[io.Writer](c.stdout, output), cmp.Or[io.Writer](c.stderr, output)
	err := child.Run()
	if child.ProcessState == nil {
		t.Fatal(err)
	}
	if child.ProcessState.ExitCode() != status || !strings.Contains(output.String(), words) {
		t.Errorf("muster %s: %v, want status %d and %q in:\n%.600s", line, child.ProcessState, status, words, output)
	}
	usage := child.ProcessState.SysUsage().(*syscall.Rusage)
	t.Logf("%v of processor time, %d MiB at most", child.ProcessState.UserTime()+child.ProcessState.SystemTime(), usage.Maxrss>>10)
}

// chain repeats a text in which # counts from 1 and @ is the number before.
func chain(text string, n int) (all string) {
	for i := 1; i <= n; i++ {
		all += strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i-1)).Replace(text)
	}
	return all
}

// doubling starts a rule whose actions double a text so many times.
func doubling(text string, times int) string {
	return "actions:\n- {op: set-attribute, args: [/extra/a, " + text + "]}\n" +
		chain(`- {op: set-attribute, args: [/extra/a, "{node.extra[a]}{node.extra[a]}"]}`+"\n", times)
}

func TestWhatMultipliesIsRefusedCheaply(t *testing.T) {
	const node = "nodes: [{name: n}]\f"
	const object = "{id: d, type: t, object: {a: {a: {a: 1}}}}\f"
	deep := strings.Repeat("[", 100_000)
	// These take from a third of a second to two seconds to reach their limits.
	slow := []string{
		"aliases", "copying rules", "growing capabilities", "Heat functions", "rules times nodes", "Nodepool's parents",
		"doubling on every node", "largest count", "labels in pools", "merges", "count", "roles", "long text", "doubling rules",
	}
	for _, c := range []struct {
		name, command, text string
		status              int
		words               string
	}{
		{"aliases", "plan", "a0: &a0 [x]\n" + chain("a#: &a# [*a@, *a@]\n", 60), 2, "aliases expand"},
		{"merges", "plan", "a0: &a0 {x: 1}\n" + chain("a#: &a# {<<: [*a@, *a@]}\n", 60), 2, "aliases expand"},
		{"long text", "config", "type: t\nobject: {a: &a " + strings.Repeat("x", 100_000) + ", b: [" + grow("«*a, »", 10_000) + "]}", 2, "aliases expand"},
		{"deep YAML", "plan", "nodes: " + deep, 2, "nested more than 200"},
		{"deep JSON", "plan", `{"nodes": ` + deep, 2, "nested more than 200"},
		{"deep XML", "profiles", strings.Repeat("<a>", 100_000), 2, "nested more than 200"},
		{"XML entities", "profiles", `<!DOCTYPE a [<!ENTITY e0 "x">` + chain(`<!ENTITY e# "&e@;&e@;">`, 60) + "]><a>&e60;</a>", 2, "entity"},
		{"roles", "plan", grow(`{"roles": [«{}, »{}]}`, 100_000), 2, "more than 100000 roles"},
		{"count", "plan", "parameter_defaults: {ComputeCount: 2147483648}", 2, "the limit is 2147483647"},
		{"largest count", "plan --remedies", node + "[{name: Compute, count: 2147483647}]", 1, "needs 2147483647 nodes"},
		{"format width", "rules", `{"inventory": {}, "a": 1}` + "\f" + `{actions: [{action: set-capability, name: a, value: "{data[a]:>999999999}"}]}`, 0, "could not be evaluated"},
		{"doubling rules", "nodes", node + doubling("x", 60), 0, "could not be evaluated"},
		{"copying rules", "nodes", node + doubling("x", 23) + chain(`- {op: set-attribute, args: [/extra/b#, "#{node.extra[a]}"]}`+"\n", 500), 0, "more than 32 MiB"},
		{"doubling on every node", "nodes", grow("nodes: [«{name: n#}, »]\f", 500) + doubling("x", 22), 2, "the limit for 500 nodes"},
		{"rules times nodes", "nodes", grow("nodes: [«{name: n#}, »]\f«- {actions: [{action: add-trait, name: CUSTOM_A}], scope: s}\n»", 2500), 2, "the limit for 2500 nodes"},
		{"growing capabilities", "nodes", node + doubling("x", 22) + `- {op: set-capability, args: [k, "{node.extra[a]}"], loop: [1]}` + "\n" +
			grow("- {op: unset-capability, args: [z], loop: [«#, »]}", 20_000), 0, "more than 32 MiB"},
		{"a long path", "nodes", node + doubling("/a", 21) + `- {op: set-attribute, args: ["/extra/b{node.extra[a]}", x], loop: [1]}`, 0, "more than 200 parts"},
		{"Heat functions", "config", "heat_template_version: rocky\noutputs: {o: {value: " +
			chain("{str_replace: {params: {x: xxxxxxxxxxxxxxxx}, template: ", 30) + "x" + chain("}}", 30) + "}}", 2, "expand to more than"},
		{"Nodepool's parents", "labels", grow("elements-dir: d\ndiskimages: [{name: base, elements: [«e#, »]}, «{name: i#, parent: base}, »]", 4000), 2, "inherited or shared"},
		{"labels in pools", "labels", grow("version: 1\nproviders: [{name: p, pools: [«{name: p#}, »], containers: [«{name: l#}, »]}]", 3000), 2, "inherited or shared"},
		{"schema references", "config", object + "type: t\nschema:\n  $ref: '#/$defs/d60'\n  $defs:\n    d0: {}\n" +
			strings.ReplaceAll(chain("    d#: {allOf: [{$ref: '~/$defs/d@'}, {$ref: '~/$defs/d@'}]}\n", 60), "~", "#"), 1, "is not checked"},
		{"schema references for each item", "config", grow("{id: d, type: t, object: {a: [«#, »]}}\f", 100) +
			"type: t\nschema:\n  properties: {a: {items: {$ref: '#/$defs/d14'}}}\n  $defs:\n    d0: {}\n" +
			strings.ReplaceAll(chain("    d#: {allOf: [{$ref: '~/$defs/d@'}, {$ref: '~/$defs/d@'}]}\n", 14), "~", "#"), 1, "is not checked"},
		{"spares", "launch", grow("version: 1\nlabels: [«{name: l#, min-ready: 1000000}, »]\nproviders: [{name: p, containers: [«{name: l#}, »]}]", 10), 2, "the limit is 1000000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if slices.Contains(slow, c.name) {
				testslow.Only(t)
			}
			t.Parallel()
			capped{mebibytes: 512, seconds: 10}.expect(t, save(t, c.text), c.command+" .", c.status, c.words)
		})
	}
}

func TestHugeInputIsNotReadIntoMemory(t *testing.T) {
	dir, caps := save(t, "nodes: []"), capped{mebibytes: 384, seconds: 30}
	if err := os.Truncate(filepath.Join(dir, "f0.yaml"), 3<<30); err != nil {
		t.Fatal(err)
	}
	caps.expect(t, dir, "plan f0.yaml", 2, "the limit is 2147483648")
	caps.stdin = endless(0)
	caps.expect(t, dir, "plan -", 2, "not a text file")
	testslow.Only(t)
	caps.stdin = io.MultiReader(strings.NewReader(`{"nodes": [`), io.LimitReader(endless(' '), 40<<20), strings.NewReader(`{"name": "last"}]}`))
	caps.expect(t, dir, "nodes -", 0, "last")
	caps.stdin, caps.mebibytes = endless('y'), 5<<10 // twice the limit, which is what reading a pipe takes
	caps.expect(t, dir, "plan -", 2, "the limit is 2147483648")
}

func TestALargeFleetLoads(t *testing.T) {
	testslow.Only(t)
	for _, c := range []struct {
		name, text string
		nodes      int
	}{{"JSON", jsonFleet, 1_000_000}, {"YAML", yamlFleet, 100_000}} {
		t.Run(c.name, func(t *testing.T) {
			dir := save(t, grow(c.text, c.nodes)+fmt.Sprintf("\froles: [{name: r, count: %d}]", c.nodes))
			capped{mebibytes: 2048, seconds: 300}.expect(t, dir, "plan .", 0, fmt.Sprintf("%d/%[1]d", c.nodes))
		})
	}
}

type endless byte

func (e endless) Read(data []byte) (int, error) {
	for i := range data {
		data[i] = byte(e)
	}
	return len(data), nil
}
