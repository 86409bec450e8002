package cli_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/examples/muster/internal/progress"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter"
)

func TestProgressLine(t *testing.T) {
	var screen strings.Builder
	line := progress.Line{Terminal: &screen}
	line.Show(adapter.Progress{Action: adapter.Listing})
	line.Show(adapter.Progress{Action: adapter.Tagging, Done: 2, Total: 5})
	for _, took := range []time.Duration{time.Millisecond, 2 * time.Second, 2001 * time.Millisecond} {
		line.ShowSearch(took, allocate.Undecided{Objective: allocate.SpendObjective, Value: 1200000, Bound: 9})
	}
	line.Clear()
	line.Clear()
	if got, want := strings.ReplaceAll(screen.String(), "\r\x1b[K", "|"), "|listing the nodes|tagging 2/5|searching for 2 s: spend is 1200000, with a bound of 9|"; got != want {
		t.Errorf("the terminal got %q, not %q", got, want)
	}

	file, err := os.CreateTemp(t.TempDir(), "log")
	if err != nil {
		t.Fatal(err)
	}
	if progress.On(file).Terminal != nil {
		t.Error("a file passes for a terminal")
	}
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
}
