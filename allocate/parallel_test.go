package allocate_test

import (
	"reflect"
	"runtime"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/internal/testkit/testslow"
)

// The fleets are large enough for several spans, batches and runs of parts, and have every kind of change.
func TestThePlanIsTheSameOnAnyNumberOfProcessors(t *testing.T) {
	if !testing.Short() { // the race detector must see it
		testslow.Only(t)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for shape, size := range map[string][2]int{"spread": {32_000, 50}, "unique": {24_000, 20}} {
		p := fleetgen.Problem(fleetgen.Shapes()[shape], size[0], size[1], 1)
		p.Repack = true
		for i := 0; i+4 < len(p.Nodes); i += 97 {
			role := p.Roles[i%len(p.Roles)].Name
			p.Nodes[i].Role, p.Nodes[i+1].Previous, p.Nodes[i+2].Previous = role, role, "retired"
			p.Nodes[i+3].Previous, p.Nodes[i+3].Unavailable, p.Nodes[i+4].Taints = role, true, []string{"gpu"}
		}
		var results []allocate.Result
		for _, processors := range []int{1, 4} {
			runtime.GOMAXPROCS(processors)
			results = append(results, testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Prove: true}))(t))
		}
		if err := allocate.Verify(t.Context(), p, results[0]); err != nil || results[0].Proof == nil {
			t.Errorf("%s: the plan is not proved: %v", shape, err)
		}
		if !reflect.DeepEqual(results[0], results[1]) {
			t.Errorf("%s: the results differ", shape)
		}
	}
}
