// Package proptest shows how to test an allocator of your own against muster.
//
// The function greedy stands in for that allocator. The package's test catches it leaving
// a seat empty, and shrinks the failure to two nodes:
//
//	go test -v ./examples/proptest
package proptest

import (
	"slices"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/profile"
)

// greedy gives each role in turn the first free nodes that fit it.
func greedy(p allocate.Problem) []allocate.Assignment {
	var plan []allocate.Assignment
	free := slices.Clone(p.Nodes)
	for _, role := range p.Roles {
		var taken []string
		free = slices.DeleteFunc(free, func(node allocate.Node) bool {
			takes := len(taken) < role.Count && profile.Mismatches(role.Require, node.Machine()) == nil
			if takes {
				taken = append(taken, node.Name)
			}
			return takes
		})
		plan = append(plan, allocate.Assignment{Role: role.Name, Nodes: taken})
	}
	return plan
}
