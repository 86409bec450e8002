package cli_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

// These make the inputs of internal/tools/cliffs, at any size.

// An object is part of an input file.
type object = map[string]any

type inputMaker func(random *rand.Rand, n int) any

func merged(o, more object) object {
	o = maps.Clone(o)
	maps.Copy(o, more)
	return o
}

func objects(n int, one func(i int) object) []object {
	list := make([]object, n)
	for i := range list {
		list[i] = one(i)
	}
	return list
}

func same(o object) func(int) object { return func(int) object { return o } }

func traitName(i int) string { return fmt.Sprint("CUSTOM_T", i) }

func roleName(i int) string { return fmt.Sprintf("j%05d", i) }

func nodesOfModels(random *rand.Rand, n int, more func(i int) object) []object {
	models := objects(40, func(int) object {
		var traits []string
		for _, i := range random.Perm(8)[:4] {
			traits = append(traits, traitName(i))
		}
		return object{"traits": traits, "properties": object{"cpus": 8 << random.IntN(4)}}
	})
	return objects(n, func(i int) object {
		node := merged(models[random.IntN(len(models))], object{"name": fmt.Sprintf("n%06d", i), "labels": object{"rack": fmt.Sprint("r", i/40)}})
		return merged(node, more(i))
	})
}

func rolesOfKinds(random *rand.Rand, n, count int, more func(i int) object) []object {
	return objects(n, func(i int) object {
		cpus := object{"cpus": object{"min": 8 << random.IntN(3)}}
		return merged(object{"name": roleName(i), "count": count, "traits": []string{traitName(random.IntN(8))}, "properties": cpus}, more(i))
	})
}

func perRack(most int) object { return object{"spread": []object{{"by": "rack", "max": most}}} }

func inOneRack() object { return object{"together": []object{{"by": "rack"}}} }

// requests has one role for each machine that is asked for, and so many nodes for every ten of them.
func requests(nodesPerTen int) inputMaker {
	return func(random *rand.Rand, n int) any {
		return object{"nodes": nodesOfModels(random, n*nodesPerTen/10, same(nil)), "roles": rolesOfKinds(random, n, 1, same(nil))}
	}
}

func rankedRequests(random *rand.Rand, n int) any {
	return object{
		"nodes": nodesOfModels(random, n*3/2, func(int) object { return object{"cost": random.IntN(20)} }),
		"roles": rolesOfKinds(random, n, 1, func(i int) object { return object{"priority": -i, "atomic": true} }),
	}
}

// runningRequests gives nine in ten requests a node already, which names its role under a key.
func runningRequests(key string) inputMaker {
	return func(random *rand.Rand, n int) any {
		nodes := nodesOfModels(random, n*3/2, same(nil))
		return object{"nodes": nodes, "roles": objects(n, func(i int) object {
			if i%10 > 0 {
				nodes[i][key] = roleName(i)
			}
			return object{"name": roleName(i), "count": 1, "traits": nodes[i]["traits"].([]string)[:1]}
		})}
	}
}

// pinned has requests for so many in ten of the hosts, by name. A tenth of the hosts are down.
func pinned(requestsPerTen int) inputMaker {
	host := func(i int) object { return object{"host": fmt.Sprint("h", i)} }
	return func(random *rand.Rand, n int) any {
		return object{
			"nodes": nodesOfModels(random, n, func(i int) object { return object{"labels": host(i), "unavailable": i%10 == 0} }),
			"roles": objects(n*requestsPerTen/10, func(i int) object { return object{"name": roleName(i), "count": 1, "labels": host(i)} }),
		}
	}
}

// deep has narrower domains than the tool's, so that a small fleet fills the widest. Until it does,
// the work for each node grows with that domain.
func deep(random *rand.Rand, n int) any {
	nodes := nodesOfModels(random, n, func(i int) object {
		labels, domain := object{}, i
		for k := range 6 {
			domain /= 3
			labels[fmt.Sprint("l", k)] = fmt.Sprint("v", domain)
		}
		return object{"cost": random.IntN(1000), "labels": labels}
	})
	spread := objects(6, func(k int) object { return object{"by": fmt.Sprint("l", k), "max": 1 << k} })
	return object{"nodes": nodes, "roles": rolesOfKinds(random, 10, n/100, same(object{"spread": spread}))}
}

