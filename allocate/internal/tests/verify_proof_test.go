package tests

import (
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/testplan"
)

func TestAProofNeedNotPriceTheExtraSeatsOfARefusedGroup(t *testing.T) {
	p := allocate.Problem{
		Nodes:  []allocate.Node{{Name: "held", Role: "a"}, {Name: "free"}},
		Roles:  []allocate.Role{{Name: "a", Count: 1, Max: 3}, {Name: "b", Count: 2}},
		Groups: []allocate.Group{{Name: "both", Roles: []string{"a", "b"}, Atomic: true}},
	}
	result := testplan.Must(allocate.Solve(t.Context(), p, allocate.Options{Prove: true}))(t)
	if err := allocate.Verify(t.Context(), p, result); err != nil || result.Proof == nil {
		t.Errorf("got the proof %v, and the error %v", result.Proof, err)
	}
}
