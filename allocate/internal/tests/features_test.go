package tests

import (
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/allocatetest"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(8, 120)) }

func wholeNodeFeatures() allocatetest.Features {
	f := allocatetest.LatestFeatures()
	f.Uses, f.Skew, f.Catalog, f.Consolidate, f.Balance = false, false, false, false, false
	return f
}

// features draws the basic ones, all that a flow solves, or all for whole nodes.
func features(t *rapid.T) allocatetest.Features {
	flow := wholeNodeFeatures()
	flow.Together, flow.Compact, flow.Groups, flow.Crossing, flow.MaxMoves = false, false, false, false, false
	every := wholeNodeFeatures()
	// Without conditions and holders, more nodes are in play.
	lean := every
	lean.Conditions, lean.Profiles, lean.AnyOf, lean.Unavailable, lean.Sticky = false, false, false, false, false
	basic := flow
	basic.AnyOf, basic.Max, basic.Shares, basic.Sticky, basic.Even, basic.Topology, basic.Rebalance, basic.Repack = false, false, false, false, false, false, false, false
	return rapid.SampledFrom([]allocatetest.Features{basic, flow, every, lean}).Draw(t, "features")
}

// anyProblem draws from all of the generators.
func anyProblem(t *rapid.T) allocate.Problem {
	f := features(t)
	p := rapid.OneOf(allocatetest.Small(f), allocatetest.Contended(f), allocatetest.Solvable(f), allocatetest.OneShort(f)).Draw(t, "problem")
	p.Steps = 300_000
	if len(p.Nodes) > 12 {
		p.MaxMoves = nil // whose first search has the default budget
	}
	return withJudges(t, p)
}

func smallProblem(t *rapid.T) allocate.Problem {
	return withJudges(t, allocatetest.Small(features(t)).Draw(t, "problem"))
}

func withJudges(t *rapid.T, p allocate.Problem) allocate.Problem {
	for i, role := range p.Roles {
		if rapid.IntRange(0, 5).Draw(t, "judged") == 5 {
			p.Roles[i].Judge = func(n allocate.Node) allocate.Judgment {
				kind, _, _ := strings.Cut(n.Name, "#") // the nodes of one catalog entry are alike
				if hash := crc32.ChecksumIEEE([]byte(role.Name + kind)); hash%5 != 0 {
					return allocate.Judgment{Cost: int64(hash%7) - 3}
				}
				return allocate.Judgment{Refusal: "unlucky"}
			}
		}
	}
	t.Log("\n" + allocatetest.Describe(p))
	return p
}

func without(p allocate.Problem, drop func(allocate.Node) bool) allocate.Problem {
	p.Nodes = slices.DeleteFunc(slices.Clone(p.Nodes), drop)
	return p
}

// failing returns the problem after some nodes have failed.
func failing(p allocate.Problem, fails func(allocate.Node) bool) allocate.Problem {
	p.Nodes = slices.Clone(p.Nodes)
	for i, node := range p.Nodes {
		p.Nodes[i].Unavailable = node.Unavailable || fails(node)
	}
	return p
}

func isFree(p allocate.Problem, n allocate.Node) bool {
	sticks := slices.ContainsFunc(p.Roles, func(r allocate.Role) bool { return r.Sticky && r.Name == n.Previous })
	return n.Role == "" && heldProfile(p, n) == "" && (!sticks || n.Drain)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