// racks has ten roles, which each ask for some part of the fleet.
func racks(nodesPerSeat int) inputMaker {
	return func(random *rand.Rand, n int) any {
		return object{"nodes": nodesOfModels(random, n, same(nil)), "roles": rolesOfKinds(random, 10, n/nodesPerSeat, same(perRack(2)))}
	}
}

func limitedMoves(random *rand.Rand, n int) any {
	nodes := nodesOfModels(random, n, func(i int) object { return object{"previous": roleName(i % 40)} })
	return object{"max_moves": 5, "nodes": nodes, "roles": rolesOfKinds(random, 10, n/100, same(perRack(2)))}
}

func sharedProfile(random *rand.Rand, n int) any {
	nodes := nodesOfModels(random, n, func(i int) object {
		if i%10 == 0 {
			return object{"labels": object{"rack": fmt.Sprint("r", i/40), "compute_profile": "1"}}
		}
		return object{"labels": object{"rack": fmt.Sprint("r", i/40), "profile": "compute"}}
	})
	return object{"nodes": nodes, "roles": []object{
		merged(perRack(40), object{"name": "a", "count": n / 2, "profile": "compute"}),
		{"name": "b", "count": n * 4 / 10, "profile": "compute"},
	}}
}

// services are many roles of three nodes, each with the same placement rules.
func services(rules object) inputMaker {
	return func(random *rand.Rand, n int) any {
		return object{"nodes": nodesOfModels(random, 8*n, same(nil)), "roles": rolesOfKinds(random, n, 3, same(rules))}
	}
}

// runningServices had three nodes each in the last plan, in three racks, and a few of those are down.
func runningServices(random *rand.Rand, n int) any {
	nodes := nodesOfModels(random, 5*n, func(i int) object { return object{"unavailable": i < 3} })
	for i := range 3 * n {
		nodes[i]["previous"] = roleName(i % n)
	}
	return object{"nodes": nodes, "roles": objects(n, func(i int) object { return merged(perRack(1), object{"name": roleName(i), "count": 3}) })}
}

// grouped has requests in groups of three.
func grouped(rules object) inputMaker {
	return func(random *rand.Rand, n int) any {
		groups := objects(n, func(i int) object {
			return merged(rules, object{"name": fmt.Sprint("g", i), "roles": []string{roleName(3 * i), roleName(3*i + 1), roleName(3*i + 2)}})
		})
		return object{"nodes": nodesOfModels(random, 6*n, same(nil)), "roles": rolesOfKinds(random, 3*n, 1, same(nil)), "groups": groups}
	}
}

func gangsAndWorkers(random *rand.Rand, n int) any {
	roles := slices.Concat(rolesOfKinds(random, 10, 4, same(inOneRack())), []object{{"name": "workers", "count": n / 2}})
	nodes := nodesOfModels(random, n, same(nil))
	for i := 0; i < n; i += 4 {
		nodes[i]["role"] = "workers"
	}
	return object{"nodes": nodes, "roles": roles}
}

func levels(random *rand.Rand, n int) any {
	const size = 300
	var keys []string
	spread := objects(n, func(k int) object {
		keys = append(keys, fmt.Sprint("l", k))
		return object{"by": keys[k], "max": 5}
	})
	nodes := nodesOfModels(random, size, func(i int) object {
		labels := object{}
		for k, key := range keys {
			labels[key] = fmt.Sprint("v", i*(k+1)/size)
		}
		return object{"labels": labels}
	})
	return object{"topology": keys, "nodes": nodes, "roles": rolesOfKinds(random, 10, 5, same(object{"spread": spread}))}
}

func hugeCount(random *rand.Rand, n int) any {
	return object{"nodes": nodesOfModels(random, 80, same(nil)), "roles": rolesOfKinds(random, 2, n, same(perRack(2)))}
}

func documentPerKey(_ *rand.Rand, n int) any {
	return objects(n, func(i int) object {
		key := fmt.Sprint("k", i)
		return object{"id": fmt.Sprint("d", i), "type": "t", "when": object{"labels": object{key: "v"}}, "object": object{key: 1}}
	})
}

func documentPerHost(_ *rand.Rand, n int) any {
	return objects(n, func(i int) object {
		return object{"id": fmt.Sprint("d", i), "type": "t", "when": object{"labels": object{"host": fmt.Sprint("h", i)}}, "object": object{"ip": i}}
	})
}
