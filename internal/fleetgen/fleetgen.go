// Package fleetgen makes the large synthetic problems that speed is measured on.
package fleetgen

import (
	"fmt"
	"math/rand/v2"
)

// A Shape is a kind of problem.
type Shape struct {
	Demand   float64 // seats for each node
	Unique   bool    // no two nodes are alike; otherwise each rack has 3 of 40 models
	Spread   bool    // each role has a limit per rack, about twice its fair share
	Scatter  int64   // if set, costs and weights are multiplied by it and lose their ties
	Previous bool    // each node has a random previous role
}

// Shapes returns the shapes by name.
func Shapes() map[string]Shape {
	return map[string]Shape{
		"models":        {Demand: 0.9},
		"short":         {Demand: 1.2},
		"spread":        {Demand: 0.9, Spread: true},
		"unique":        {Demand: 0.9, Unique: true},
		"unique-short":  {Demand: 1.2, Unique: true},
		"unique-spread": {Demand: 0.9, Unique: true, Spread: true},
		"wide-costs":    {Demand: 0.9, Unique: true, Scatter: 1 << 20},
		"reshuffled":    {Demand: 0.9, Spread: true, Previous: true},
	}
}

const (
	traitCount = 24
	rackSize   = 40
)

type generator struct {
	Shape
	*rand.Rand
	traits []string
}

// Generate returns the same file for the same arguments.
func Generate(shape Shape, nodes, roles int, seed uint64) File {
	g := generator{Shape: shape, Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range traitCount {
		g.traits = append(g.traits, fmt.Sprint("CUSTOM_FEATURE_", i))
	}
	return File{Nodes: g.nodes(nodes, roles), Roles: g.roles(nodes, roles)}
}

func roleName(i int) string { return fmt.Sprintf("role-%03d", i) }

func (g generator) scatter(cost int64) int64 {
	if g.Scatter == 0 {
		return cost
	}
	return cost*g.Scatter + g.Int64N(g.Scatter)
}

func (g generator) hardware() node {
	memory, extra := int64(65536)<<g.IntN(5), g.Int64N(20)
	if g.Unique {
		memory, extra = memory-g.Int64N(4096), g.Int64N(900)
	}
	names := []string{}
	for _, name := range g.traits {
		if g.Float64() < 0.6 {
			names = append(names, name)
		}
	}
	return node{Traits: names, Properties: sizes{memory, 16 << g.IntN(4)}, Cost: g.scatter(memory/8192 + extra)}
}

func (g generator) nodes(count, roles int) []node {
	models := make([]node, 40)
	for i := range models {
		models[i] = g.hardware()
	}
	racks := make([]struct {
		name   string
		models []int
	}, count/rackSize+1)
	for r := range racks {
		racks[r].name, racks[r].models = fmt.Sprint("r", r), g.Perm(len(models))[:3]
	}
	nodes := make([]node, 0, count)
	for _, i := range g.Perm(count) {
		rack := racks[i/rackSize]
		n := models[rack.models[g.IntN(3)]]
		if g.Unique {
			n = g.hardware()
		}
		if g.Previous {
			n.Previous = roleName(g.IntN(roles))
		}
		n.Name, n.Labels.Rack = fmt.Sprintf("node-%07d", i), rack.name
		nodes = append(nodes, n)
	}
	return nodes
}

func (g generator) roles(nodes, count int) []role {
	shares, total := make([]float64, count), 0.0
	for i := range shares {
		shares[i] = 0.2 + 0.8*g.Float64()
		total += shares[i]
	}
	roles := make([]role, count)
	for i := range roles {
		r, picked := &roles[i], g.Perm(traitCount)
		r.Properties.MemoryMB.Min = []int64{0, 0, 100_000, 200_000}[g.IntN(4)]
		r.Name, r.Count = roleName(i), max(1, int(shares[i]/total*g.Demand*float64(nodes)))
		r.Priority, r.Traits = g.Int64N(3), []string{g.traits[picked[0]]}
		if g.Float64() < 0.3 {
			r.Traits = append(r.Traits, "!"+g.traits[picked[1]])
		}
		for _, liked := range picked[2:4] {
			r.Prefer = append(r.Prefer, preference{[]string{g.traits[liked]}, g.scatter(1 + g.Int64N(50))})
		}
		if g.Spread {
			r.Spread = []spread{{"rack", 2*r.Count/max(1, nodes/rackSize) + 1}}
		}
	}
	return roles
}
