package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/load"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/examples/muster/internal/cli"
	"github.com/muster/muster/internal/testkit/testslow"
)

// A countingContext counts the looks at it, which measure work in a way that no machine changes.
// The solver's meter takes one when it starts, and one for every 16,384 steps.
type countingContext struct {
	context.Context
	looks, byMeter atomic.Uint64
}

func (c *countingContext) Err() error {
	if _, file, _, _ := runtime.Caller(1); strings.HasSuffix(file, "/flow/meter.go") {
		c.byMeter.Add(1)
	} else {
		c.looks.Add(1)
	}
	return c.Context.Err()
}

// effortOf runs a command on an input, and returns what it took by each measure.
func effortOf(t *testing.T, command string, input any) map[string]uint64 {
	t.Helper()
	data, err := json.Marshal(input)
	if err != nil {
		t.Fatal(err)
	}
	run := func(ctx context.Context, args ...string) []byte {
		var stdout, stderr bytes.Buffer
		if result := cli.Run(ctx, append(args, "-"), bytes.NewReader(data), &stdout, &stderr); result > 1 {
			t.Fatalf("%v has the status %d: %.500s", args, result, &stderr)
		}
		return stdout.Bytes()
	}
	args := strings.Fields(command)
	if command == "verify" {
		args = append(args, filepath.Join(t.TempDir(), "plan.json"))
		if err := os.WriteFile(args[1], run(t.Context(), "plan", "--json", "--prove"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var before, after runtime.MemStats
	ctx := &countingContext{Context: t.Context()}
	runtime.ReadMemStats(&before)
	run(ctx, args...)
	runtime.ReadMemStats(&after)
	if args[0] == "plan" { // whose search has a context of its own, so as to outlast a timeout
		loaded, _, err := load.Files(t.Context(), []source.File{{Name: "-", Data: data}}, load.Options{})
		if err == nil {
			_, err = allocate.Solve(ctx, loaded.Problem, allocate.Options{})
		}
		if err != nil || ctx.byMeter.Load() == 0 {
			t.Fatalf("the solver's steps were not counted: %v", err)
		}
	}
	return map[string]uint64{
		"looks by the solver": ctx.byMeter.Load(), "other looks": ctx.looks.Load(),
		"allocations": after.Mallocs - before.Mallocs, "bytes": after.TotalAlloc - before.TotalAlloc,
	}
}

// These are the jobs of internal/tools/cliffs, which measures their time at larger sizes.
func TestEffortGrowsWithTheJob(t *testing.T) {
	testslow.Only(t)
	// Work that grows with the square of the size would take 64 times as much.
	const timesLarger, mostGrowth = 8, 16
	for _, job := range []struct {
		name, command string
		size          int
		input         inputMaker
	}{
		{"requests", "plan", 200, requests(15)},
		{"ranked-requests", "plan", 200, rankedRequests},
		{"verify", "verify", 100, requests(15)},
		{"headroom", "whatif --headroom", 200, requests(15)},
		{"short-json", "plan --json", 100, requests(8)},
		{"pinned-html", "plan --html", 80, pinned(10)},
		{"deep", "plan", 729, deep},
		{"lose", "whatif --lose rack", 400, racks(50)},
		{"critical", "whatif --critical", 400, sharedProfile},
		{"remedies", "plan --remedies", 100, racks(10)},
		{"documents", "config", 100, documentPerKey},
		{"document-per-host", "config", 100, documentPerHost},
		{"replan", "plan", 200, runningRequests("previous")},
		{"replan-services", "plan", 60, runningServices},
		{"held", "whatif --critical --lose rack", 100, runningRequests("role")},
		{"max-moves", "plan", 300, limitedMoves},
		{"short-html", "plan --html", 80, requests(8)},
		{"spares-html", "plan --html", 80, pinned(9)},
		{"huge-count", "plan --remedies", 100, hugeCount},
		{"services", "whatif --headroom --critical --lose rack", 40, services(perRack(1))},
		{"even", "plan", 40, services(object{"arrange": []object{{"even": "rack"}}})},
		{"compact", "plan", 30, services(object{"arrange": []object{{"compact": "rack"}}})},
		{"shares", "plan", 40, services(object{"max": 100, "share": 2})},
		{"gangs", "plan", 30, services(inOneRack())},
		{"gang-losses", "whatif --critical --lose rack", 400, gangsAndWorkers},
		{"spread-groups", "plan", 30, grouped(perRack(1))},
		{"apart-groups", "plan", 30, grouped(object{"apart": []string{"rack"}})},
		{"atomic-groups", "plan", 50, grouped(object{"atomic": true})},
		{"levels", "plan", 3, levels},
	} {
		t.Run(job.name, func(t *testing.T) {
			at := func(size int) map[string]uint64 {
				return effortOf(t, job.command, job.input(rand.New(rand.NewPCG(1, 1)), size))
			}
			small, large := at(job.size), at(timesLarger*job.size)
			t.Logf("%v, and then %v", small, large)
			for measure, took := range large {
				if took > mostGrowth*small[measure] {
					t.Errorf("%d times the size takes %d %s, up from %d", timesLarger, took, measure, small[measure])
				}
			}
		})
	}
}
