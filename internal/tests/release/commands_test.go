package release_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/muster/muster/internal/testkit/testslow"
)

// Not -update, which would let a change that mends the docs also forget a promise.
var release = flag.Bool("release", false, "add today's flags and JSON to testdata/commands, as what a release promises")

var testdata = filepath.Join(checkout, "internal", "tests", "release", "testdata")

// Each archive in testdata/commands starts with its command's flags. A section is
// named for an exit status and arguments, which are written by hand, and holds the JSON.
// One whose name starts with "keys, " is for output whose values are free to change, such as
// the choice among equal plans or among remedies. It holds only the keys that no section
// above it has, with their types.
func TestCommandsKeepTheirPromises(t *testing.T) {
	if !*release {
		testslow.Only(t)
	}
	archives, err := filepath.Glob(filepath.Join(testdata, "commands", "*.txtar"))
	must(t, err)
	enterInputs(t)
	unpromised := maps.Clone(flagsOf())
	for _, path := range archives {
		command := strings.TrimSuffix(filepath.Base(path), ".txtar")
		delete(unpromised, command)
		t.Run(command, func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			checkLines(t, "flags", archive.Comment, slices.Concat(flagsOf()[command], withdrawnFlags(t)))
			archive.Comment = []byte(strings.Join(flagsOf()[command], "\n") + "\n")
			recorded := map[string]bool{}
			for i := range archive.Files {
				checkRun(t, command, &archive.Files[i], recorded)
			}
			if *release && !t.Failed() {
				must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
		})
	}
	for command := range unpromised {
		t.Errorf("testdata/commands has no archive for %s", command)
	}
}

// withdrawnFlags returns those that the changelog tells users to leave out.
func withdrawnFlags(t *testing.T) (flags []string) {
	changelog, err := os.ReadFile(filepath.Join(checkout, "docs", "changelog.md"))
	must(t, err)
	for _, match := range regexp.MustCompile("Leave out `(--[a-z-]+)`").FindAllSubmatch(changelog, -1) {
		flags = append(flags, string(match[1]))
	}
	return flags
}

// enterInputs changes to a directory with the saved files and those of inputs.txtar.
func enterInputs(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.CopyFS(".", os.DirFS(filepath.Join(testdata, "saved", "v1"))))
	inputs, err := txtar.ParseFile(filepath.Join(testdata, "inputs.txtar"))
	must(t, err)
	must(t, txtar.Write(inputs, "."))
}

func checkLines(t *testing.T, what string, promised []byte, now []string) {
	for line := range strings.Lines(string(promised)) {
		line = strings.TrimSpace(line)
		if !slices.Contains(now, line) {
			t.Errorf("%s: this no longer holds: %s", what, line)
		}
	}
}

// checkRun fills a section that is empty, and never changes another, so that no promise is forgotten.
func checkRun(t *testing.T, command string, run *txtar.File, recorded map[string]bool) {
	name, onlyKeys := strings.CutPrefix(run.Name, "keys, ")
	status, line, _ := strings.Cut(name, ": ")
	withdrawn := withdrawnFlags(t)
	args := slices.DeleteFunc(strings.Fields(command+" "+line), func(arg string) bool { return slices.Contains(withdrawn, arg) })
	got := muster(t.Context(), startIronic(t), args...)
	if fmt.Sprint("status ", got.status) != status {
		t.Errorf("%s: the status is now %d\n%s", run.Name, got.status, got.stderr)
		return
	}
	if !slices.Contains(args, "--json") && !slices.Contains(args, "--migrate") {
		return
	}
	if slices.Contains(args, "--json") && !json.Valid([]byte(got.stdout)) {
		t.Errorf("%s: the output is not JSON:\n%s", run.Name, got.stdout)
		return
	}
	if len(run.Data) == 0 && !*release {
		t.Errorf("%s: nothing is recorded; run with -release", run.Name)
	}
	if onlyKeys {
		checkKeys(t, run, keysOf(t, []byte(got.stdout)), recorded)
		return
	}
	if len(run.Data) == 0 {
		run.Data = lineByLine(t, got.stdout)
	}
	if facts := lost(t, run.Data, []byte(got.stdout)); facts != nil {
		t.Errorf("%s: these no longer hold:\n%s", run.Name, strings.Join(facts, "\n"))
	}
	for _, key := range keysOf(t, run.Data) {
		recorded[key] = true
	}
}

func checkKeys(t *testing.T, run *txtar.File, keys []string, recorded map[string]bool) {
	if len(run.Data) == 0 {
		added := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return recorded[key] })
		run.Data = []byte(strings.Join(added, "\n"))
	}
	checkLines(t, run.Name, run.Data, keys)
	for line := range strings.Lines(string(run.Data)) {
		recorded[strings.TrimSpace(line)] = true
	}
}

// lineByLine writes JSON with a line for each key, or each item of its list, so that diffs stay small.
func lineByLine(t *testing.T, output string) []byte {
	compact := func(value any) string {
		data, err := json.Marshal(value)
		must(t, err)
		return string(data)
	}
	document, _ := decode(t, []byte(output)).(map[string]any)
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(document)) {
		value := compact(document[key])
		if list, _ := document[key].([]any); len(list) > 1 {
			var items []string
			for _, item := range list {
				items = append(items, compact(item))
			}
			value = "[\n  " + strings.Join(items, ",\n  ") + "]"
		}
		lines = append(lines, compact(key)+": "+value)
	}
	return []byte("{" + strings.Join(lines, ",\n ") + "}\n")
}
