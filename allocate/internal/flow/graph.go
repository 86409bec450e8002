package flow

import "slices"

// A half is one direction of an arc. Halves are numbered in pairs, so that the lowest
// bit is the direction and the others are the arc.
type half struct {
	to   Vertex
	room int32
}

func along(a Arc) int32      { return 2 * a }
func against(a Arc) int32    { return 2*a + 1 }
func opposite(h int32) int32 { return h ^ 1 }
func arcOf(h int32) Arc      { return h >> 1 }

// sign is 1 along an arc and -1 against it. Arithmetic spares a branch that the
// processor could not predict.
func sign(h int32) int64 { return int64(1 - 2*(h&1)) }

// A graph is a residual network, as adjacency lists in one array.
type graph struct {
	halves []half
	out    []int32 // the halves that leave each vertex v, from first[v] to first[v+1]
	first  []int32
	// The halves of v from used[v] on have never had room. Most arcs never carry
	// flow, so searches are spared most halves that go against one.
	used []int32
}

func (g *graph) head(h int32) Vertex { return g.halves[h].to }
func (g *graph) tail(h int32) Vertex { return g.halves[opposite(h)].to }

func (g *graph) leaving(v Vertex) []int32 { return g.out[g.first[v]:g.first[v+1]] }

// usable returns the halves that leave v and may have room.
func (g *graph) usable(v Vertex) []int32 { return g.out[g.first[v]:g.used[v]] }

func (g *graph) setRoom(h, room int32) {
	if room > 0 && g.halves[h].room == 0 && g.first != nil {
		g.use(h)
	}
	g.halves[h].room = room
}

// use brings a half that is about to gain room among the used ones of its vertex.
func (g *graph) use(h int32) {
	const fasterNotToLook = 1024
	v := g.tail(h)
	unused := g.out[g.used[v]:g.first[v+1]]
	if len(unused) > fasterNotToLook {
		g.used[v] = g.first[v+1]
		return
	}
	if at := slices.Index(unused, h); at >= 0 {
		unused[0], unused[at] = h, unused[0]
		g.used[v]++
	}
}

// link lists the halves that leave each vertex, by a counting sort.
//
// Placing the halves in their own order would write all over the lists, which do not
// fit the cache. But arcs come in runs whose heads do not fall, such as the offers of
// one role. So all runs are advanced together, through one block of heads at a time.
func (g *graph) link(vertices int) {
	const shortestRun = 16 // if they are shorter on average, all arcs are taken for one run
	type run struct{ next, end int32 }
	var runs []run
	g.first = make([]int32, vertices+1)
	mostRuns := len(g.halves) / (2 * shortestRun)
	for h, head := 0, Vertex(vertices); h < len(g.halves); h += 2 {
		if g.halves[h].to < head && len(runs) <= mostRuns {
			runs = append(runs, run{next: int32(h)})
		}
		head = g.halves[h].to
		runs[len(runs)-1].end = int32(h + 2)
		g.first[head+1]++
		g.first[g.halves[h+1].to+1]++
	}
	for v := range vertices {
		g.first[v+1] += g.first[v]
	}

	out := make([]int32, len(g.halves))
	used, unused := slices.Clone(g.first[:vertices]), slices.Clone(g.first[1:])
	place := func(h int32, v Vertex, room int32) {
		if room > 0 {
			out[used[v]] = h
			used[v]++
		} else {
			unused[v]--
			out[unused[v]] = h
		}
	}
	// A block must be wide enough that a visit to a run places several arcs.
	block := max(2048, int(int64(vertices)*int64(len(runs))/int64(len(g.halves)+1))*8)
	if len(runs) > mostRuns {
		runs, block = []run{{0, int32(len(g.halves))}}, max(1, vertices)
	}
	for below := block; below < vertices+block; below += block {
		for r, run := range runs {
			h := run.next
			for ; h < run.end && int(g.halves[h].to) < below; h += 2 {
				forth, back := g.halves[h], g.halves[h+1]
				place(h, back.to, forth.room)
				place(h+1, forth.to, back.room)
			}
			runs[r].next = h
		}
	}
	g.out, g.used = out, used
}
