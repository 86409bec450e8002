// Package testslow keeps long tests out of a plain run. MUSTER_SLOW=1 lets them in.
package testslow

import (
	"os"
	"testing"
)

// Cases returns how many cases to try: the second number if MUSTER_SLOW is set.
func Cases(quick, slow int) int {
	if os.Getenv("MUSTER_SLOW") != "" {
		return slow
	}
	return quick
}

// Only skips a long test unless MUSTER_SLOW is set. It also does so with -short, which the race detector runs with.
func Only(t *testing.T) {
	t.Helper()
	if os.Getenv("MUSTER_SLOW") == "" || testing.Short() {
		t.Skip("needs MUSTER_SLOW=1, and no -short")
	}
}
