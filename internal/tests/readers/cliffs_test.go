//go:build linux

package readers

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/internal/testkit/testcommand"
	"github.com/muster/muster/internal/testkit/testslow"
)

// The tool stops a job at 30 s of processor time. Its verdict on how the time grows is a
// benchmark's, which a busy machine can upset, so only the caps are demanded here.
func TestOrdinaryJobsEndAtTenTimesTheirSize(t *testing.T) {
	testslow.Only(t)
	tool := exec.CommandContext(t.Context(), "../../tools/cliffs", testcommand.Path())
	tool.Stderr = t.Output()
	output, err := tool.Output()
	t.Logf("%s", output)
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	jobs, verdict := lines[:len(lines)-1], lines[len(lines)-1]
	if len(jobs) == 0 || !strings.Contains(verdict, " hold") {
		t.Fatalf("the tool did not finish: %v", err)
	}
	bothSizesEnded := regexp.MustCompile(`MiB .* s +(\d+) MiB`)
	for _, job := range jobs {
		match := bothSizesEnded.FindStringSubmatch(job)
		if match == nil || must(strconv.Atoi(match[1])) >= 1024 {
			t.Errorf("stopped, or over 1 GiB: %s", job)
		}
	}
}
