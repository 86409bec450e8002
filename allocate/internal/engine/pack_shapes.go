package engine

import (
	"cmp"
	"encoding/binary"
)

// shapes group the roles that a node cannot tell apart.
type shapes struct {
	// reach is the same for roles that can take the same nodes, and shape for those that also use the same.
	reach, shape []int32
	// reaches and examples have a role for each.
	reaches, examples []int32
	// scale is a typical room in each resource, and bulk what each role uses of them all in those terms.
	scale, bulk []float64
}

func (k *packer) findShapes() {
	r := k.rooms
	k.scale = make([]float64, r.resources)
	for i := range k.scale {
		var sum, hosts float64
		for _, list := range [][]Host{r.Hosts, r.Catalog} {
			for h := range list {
				sum, hosts = sum+float64(list[h].Room[i]), hosts+float64(oneIf(list[h].Room[i] > 0))
			}
		}
		k.scale[i] = max(1, sum) / max(1, hosts)
	}
	byOffers, byKinds, byShape := map[*Offers]int32{}, map[string]int32{}, map[string]int32{}
	number := func(numbers map[string]int32, name []byte, examples *[]int32, role int) int32 {
		if _, known := numbers[string(name)]; !known {
			numbers[string(name)], *examples = int32(len(*examples)), append(*examples, int32(role))
		}
		return numbers[string(name)]
	}
	for role, offers := range r.Tolerated {
		if _, known := byOffers[offers]; !known {
			byOffers[offers] = number(byKinds, appendNumbers(nil, offers.Classes()), &k.reaches, role)
		}
		k.reach = append(k.reach, byOffers[offers])
		k.shape = append(k.shape, number(byShape, appendNumbers(appendNumbers(nil, r.Uses[role]), k.reach[role:]), &k.examples, role))
		k.bulk = append(k.bulk, k.volume(r.Uses[role]))
	}
}

func appendNumbers[T int32 | int64](name []byte, numbers []T) []byte {
	for _, n := range numbers {
		name = binary.AppendVarint(name, int64(n))
	}
	return name
}

func (s *shapes) volume(amounts []int64) (sum float64) {
	for i, amount := range amounts {
		sum += float64(amount) / s.scale[i]
	}
	return sum
}

func (s *shapes) largestFirst(a, b int32) int {
	return cmp.Or(cmp.Compare(s.bulk[b], s.bulk[a]), cmp.Compare(s.shape[a], s.shape[b]))
}
