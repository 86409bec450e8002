package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/allocate/internal/testplan"
	"github.com/muster/muster/profile"
)

// ofOneSize draws a problem whose seats are all alike, with no rule.
func ofOneSize(t *rapid.T) allocate.Problem {
	f := allocatetest.Features{Uses: true, Max: true, Priorities: true, Holders: true, Drain: true, Rebalance: true, MoveCosts: true, Costs: true}
	f.Conditions, f.Taints, f.Shares, f.Previous = rapid.Bool().Draw(t, "conditions"), rapid.Bool().Draw(t, "taints"), rapid.Bool().Draw(t, "shares"), true
	p := withJudges(t, allocatetest.Small(f).Draw(t, "problem"))
	if sharing := slices.IndexFunc(p.Roles, func(r allocate.Role) bool { return r.Uses.Len() > 0 }); sharing >= 0 {
		for r := range p.Roles {
			p.Roles[r].Uses = p.Roles[sharing].Uses
		}
	}
	for i := range p.Nodes {
		p.Nodes[i].Cost = 0
	}
	return p
}

func TestSeatsOfOneSizeAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			p := ofOneSize(t)
			checkStated(t, p, checkBest(t, p))
			checkNoWorse(t, p, 0)
		}
	})
}

// Each node serves up to 3 of 12 roles, and the counts just fill the room. Two roles then ask for more than there is.
func TestSeatsOfOneSizeNeedNoSearch(t *testing.T) {
	slots := func(n int) profile.Properties { return profile.Properties{}.With("slots", profile.Number(int64(n))) }
	random, p := rand.New(rand.NewPCG(1, 1)), allocate.Problem{Steps: 1}
	for r := range 12 {
		name := fmt.Sprint("r", r)
		p.Roles = append(p.Roles, allocate.Role{Name: name, Uses: slots(2), Require: []profile.Condition{profile.HasLabel(name)}})
	}
	for n := range 200 {
		serves, seats := random.Perm(12)[:1+random.IntN(3)], 1+random.IntN(8)
		node := allocate.Node{Name: fmt.Sprint("n", n), Capacity: slots(2*seats + n%2)}
		for _, r := range serves {
			node.Labels = node.Labels.With(p.Roles[r].Name, "true")
		}
		for range seats {
			p.Roles[serves[random.IntN(len(serves))]].Count++
		}
		p.Nodes = append(p.Nodes, node)
	}
	full := testplan.Solve(t, p)
	if !full.Complete || full.Undecided != nil {
		t.Fatalf("shortages: %v; undecided: %v", full.Shortages, full.Undecided)
	}
	p.Roles[0].Count, p.Roles[1].Count = p.Roles[0].Count+3, p.Roles[1].Count+4
	running, _ := p.WithPrevious(full.Assignments)
	for _, p := range []allocate.Problem{p, running} {
		result, lacking := testplan.Solve(t, p), 0
		for _, s := range result.Shortages {
			lacking += s.Need - s.Have
		}
		if lacking != 7 || result.Undecided != nil {
			t.Errorf("shortages: %v; undecided: %v", result.Shortages, result.Undecided)
		}
	}
}

func TestSeatsOfOneSizeTakeIdleRoomAndNotEachOthers(t *testing.T) {
	one := profile.Properties{}.With("slots", profile.Number(1))
	node := func(name, label, previous string) allocate.Node {
		return allocate.Node{Name: name, Capacity: one, Labels: profile.Labels{}.With(label, "true"), Previous: previous}
	}
	p := allocate.Problem{Nodes: []allocate.Node{node("a", "y", "x"), node("b", "x", "y"), node("c", "x", ""), node("d", "y", "")}}
	for _, name := range []string{"x", "y"} {
		p.Roles = append(p.Roles, allocate.Role{Name: name, Count: 1, Uses: one, Require: []profile.Condition{profile.HasLabel(name)}})
	}
	if got := testplan.Solve(t, p).ByNode(); got["a"] != "" && got["b"] != "" {
		t.Errorf("each waits for the other in %v", got)
	}
}
