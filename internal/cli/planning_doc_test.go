package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/cli"
)

// The page's first YAML block is fleet.yaml, and its console blocks are sessions with it.
func TestThePlanningPageShowsRealOutput(t *testing.T) {
	path, err := filepath.Abs("../../docs/planning.md")
	if err != nil {
		t.Fatal(err)
	}
	page := readText(t, path)
	t.Chdir(t.TempDir())
	writeText(t, "fleet.yaml", regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1])

	replayed := regexp.MustCompile("(?s)```console\n.*?```").ReplaceAllStringFunc(page, func(block string) string {
		session := "```console\n"
		for line := range strings.Lines(block) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				session += line + replay(t, strings.TrimSpace(command))
			}
		}
		return session + "```"
	})
	if *update {
		writeText(t, path, replayed)
	} else if diff := cmp.Diff(page, replayed); diff != "" {
		t.Errorf("the page is out of date; run this test with -update:\n%s", diff)
	}
}

// replay knows muster, a plain substitution by sed, and ">".
func replay(t *testing.T, command string) string {
	command, target, redirected := strings.Cut(command, " > ")
	var out, errs strings.Builder
	if sed := regexp.MustCompile(`^sed 's/(.*)/(.*)/' (.*)`).FindStringSubmatch(command); sed != nil {
		out.WriteString(strings.Replace(readText(t, sed[3]), sed[1], sed[2], 1))
	} else if cli.Run(t.Context(), strings.Fields(command)[1:], nil, &out, &errs); errs.Len() > 0 {
		t.Fatalf("%s: %s", command, &errs)
	}
	if redirected {
		writeText(t, target, out.String())
		return ""
	}
	return out.String()
}

func readText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeText(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
