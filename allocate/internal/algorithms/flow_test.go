package algorithms

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/allocate/internal/flow"
)

type arc struct {
	tail, head     flow.Vertex
	capacity, flow int32
	cost           int64
}

// A sketch is a network in plain form. Vertex 0 is the sink.
type sketch struct {
	hub  []bool
	arcs []arc
}

func (s sketch) build(ctx context.Context) (n *flow.Network, meter *flow.Meter, cost []int64) {
	meter = flow.NewMeter(ctx)
	n = flow.New(meter, len(s.arcs))
	n.AddSink()
	for _, hub := range s.hub[1:] {
		n.AddVertex(hub)
	}
	for _, a := range s.arcs {
		n.AddArc(a.tail, a.head, a.capacity, a.flow)
		cost = append(cost, a.cost)
	}
	n.Finish()
	return n, meter, cost
}

// with returns the arcs with the flows that a network has now.
func (s sketch) with(n *flow.Network) []arc {
	arcs := slices.Clone(s.arcs)
	for a := range arcs {
		arcs[a].flow = n.Flow(flow.Arc(a))
	}
	return arcs
}

// draw takes numbers from pick, which returns one below its argument. Each part
// hangs from the hubs, and may be joined within itself.
func draw(pick func(int) int, hubs, parts, partSize, costs int) sketch {
	s := sketch{hub: slices.Repeat([]bool{true}, hubs)}
	join := func(tail, head int) {
		capacity := pick(5)
		s.arcs = append(s.arcs, arc{
			flow.Vertex(tail), flow.Vertex(head), int32(capacity), int32(pick(capacity + 1)), int64(pick(2*costs+1) - costs),
		})
	}
	for hub := 1; hub < hubs; hub++ {
		join(pick(hub), hub)
	}
	for range parts {
		first := len(s.hub)
		for v := range 1 + pick(partSize) {
			s.hub = append(s.hub, false)
			for range pick(5) {
				if v > 0 && pick(2) == 0 {
					join(first+pick(v), first+v)
				} else {
					join(pick(hubs), first+v)
				}
			}
		}
	}
	return s
}

func small(t *rapid.T) sketch {
	pick := func(below int) int { return rapid.IntRange(0, below-1).Draw(t, "n") }
	return draw(pick, 1+pick(4), pick(6), 3, 1+pick(9))
}

func balances(vertices int, arcs []arc) []int64 {
	balance := make([]int64, vertices)
	for _, a := range arcs {
		balance[a.tail] -= int64(a.flow)
		balance[a.head] += int64(a.flow)
	}
	return balance
}

func total(arcs []arc) (cost int64) {
	for _, a := range arcs {
		cost += a.cost * int64(a.flow)
	}
	return cost
}

// cancelCycles is Minimize's twin: it sends one unit round any cycle that pays.
func cancelCycles(vertices int, arcs []arc) []arc {
	arcs = slices.Clone(arcs)
	for {
		distance, by, last := make([]int64, vertices), make([]int, vertices), flow.Vertex(-1)
		for range vertices + 1 {
			last = -1
			for i, a := range arcs {
				if a.flow < a.capacity && distance[a.tail]+a.cost < distance[a.head] {
					distance[a.head], by[a.head], last = distance[a.tail]+a.cost, i, a.head
				}
				if a.flow > 0 && distance[a.head]-a.cost < distance[a.tail] {
					distance[a.tail], by[a.tail], last = distance[a.head]-a.cost, i, a.tail
				}
			}
		}
		if last < 0 {
			return arcs
		}
		before := func(v flow.Vertex) flow.Vertex { return arcs[by[v]].tail + arcs[by[v]].head - v }
		for range vertices {
			last = before(last)
		}
		for v, started := last, false; !started || v != last; v, started = before(v), true {
			if a := &arcs[by[v]]; a.head == v {
				a.flow++
			} else {
				a.flow--
			}
		}
	}
}

// checkMinimize checks the potentials, which prove the flow cheapest at any size.
func checkMinimize(t rapid.TB, s sketch, hint []int64) []arc {
	n, meter, cost := s.build(context.Background())
	potential := n.Minimize(cost, hint)
	after := s.with(n)
	if diff := cmp.Diff(balances(len(s.hub), s.arcs), balances(len(s.hub), after)); diff != "" || meter.Err() != nil {
		t.Fatalf("error %v, balances:\n%s", meter.Err(), diff)
	}
	for i, a := range after {
		reduced := n.ReducedCost(flow.Arc(i), a.cost, potential)
		if a.flow > a.capacity || reduced > 0 && a.flow > 0 || reduced < 0 && a.flow < a.capacity {
			t.Fatalf("arc %+v has the reduced cost %d", a, reduced)
		}
	}
	return after
}

func TestMinimizeAgreesWithCancellingCycles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := small(t)
		hint := rapid.SliceOfN(rapid.Int64Range(-20, 20), 0, len(s.hub)).Draw(t, "hint")
		if got, want := total(checkMinimize(t, s, hint)), total(cancelCycles(len(s.hub), s.arcs)); got != want {
			t.Fatalf("cost %d, want %d", got, want)
		}
	})
}

func TestMinimizeProvesLargeNetworks(t *testing.T) {
	for name, size := range map[string]struct{ hubs, parts, partSize, costs int }{
		"a sample of a sample":        {4, 5000, 1, 1000},
		"many ties":                   {12, 1500, 3, 1},
		"large parts":                 {8, 100, 60, 50},
		"parts that are regrouped":    {6, 7500, 4, 20},
		"too many hubs to keep lanes": {300, 600, 2, 30},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(8) {
				checkMinimize(t, draw(rand.New(rand.NewPCG(seed, 0)).IntN, size.hubs, size.parts, size.partSize, size.costs), nil)
			}
		})
	}
}

func TestALaterObjectiveChoosesAmongTheCheapest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const outweighs = 10_000
		s := small(t)
		second := rapid.SliceOfN(rapid.Int64Range(-9, 9), len(s.arcs), len(s.arcs)).Draw(t, "second")
		n, _, first := s.build(t.Context())
		n.KeepCheapest(first, n.Minimize(first, nil))
		n.Minimize(second, nil)
		for a := range s.arcs {
			s.arcs[a].cost = first[a]*outweighs + second[a]
		}
		if got, want := total(s.with(n)), total(cancelCycles(len(s.hub), s.arcs)); got != want {
			t.Fatalf("cost %d, want %d", got, want)
		}
	})
}

func TestWorkStopsWithTheContext(t *testing.T) {
	s := draw(rand.New(rand.NewPCG(1, 0)).IntN, 60, 900, 10, 1000)
	steps := func(cancelled bool) (int64, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		n, meter, cost := s.build(ctx)
		if cancelled {
			cancel()
		}
		n.Minimize(cost, nil)
		return meter.Steps(), meter.Err()
	}
	whole, _ := steps(false)
	if stopped, err := steps(true); !errors.Is(err, context.Canceled) || stopped > whole/4 {
		t.Errorf("took %d of %d steps, with the error %v", stopped, whole, err)
	}
}

func TestCheckRange(t *testing.T) {
	if err := flow.CheckRange(1<<34, 2_000_000); err != nil {
		t.Errorf("a million nodes: %v", err)
	}
	for _, cost := range []int64{1 << 40, 1 << 62} {
		if err := flow.CheckRange(cost, 2_000_000); !errors.Is(err, flow.ErrOverflow) {
			t.Errorf("cost %d: %v", cost, err)
		}
	}
}
