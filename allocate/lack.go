package allocate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/internal/amount"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A Lack is a resource of which the roles of a shortage need more than they can get.
type Lack struct {
	Resource string
	// Need is what their seats that are not held use in all. Free is what the nodes that they can
	// take have left after their holders. It is unknown if nodes can be bought without limit.
	Need, Free profile.Value
	// If the resource is there but not in one place, Seat is what one seat uses, and Largest is the
	// most that any of those nodes has free. Otherwise they are unknown.
	Seat, Largest profile.Value
}

// String returns a phrase such as "a seat needs 64GiB of memory on one node; 410GiB is free, but no node has more than 48GiB".
func (l Lack) String() string {
	resource := prose.Name(l.Resource)
	switch {
	case !l.Seat.Known():
		return fmt.Sprintf("that takes %s of %s, and %s is free", l.Need, resource, l.Free)
	case !l.Free.Known():
		return fmt.Sprintf("a seat needs %s of %s on one node, and no node has more than %s", l.Seat, resource, l.Largest)
	}
	if order, _ := l.Largest.Compare(l.Seat); order >= 0 {
		return fmt.Sprintf("a seat needs %s of %s on one node; %s is free, but too much of that is in smaller pieces", l.Seat, resource, l.Free)
	}
	return fmt.Sprintf("a seat needs %s of %s on one node; %s is free, but no node has more than %s", l.Seat, resource, l.Free, l.Largest)
}

// describeSeats is for a shortage in a problem of packing.
func (s Shortage) describeSeats() string {
	text := fmt.Sprintf("%s %s %s but can have ", prose.Names(s.Roles), prose.Agree(len(s.Roles), "needs", "together need"), prose.Count(s.Need, "seat"))
	if s.Have == 0 {
		text += "none"
	} else {
		text += fmt.Sprint("at most ", s.Have)
	}
	var parts []string
	if s.Lack != nil {
		parts = append(parts, s.Lack.String())
	}
	if s.Tally != nil {
		parts = append(parts, s.Tally.String())
	}
	for _, o := range s.Obstacles {
		switch of, by := prose.Name(o.Of), prose.Name(o.By); {
		case o.Rule == TogetherRule:
			parts = append(parts, fmt.Sprintf("%s must be in one %s", of, by))
		case o.Rule == BlocksRule:
			parts = append(parts, fmt.Sprintf("%s comes in blocks of %d, each in one %s", of, o.Limit, by))
		case o.Rule != RoomRule || len(s.Obstacles) == 1 && s.Lack == nil && s.Have > 0:
			parts = append(parts, o.String())
		}
	}
	if len(parts) == 0 {
		return text
	}
	return text + ": " + strings.Join(cutShort(parts), "; ")
}

// lack counts a resource on the nodes that one of some roles can take, with some seats taken for holders.
func (c *compiled) lack(resource string, roles []int32, staying engine.Plan) *Lack {
	var need, free, largest, seat int64
	var example profile.Value
	offers, used := map[*engine.Offers]bool{}, map[int32]int64{}
	for r, allocations := range staying {
		for _, a := range allocations {
			used[a.Class] += int64(a.Seats) * amount.Floor(c.roles[r].Uses.Get(resource))
		}
	}
	for _, r := range roles {
		seats := int64(c.roles[r].seats())
		if staying != nil {
			seats -= int64(staying.Seats(r))
		}
		example, offers[c.Sharing.Tolerated[r]] = c.roles[r].Uses.Get(resource), true
		need, seat = addAmounts(need, seats, amount.Floor(example)), max(seat, amount.Floor(example))
	}
	for class, i := range slices.Concat(c.packed.hosts, c.packed.entries) {
		host, copies := c.host(int32(class)), int64(1)
		if class >= len(c.packed.hosts) {
			copies = int64(host.Most)
		}
		for own := range offers {
			if own.Has(host.Kind) {
				left := max(0, amount.Floor(c.Nodes[i].Room(resource))-c.heldAmount(i, resource)-used[int32(class)])
				free, largest = addAmounts(free, copies, left), max(largest, left*min(copies, 1))
				free = max(free, amount.Most*int64(oneIf(copies == largestCount && left > 0)))
				break
			}
		}
	}
	lack := &Lack{Resource: resource, Need: amount.Like(example, need)}
	if free < amount.Most {
		lack.Free = amount.Like(example, free)
	}
	if need <= free || len(roles) == 1 && seat > largest && largest > 0 {
		lack.Seat, lack.Largest = amount.Like(example, seat), amount.Like(example, largest)
	}
	return lack
}

// addAmounts adds so many of an amount to a sum, which stops at the largest amount.
func addAmounts(sum, count, each int64) int64 {
	return min(sum+amount.Times(each, int(count)), amount.Most)
}
