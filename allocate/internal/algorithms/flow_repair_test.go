package algorithms

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate/internal/flow"
)

func checkBalanced(t *rapid.T, s sketch, n *flow.Network) {
	if diff := cmp.Diff(balances(len(s.hub), s.arcs), balances(len(s.hub), s.with(n))); diff != "" {
		t.Fatalf("balances:\n%s", diff)
	}
	for a := range n.Arcs() {
		if low, high := n.Bounds(a); n.Flow(a) < low || n.Flow(a) > high {
			t.Fatalf("arc %d carries %d, outside %d to %d", a, n.Flow(a), low, high)
		}
	}
}

func TestRaiseMovesTheMostAndShowsACut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := small(t)
		var raised []flow.Arc
		rewarded := slices.Clone(s.arcs)
		for a := range rewarded {
			rewarded[a].cost = 0
			if rewarded[a].tail == 0 && rapid.Bool().Draw(t, "raised") {
				raised, rewarded[a].cost = append(raised, flow.Arc(a)), -1
			}
		}
		n, _, _ := s.build(t.Context())
		cut := slices.Clone(n.Raise(raised...))
		checkBalanced(t, s, n)
		after, sum := s.with(n), int64(0)
		for _, a := range raised {
			sum += int64(after[a].flow)
			if after[a].flow < after[a].capacity && !slices.Contains(cut, after[a].head) {
				t.Fatalf("%+v is not cut off by %v", after[a], cut)
			}
		}
		if want := -total(cancelCycles(len(s.hub), rewarded)); sum != want {
			t.Fatalf("raised to %d, want %d", sum, want)
		}
		for i, a := range after {
			from, to := slices.Contains(cut, a.tail), slices.Contains(cut, a.head)
			leadsOut := from && !to && a.flow < a.capacity || to && !from && a.flow > 0
			if leadsOut && !slices.Contains(raised, flow.Arc(i)) {
				t.Fatalf("%+v leads out of the cut %v", a, cut)
			}
		}
	})
}

// cheapestWithin is the twin of Repair and Reoptimize. It splits each arc into units, and
// charges more than any flow can cost for each unit by which a bound is broken.
func cheapestWithin(s sketch, n *flow.Network, marginal func(a, unit int) int64) (cost int64, feasible bool) {
	const fine = 100_000
	var units []arc
	var floor int64
	for i, a := range s.arcs {
		low, high := n.Bounds(flow.Arc(i))
		floor += int64(low)
		for unit := range max(a.capacity, high) {
			one := arc{tail: a.tail, head: a.head, capacity: 1, cost: marginal(i, int(unit))}
			if unit < a.flow {
				one.flow = 1
			}
			if unit < low {
				one.cost -= fine
			} else if unit >= high {
				one.cost += fine
			}
			units = append(units, one)
		}
	}
	cost = total(cancelCycles(len(s.hub), units)) + floor*fine
	return cost, cost < fine/2
}

func changeBounds(t *rapid.T, n *flow.Network) {
	for range min(int(n.Arcs()), rapid.IntRange(1, 3).Draw(t, "changes")) {
		low := rapid.Int32Range(0, 2).Draw(t, "low")
		n.SetBounds(rapid.Int32Range(0, n.Arcs()-1).Draw(t, "arc"), low, rapid.Int32Range(low, 5).Draw(t, "high"))
	}
}

func TestRepairsNestAndAreUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := small(t)
		n, _, _ := s.build(t.Context())
		state := func() (all []int32) {
			for a := range n.Arcs() {
				low, high := n.Bounds(a)
				all = append(all, low, n.Flow(a), high)
			}
			return all
		}
		var descend func(depth int)
		descend = func(depth int) {
			before := state()
			kept := n.Try(func() bool {
				changeBounds(t, n)
				_, feasible := cheapestWithin(s, n, func(int, int) int64 { return 0 })
				if n.Repair() != feasible {
					t.Fatalf("the twin says that feasible is %t", feasible)
				}
				if !feasible {
					return false
				}
				checkBalanced(t, s, n)
				for range min(depth, 2) {
					descend(depth - 1)
				}
				return rapid.Bool().Draw(t, "keep")
			})
			if !kept && !slices.Equal(before, state()) {
				t.Fatalf("undone to %v, not %v", state(), before)
			}
		}
		descend(2)
	})
}

func TestReoptimizeAgreesWithCancellingCycles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := small(t)
		n, _, linear := s.build(t.Context())
		slopes := rapid.SliceOfN(rapid.Int64Range(0, 40), len(s.arcs), len(s.arcs)).Draw(t, "slopes")
		marginal := func(a, unit int) int64 {
			if slopes[a]%2 == 0 {
				return linear[a]
			}
			return slopes[a] * int64(unit*unit) / 7
		}
		costs := flow.Costs{Linear: linear}
		for a, slope := range slopes {
			if slope%2 == 1 {
				costs.Curves = append(costs.Curves, flow.Curve{Arc: flow.Arc(a), Marginal: func(unit int32) int64 { return marginal(a, int(unit)) }})
			}
		}
		face := n.Clone()
		costNow := func() (sum int64) {
			for a := range s.arcs {
				for unit := range int(face.Flow(flow.Arc(a))) {
					sum += marginal(a, unit)
				}
			}
			return sum
		}
		var potential []int64 // cold at first, and then warm
		for range 3 {
			face.CopyBounds(n)
			potential = face.Reoptimize(costs, potential)
			checkBalanced(t, s, face)
			want, _ := cheapestWithin(s, n, marginal)
			if got := costNow(); got != want {
				t.Fatalf("cost %d, want %d", got, want)
			}
			face.Minimize(slopes, nil)
			if got := costNow(); got != want {
				t.Fatalf("the narrowed bounds allow a cost of %d, not only %d", got, want)
			}
			n.Try(func() bool { changeBounds(t, n); return n.Repair() })
		}
	})
}

func TestABudgetStopsWorkThatTryTakesBack(t *testing.T) {
	stopped := 0
	rapid.Check(t, func(t *rapid.T) {
		s := small(t)
		n, meter, cost := s.build(t.Context())
		n.Try(func() bool {
			if !meter.Within(rapid.Int64Range(0, 60).Draw(t, "budget"), func() { n.Reoptimize(flow.Costs{Linear: cost}, nil) }) {
				stopped++
			}
			return false
		})
		if !slices.Equal(s.with(n), s.arcs) || meter.Err() != nil {
			t.Fatalf("left %v, with the error %v", s.with(n), meter.Err())
		}
		n.Reoptimize(flow.Costs{Linear: cost}, nil)
		if got, want := total(s.with(n)), total(cancelCycles(len(s.hub), s.arcs)); got != want {
			t.Fatalf("cost %d afterwards, want %d", got, want)
		}
	})
	if stopped == 0 {
		t.Error("no budget ran out")
	}
}
