// Package tests tries allocate on problems written in YAML, and races it against a brute-force twin on problems
// from allocatetest. Among allocate's own tests, those would put the YAML module in the go.sum of every importer.
package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/internal/testkit/testfiles"
)

// problem reads a problem in the native format.
func problem(t testing.TB, text string) allocate.Problem {
	t.Helper()
	p, _, err := planfile.ReadProblem(testfiles.Text("f", text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// summary returns a plan as "db: a b; web: c".
func summary(r allocate.Result) string {
	var roles []string
	for _, a := range r.Assignments {
		roles = append(roles, strings.TrimSpace(a.Role+": "+strings.Join(a.Nodes, " ")))
	}
	return strings.Join(roles, "; ")
}

func texts[T fmt.Stringer](items []T) []string {
	var list []string
	for _, item := range items {
		list = append(list, item.String())
	}
	return list
}

func expect[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
