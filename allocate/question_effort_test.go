package allocate_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

// jobsInRacks has so many groups that each need one rack, of about ten nodes.
func jobsInRacks(nodes, groups int) allocate.Problem {
	p := fleetgen.Hard("full", nodes, 1)
	p.Groups, p.Roles = p.Groups[:groups], p.Roles[:2*groups]
	return p
}

func planSteps(t *testing.T, p allocate.Problem) int64 {
	t.Helper()
	_, steps, err := solveCounting(p)
	return testplan.Must(steps, err)(t)
}

func TestHeadroomOfManyJobsTakesAFewPlans(t *testing.T) {
	testslow.Only(t)
	p := jobsInRacks(1000, 100)
	steps, undecided, err := headroomSteps(p)
	if plan := planSteps(t, p); err != nil || steps > 4*plan || undecided > len(p.Roles)/10 {
		t.Errorf("it took %d steps against %d to plan, and left %d roles undecided, with the error %v", steps, plan, undecided, err)
	}
}

func TestLosingEachOfAThousandRacksTakesAFewPlans(t *testing.T) {
	testslow.Only(t)
	p := jobsInRacks(10_000, 1500)
	var losses []allocate.Loss
	var err error
	steps := stepsOf(func(ctx context.Context) { losses, err = allocate.Losses(ctx, p, "rack") })
	isUndecided := slices.ContainsFunc(losses, func(loss allocate.Loss) bool { return loss.Undecided })
	if plan := planSteps(t, p); err != nil || len(losses) < 1000 || steps > 2*plan || isUndecided {
		t.Errorf("%d losses took %d steps against %d to plan; undecided is %t, and the error %v", len(losses), steps, plan, isUndecided, err)
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// The remedy itself is a list of nodes, so the measure is a plan of the problem that has them.
func TestAdviceForAHugeCountTakesAFewPlansOfMemory(t *testing.T) {
	testslow.Only(t)
	p := allocate.Problem{
		Nodes: []allocate.Node{{Name: "a", Labels: profile.Labels{}.With("rack", "r1")}},
		Roles: []allocate.Role{{Name: "train", Count: 100_000, Together: []allocate.Together{{By: "rack", Size: 4}}}},
	}
	var advice allocate.Advice
	advising := allocatedBy(func() { advice = testplan.Must(allocate.Advise(t.Context(), p, allocate.Options{}))(t) })
	planning := allocatedBy(func() {
		if !testplan.Must(allocate.Solve(t.Context(), advice.Completion[0].Apply(p), allocate.Options{}))(t).Complete {
			t.Error("the completion leaves the plan short")
		}
	})
	if advising > 7*planning {
		t.Errorf("advice allocates %d MiB, and a plan with its nodes %d", advising>>20, planning>>20)
	}
}

// An idle node in the gang's own rack replaces any holder, which takes no search to show.
func TestSpareNodesAreFoundWithoutASearch(t *testing.T) {
	const racks, rackSize = 40, 16
	var p allocate.Problem
	for rack := range racks {
		gang := allocate.Role{Name: fmt.Sprint("gang", rack), Count: 3 + rack%7, Together: []allocate.Together{{By: "rack"}}}
		labels := profile.NewLabels(map[string]string{"rack": fmt.Sprint(rack)})
		for i := range rackSize {
			node := allocate.Node{Name: fmt.Sprint(rack, "-", i), Labels: labels}
			if i < gang.Count {
				node.Role = gang.Name
			}
			p.Nodes = append(p.Nodes, node)
		}
		p.Roles = append(p.Roles, gang)
	}
	var critical []string
	var err error
	steps := stepsOf(func(ctx context.Context) { critical, err = allocate.Critical(ctx, p) })
	if plan := planSteps(t, p); err != nil || critical != nil || steps > 4*plan {
		t.Errorf("it took %d steps against %d to plan, and gave %v, %v", steps, plan, critical, err)
	}
}

func TestExplainingManyRolesTakesLinearMemory(t *testing.T) {
	allocated := func(roles int) uint64 {
		p := allocate.Problem{Nodes: []allocate.Node{{Name: "n"}}}
		for i := range roles {
			p.Roles = append(p.Roles, allocate.Role{Name: fmt.Sprint("r", i), Count: 1, Require: []profile.Condition{profile.MinCPUs(int64(i + 1))}})
		}
		result := testplan.Solve(t, p)
		return allocatedBy(func() { testplan.Must(allocate.Explain(t.Context(), p, result, allocate.ExplainOptions{}))(t) })
	}
	if small, large := allocated(250), allocated(2000); large > 12*small {
		t.Errorf("eight times the roles take %d bytes, up from %d", large, small)
	}
}
