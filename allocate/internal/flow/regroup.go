package flow

import (
	"slices"

	"github.com/muster/muster/allocate/internal/parallel"
)

// A regrouping is a copy of a network in which the vertices and arcs of each part lie together,
// and frozen arcs are left out. Callers add arcs hub by hub, but searches go part by part, and in
// the caller's order nearly each of their steps would wait for memory.
//
// It also contracts each link: a vertex that only passes flow from a hub on to one other vertex,
// as a rack with one class for a role does. Its two arcs become one.
type regrouping struct {
	*Network
	cost   []int64
	vertex []Vertex // for each of the original's, or -1 for a link
	arc    []Arc    // for each of the original's, or -1 if it is frozen or leads to a link
	flow   []int32  // what each of its own arcs had above its lower bound at the start
	feed   []Arc    // for each of the original's vertices, the arc into it if it is a link, or else -1
}

// regrouped returns nil if the network fits the cache, if each part is one vertex, or if one
// is so large that searches in it would gain nothing.
func (n *Network) regrouped(cost []int64) *regrouping {
	const fewestArcs, largestPart = 1 << 15, 1 << 11
	if n.Arcs() < fewestArcs || !n.HasFewHubs() {
		return nil
	}
	var part []Vertex
	r := &regrouping{}
	parallel.Do(func() { part, _ = n.parts() }, func() { r.feed = n.feeds() })
	sizes := make([]int32, len(part))
	for _, first := range part {
		sizes[first]++
	}
	if largest := slices.Max(sizes); largest == 1 || largest > largestPart {
		return nil
	}
	// Hubs, and the arcs between them, come first.
	group := part
	for v, hub := range n.hub {
		if group[v] = (part[v] + 1) * int32(oneIf(!hub)); r.feed[v] >= 0 {
			group[v] = -1
		}
	}
	r.arc = make([]Arc, n.Arcs())
	parallel.For(len(r.arc), arcsPerSpan, func(from, to int) {
		for a := Arc(from); a < Arc(to); a++ {
			tail, head := n.Ends(a)
			if r.arc[a] = max(group[tail], group[head]); n.frozen(a) || group[head] < 0 {
				r.arc[a] = -1
			}
		}
	})
	r.vertex = group
	vertexEnds, arcEnds := placeByGroup(r.vertex, len(part)+1), placeByGroup(r.arc, len(part)+1)
	r.copyOf(n, cost, vertexEnds[0], vertexEnds[len(part)], arcEnds[len(part)])
	return r
}

// copyOf makes the network, once each vertex and arc has its place.
func (r *regrouping) copyOf(n *Network, cost []int64, hubs, vertices Vertex, arcs Arc) {
	r.Network, r.cost, r.flow = &Network{meter: n.meter}, make([]int64, arcs), make([]int32, arcs)
	r.halves, r.hub = make([]half, 2*arcs), make([]bool, vertices)
	for v := range hubs {
		r.hub[v] = true
	}
	parallel.For(len(r.arc), arcsPerSpan, func(from, to int) {
		for a := Arc(from); a < Arc(to); a++ {
			own := r.arc[a]
			if own < 0 {
				continue
			}
			forth, back, price := n.halves[along(a)], n.halves[against(a)], cost[a]
			if feed := r.feed[back.to]; feed >= 0 {
				forth.room, back.room = min(forth.room, n.halves[along(feed)].room), min(back.room, n.halves[against(feed)].room)
				back.to, price = n.tail(along(feed)), price+cost[feed]
			}
			r.halves[along(own)], r.halves[against(own)] = half{r.vertex[forth.to], forth.room}, half{r.vertex[back.to], back.room}
			r.cost[own], r.flow[own] = price, back.room
		}
	})
	n.meter.Spend(int(n.Arcs()))
	r.Finish()
}

// feeds returns the arc into each link, and -1 for every other vertex.
func (n *Network) feeds() []Arc {
	type degree struct{ in, out int32 }
	feed, degrees := make([]Arc, n.Vertices()), make([]degree, n.Vertices())
	for a := range n.Arcs() {
		if tail, head := n.Ends(a); !n.frozen(a) {
			degrees[tail].out++
			degrees[head].in++
			feed[head] = a
		}
	}
	for v, hub := range n.hub {
		if hub || degrees[v] != (degree{1, 1}) || !n.hub[n.tail(along(feed[v]))] {
			feed[v] = -1
		}
	}
	return feed
}

// placeByGroup replaces the group of each item by its place in a stable counting sort, and returns
// where each group ends. It leaves out those of group -1.
func placeByGroup(items []int32, groups int) (ends []int32) {
	next := make([]int32, groups+2)
	for _, group := range items {
		next[group+2]++
	}
	next[1] = 0
	for group := range groups {
		next[group+2] += next[group+1]
	}
	for i, group := range items {
		if group >= 0 {
			items[i] = next[group+1]
			next[group+1]++
		}
	}
	return next[1 : groups+1]
}

// minimize is [Network.Minimize] for the original.
func (r *regrouping) minimize(original *Network, cost, hint []int64) []int64 {
	own := make([]int64, r.Vertices())
	for v, price := range hint {
		if original.hub[v] {
			own[r.vertex[v]] = price
		}
	}
	own = r.MinimizeFrom(r.cost, r.guessPotentials(r.cost, own))
	potential := make([]int64, original.Vertices())
	for v, copied := range r.vertex {
		if copied >= 0 {
			potential[v] = own[copied]
		}
	}
	// With every half in use, a push writes to nothing but its own arc, unless there is a journal.
	copy(original.used, original.first[1:])
	parallel.For(len(r.arc), max(arcsPerSpan, len(r.arc)*original.journal.depth), func(from, to int) {
		for a := Arc(from); a < Arc(to); a++ {
			copied := r.arc[a]
			if copied < 0 {
				continue
			}
			more, tail := r.halves[against(copied)].room-r.flow[copied], original.tail(along(a))
			original.addFlow(a, more)
			if feed := r.feed[tail]; feed >= 0 {
				original.addFlow(feed, more)
				potential[tail] = original.linkPotential(feed, a, cost, potential)
			}
		}
	})
	return potential
}

func (n *Network) addFlow(a Arc, more int32) {
	if more > 0 {
		n.push(along(a), more)
	} else if more < 0 {
		n.push(against(a), -more)
	}
}

// linkPotential makes one of a link's arcs tight, so that what is left of their reduced cost falls on one
// that is at the bound which this calls for. It prefers to leave it on the arc from the hub.
func (n *Network) linkPotential(feed, onward Arc, cost, potential []int64) int64 {
	fromHub, toHead := potential[n.tail(along(feed))]+cost[feed], potential[n.head(along(onward))]-cost[onward]
	if fromHub < toHead && n.halves[along(feed)].room > 0 || fromHub > toHead && n.halves[against(feed)].room > 0 {
		return fromHub
	}
	return toHead
}
