//go:build linux

package readers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/testkit/testslow"
)

const timedOut = "undecided: context deadline exceeded"

// latinSquare has a role that wants one node in each rack, on each feed and under each switch.
// For an even size no such choice exists, for a reason of parity that no search will find.
func latinSquare(size int) string {
	var nodes []string
	for i := range size * size {
		rack, feed := i/size, i%size
		nodes = append(nodes, fmt.Sprintf(`{"name": "n%d", "labels": {"rack": %d, "feed": %d, "switch": %d}}`, i, rack, feed, (rack+feed)%size))
	}
	return fmt.Sprintf(`{"nodes": [%s], "roles": [{"name": "r", "count": %d, "spread": [`+
		`{"by": "rack", "max": 1}, {"by": "feed", "max": 1}, {"by": "switch", "max": 1}]}]}`, strings.Join(nodes, ","), size)
}

// Each job would pass the cap on processor time if it went on.
func TestEveryLongJobStopsAtItsDeadline(t *testing.T) {
	const endlessly = " --steps 1000000000000000"
	square := latinSquare(30)
	unlike := grow(`{"nodes": [«{"name": "n#", "properties": {"cpus": #}}, »{"name": "z"}], `+
		`"roles": [«{"name": "r#", "count": 1, "properties": {"cpus": {"min": 1000#}}}, »{"name": "z", "count": 0}]}`, 12_000)
	claim := grow("\f"+`{"assignments": {}, "shortages": [«{"roles": ["r#"], "need": 1, "have": 0}, »{"roles": ["z"]}]}`, 12_000)
	documents := grow(`[«{"id": "d#", "type": "t", "when": {"properties": {"cpus": {"min": #}}}, "object": {"a": #}}, »`, 3000) +
		grow(`{"id": "all", "type": "t", "object": {«"k#": 1, »"z": 1}}]`, 3000)
	site := grow(`{"version": 1, "labels": [«{"name": "l#"}, »{"name": "z"}], "diskimages": [{"name": "i"}], "providers": [{"name": "p", `+
		`"diskimages": [{"name": "i", "labels": [«{"name": "l#", "ram": "1#MiB"}, »{"name": "z", "ram": "1GiB"}]}]}]}`, 4000) +
		grow("\f"+`{"flavors": [«{"name": "f#", "ram": 1#, "vcpus": 1, "disk": 1}, »{"name": "z", "ram": 1, "vcpus": 1, "disk": 1}]}`, 4000)
	for _, c := range []struct{ name, text, command string }{
		{"a search", square, "plan ." + endlessly},
		{"a search for a page", square, "plan . --html" + endlessly},
		{"why", square, "why n0 r ." + endlessly},
		{"whatif", square, "whatif . --headroom --critical --lose rack --surge r=0" + endlessly},
		{"explanations", unlike, "plan . --all --json"},
		{"remedies", unlike, "plan . --remedies"},
		{"verify", unlike + claim, "verify ."},
		{"config", documents, "config ."},
		{"the documents of a role", documents + grow("\froles: [{name: r, count: 1, documents: [«d#, »all]}]", 3000), "plan ."},
		{"labels", site, "labels f0.yaml --flavors p=f1.yaml"},
		{"launch", site, "launch f0.yaml --flavors p=f1.yaml --request z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.name != "a search" && c.name != "explanations" { // each takes its whole time-out
				testslow.Only(t)
			}
			t.Parallel()
			capped{mebibytes: 1024, seconds: 4}.expect(t, save(t, c.text), c.command+" --timeout 300ms", 3, timedOut)
		})
	}
}

// stalledPipe returns the ends of a pipe that stays open, though nobody else uses it.
func stalledPipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func TestAStalledPipeDoesNotOutlastTheDeadline(t *testing.T) {
	testslow.Only(t)
	// The nodes overfill a pipe, and so do the warnings about them.
	name := strings.Repeat("n", 2000)
	dir := save(t, grow(`{"nodes": [«{"name": "`+name+`#", "role": "`+name+`#"}, »{"name": "z"}], `+
		`"roles": [«{"name": "`+name+`#", "count": 0}, »{"name": "z", "count": 0}]}`, 100))
	if err := syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	silent, _ := stalledPipe(t)
	_, unread := stalledPipe(t)
	_, unreadErrors := stalledPipe(t)
	for _, c := range []struct {
		name, command, words string
		streams              capped
	}{
		{"input", "plan -", timedOut, capped{stdin: silent}},
		{"a named pipe", "plan f0.yaml --previous fifo", timedOut, capped{}},
		{"output", "nodes f0.yaml --json", timedOut, capped{stdout: unread}},
		{"warnings", "plan f0.yaml", "", capped{stderr: unreadErrors}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.streams.mebibytes, c.streams.seconds = 512, 4
			c.streams.expect(t, dir, c.command+" --timeout 200ms", 3, c.words)
		})
	}
}
