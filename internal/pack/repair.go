package pack

import "math"

// A repairer is a local search in the manner of Morris's breakout method. It lets
// rows overflow, takes moves and swaps that lessen the weighted overflow, and at
// a dead end makes the rows that still overflow weigh more.
type repairer struct {
	*Packer
	weight []float64
	over   []int
}

// A move takes an item from one slot to another of its class.
type move struct{ from, to int }

// repair places one more item of a class, or leaves all as it was.
func (p *Packer) repair(c int) bool {
	saved := p.save()
	r := repairer{Packer: p, weight: make([]float64, len(p.capacity))}
	for row := range r.weight {
		r.weight[row] = r.unitWeight(row)
	}
	best, least := -1, math.Inf(1)
	for s := p.classes[c].first; s < p.classes[c].end; s++ {
		if change := r.shift(s, 1); change < least {
			best, least = s, change
		}
		p.place(s, -1)
	}
	p.place(best, 1)
	for r.findOverflow(); len(r.over) > 0; r.findOverflow() {
		if p.spent() {
			p.restore(saved)
			return false
		}
		if !r.relieve(r.over[p.pick(len(r.over))]) {
			for _, row := range r.over {
				r.weight[row] += r.unitWeight(row)
			}
		}
	}
	return true
}

func (r *repairer) unitWeight(row int) float64 { return 1 / float64(max(r.capacity[row], 1)) }

func (r *repairer) findOverflow() {
	r.over = r.over[:0]
	for row, load := range r.load {
		if load > r.capacity[row] {
			r.over = append(r.over, row)
		}
	}
	r.steps += 1 + int64(len(r.load))/16
}

// shift places or removes an item, and returns the change in weighted overflow.
func (r *repairer) shift(s, n int) float64 {
	r.slots[s].count += n
	change := 0.0
	for _, u := range r.slots[s].Uses {
		capacity, before := r.capacity[u.Row], r.load[u.Row]
		after := before + int64(n)*u.Amount
		r.load[u.Row] = after
		// The conversion keeps platforms from fusing the operations differently.
		change += float64(r.weight[u.Row] * float64(max(after, capacity)-max(before, capacity)))
		if n > 0 && after > 3*capacity {
			change = math.Inf(1) // keeps loads far from overflowing
		}
	}
	return change
}

func (r *repairer) try(m move) float64 {
	r.steps++
	return r.shift(m.from, -1) + r.shift(m.to, 1)
}

func (r *repairer) undo(m move) {
	r.place(m.to, -1)
	r.place(m.from, 1)
}

// tiny is a change that only rounding explains.
const tiny = 1e-15

// relieve makes the first move or swap that helps a row, and reports whether
// there was one. Failing that, it makes one that does no harm.
func (r *repairer) relieve(row int) bool {
	var level [2]move
	levels := 0
	helps := func(change float64, first, second move) bool {
		if math.Abs(change) <= tiny {
			if levels++; r.pick(levels) == 0 {
				level = [2]move{first, second}
			}
		}
		return change < -tiny
	}
	leaving := r.movesOff(row)
	for _, m := range leaving {
		if helps(r.try(m), m, move{}) {
			return true
		}
		r.undo(m)
	}
	returning := map[[2]int][]move{}
	for _, m := range leaving {
		bins := [2]int{r.slots[m.to].Bin, r.slots[m.from].Bin}
		if _, listed := returning[bins]; !listed {
			returning[bins] = r.movesBetween(bins[0], bins[1])
		}
		change := r.try(m)
		for _, back := range returning[bins] {
			if r.slots[back.from].count == 0 || r.slots[back.from].class == r.slots[m.from].class {
				continue
			}
			if helps(change+r.try(back), m, back) {
				return true
			}
			r.undo(back)
		}
		if r.undo(m); r.spent() {
			break
		}
	}
	for _, m := range level {
		if m != (move{}) {
			r.try(m)
		}
	}
	return false
}

// movesOff lists the moves of the items on a row, shuffled.
func (r *repairer) movesOff(row int) []move {
	var moves []move
	for _, from := range r.onRow[row] {
		if r.slots[from].count == 0 {
			continue
		}
		class := r.classes[r.slots[from].class]
		for to := class.first; to < class.end; to++ {
			if to != from {
				moves = append(moves, move{from, to})
				last := len(moves) - 1
				other := r.pick(len(moves))
				moves[last], moves[other] = moves[other], moves[last]
			}
		}
	}
	r.steps += int64(len(r.onRow[row])+len(moves)) / 8
	return moves
}

func (r *repairer) movesBetween(fromBin, toBin int) []move {
	var moves []move
	for _, from := range r.inBin[fromBin] {
		if r.slots[from].count == 0 {
			continue
		}
		class := r.classes[r.slots[from].class]
		for to := class.first; to < class.end; to++ {
			if to != from && r.slots[to].Bin == toBin {
				moves = append(moves, move{from, to})
			}
		}
	}
	r.steps += int64(len(r.inBin[fromBin])) / 8
	return moves
}
