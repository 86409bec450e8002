package flow

import (
	"math"
	"slices"
)

// A router moves excess to deficits by Dinic's method: it labels vertices by
// their distance, pushes along all shortest paths, and repeats.
type router struct {
	*graph
	meter  *Meter
	excess []int64 // a deficit if negative

	level   []int32
	next    []int32  // the half that the search at a vertex has come to
	reached []Vertex // by the last labelling
	path    []int32

	recording bool
	journal   []move
}

type move struct{ half, amount int32 }

const (
	unseen = 0
	closed = -1 // never searched again
	stuck  = math.MaxInt32
)

// route returns the sources that still have excess. If there are any, reached
// holds all that they can reach. It needs the number of vertices in deficit.
func (r *router) route(sources []Vertex, deficits *int) []Vertex {
	for {
		sources = slices.DeleteFunc(sources, func(v Vertex) bool { return r.excess[v] <= 0 })
		if !r.label(sources, *deficits) {
			return sources
		}
		for _, source := range sources {
			r.drain(source, deficits)
		}
	}
}

// label searches breadth first, and reports whether it found a deficit.
func (r *router) label(sources []Vertex, deficits int) bool {
	for _, v := range r.reached {
		r.level[v] = min(r.level[v], unseen)
	}
	r.reached = append(r.reached[:0], sources...)
	for _, v := range sources {
		r.level[v], r.next[v] = 1, r.first[v]
	}
	found := 0
	for i := 0; i < len(r.reached) && found < deficits; i++ {
		v := r.reached[i]
		usable := r.out[r.first[v]:r.used[v]]
		if !r.meter.Spend(len(usable)) {
			return false
		}
		for _, h := range usable {
			if e := r.halves[h]; e.room > 0 && r.level[e.to] == unseen {
				r.level[e.to], r.next[e.to] = r.level[v]+1, r.first[e.to]
				r.reached = append(r.reached, e.to)
				if r.excess[e.to] < 0 {
					found++
				}
			}
		}
	}
	return found > 0
}

// drain pushes the excess of one source down the levels until no path is left.
func (r *router) drain(source Vertex, deficits *int) {
	path, v := r.path[:0], source
	for r.excess[source] > 0 && *deficits > 0 {
		if r.excess[v] < 0 {
			if r.augment(source, v, path); r.excess[v] == 0 {
				*deficits--
			}
			path, v = path[:0], source
			continue
		}
		i, end, deeper := r.next[v], r.used[v], r.level[v]+1
		for ; i < end; i++ {
			if e := r.halves[r.out[i]]; e.room > 0 && r.level[e.to] == deeper {
				break
			}
		}
		goOn := r.meter.Spend(int(i-r.next[v]) + 1)
		r.next[v] = i
		switch {
		case !goOn || i == end && v == source:
			r.path = path
			return
		case i < end:
			path, v = append(path, r.out[i]), r.halves[r.out[i]].to
		default:
			r.level[v] = stuck
			path, v = path[:len(path)-1], r.halves[path[len(path)-1]^1].to
		}
	}
	r.path = path
}

func (r *router) augment(source, sink Vertex, path []int32) {
	amount := int32(min(r.excess[source], -r.excess[sink], math.MaxInt32))
	for _, h := range path {
		amount = min(amount, r.halves[h].room)
	}
	for _, h := range path {
		if r.halves[h^1].room == 0 {
			r.use(h ^ 1)
		}
		r.push(h, amount)
		if r.recording {
			r.journal = append(r.journal, move{h, amount})
		}
	}
	r.excess[source] -= int64(amount)
	r.excess[sink] += int64(amount)
}

// A Supply is an amount that waits at a vertex.
type Supply struct {
	At     Vertex
	Amount int32
}

// Send moves as much of the supplies to sink as can be moved, and leaves in each
// Amount what stayed behind. If any did, it returns every vertex that it can
// reach, which is one side of a minimum cut, and is valid until the next call.
func (n *Network) Send(supplies []Supply, sink Vertex) (cut []Vertex) {
	r := n.router()
	sources := make([]Vertex, len(supplies))
	for i, supply := range supplies {
		sources[i], r.excess[supply.At] = supply.At, int64(supply.Amount)
	}
	sources = slices.DeleteFunc(sources, func(v Vertex) bool { return r.level[v] == closed })
	r.excess[sink] = math.MinInt64 / 2
	deficits := 1
	r.route(sources, &deficits)
	r.excess[sink] = 0
	for i, supply := range supplies {
		supplies[i].Amount, r.excess[supply.At] = int32(r.excess[supply.At]), 0
	}
	return r.reached
}

// Close keeps later calls of Send out of a cut that Send returned. No flow can
// leave such a cut, so this saves work and keeps the cuts apart.
func (n *Network) Close(cut []Vertex) {
	for _, v := range cut {
		n.router().level[v] = closed
	}
}

// Try calls attempt, and takes back all that Send moved unless it reports true.
func (n *Network) Try(attempt func() (keep bool)) {
	r := n.router()
	r.recording, r.journal = true, r.journal[:0]
	if !attempt() {
		for _, m := range r.journal {
			r.push(m.half^1, m.amount)
		}
	}
	r.recording = false
}

func (n *Network) router() *router {
	if n.search == nil {
		n.ensureLinked()
		size := n.Vertices()
		n.search = &router{
			graph: &n.graph, meter: n.meter,
			excess: make([]int64, size), level: make([]int32, size), next: make([]int32, size),
		}
	}
	return n.search
}
