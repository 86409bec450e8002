package fleetgen

import (
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

// A File is a problem in plain structs, whose JSON is the native format.
type File struct {
	Nodes []node `json:"nodes"`
	Roles []role `json:"roles"`
}

type node struct {
	Name   string `json:"name"`
	Labels struct {
		Rack string `json:"rack"`
	} `json:"labels"`
	Traits     []string `json:"traits"`
	Properties sizes    `json:"properties"`
	Cost       int64    `json:"cost"`
	Previous   string   `json:"previous,omitempty"`
}

type sizes struct {
	MemoryMB int64 `json:"memory_mb"`
	CPUs     int64 `json:"cpus"`
}

type role struct {
	Name       string   `json:"name"`
	Count      int      `json:"count"`
	Priority   int64    `json:"priority"`
	Traits     []string `json:"traits"`
	Properties struct {
		MemoryMB struct {
			Min int64 `json:"min"`
		} `json:"memory_mb"`
	} `json:"properties"`
	Prefer []preference `json:"prefer"`
	Spread []spread     `json:"spread,omitempty"`
}

type preference struct {
	Traits []string `json:"traits"`
	Weight int64    `json:"weight"`
}

type spread struct {
	By  string `json:"by"`
	Max int    `json:"max"`
}

// Problem returns what reading the file of [Generate] would give. It uses no reader,
// so that the tests of package allocate need no YAML module.
func Problem(shape Shape, nodes, roles int, seed uint64) allocate.Problem {
	file := Generate(shape, nodes, roles, seed)
	p := allocate.Problem{Nodes: make([]allocate.Node, nodes)}
	// As in a reader, equal parts are shared.
	sets, properties, labels := map[string]traits.Set{}, map[sizes]profile.Properties{}, map[string]profile.Labels{}
	for i, n := range file.Nodes {
		p.Nodes[i] = allocate.Node{
			Name: n.Name, Cost: n.Cost, Previous: n.Previous,
			Traits:     shared(sets, strings.Join(n.Traits, ","), func(string) traits.Set { return traits.NewSet(n.Traits...) }),
			Properties: shared(properties, n.Properties, sizes.properties),
			Labels: shared(labels, n.Labels.Rack, func(rack string) profile.Labels {
				return profile.NewLabels(map[string]string{"rack": rack})
			}),
		}
	}
	for _, r := range file.Roles {
		p.Roles = append(p.Roles, r.model())
	}
	return p
}

func shared[K comparable, V any](made map[K]V, key K, build func(K) V) V {
	value, ok := made[key]
	if !ok {
		value = build(key)
		made[key] = value
	}
	return value
}

func (s sizes) properties() profile.Properties {
	return profile.NewProperties(map[string]profile.Value{
		profile.Memory: profile.Size(s.MemoryMB, profile.MiB), profile.CPUs: profile.Number(s.CPUs),
	})
}

func (r role) model() allocate.Role {
	memory := profile.Property(profile.Memory, profile.AtLeast(profile.Size(r.Properties.MemoryMB.Min, profile.MiB)))
	model := allocate.Role{Name: r.Name, Count: r.Count, Priority: r.Priority, Require: append(conditions(r.Traits), memory)}
	for _, p := range r.Prefer {
		model.Prefer = append(model.Prefer, allocate.Preference{When: conditions(p.Traits), Weight: p.Weight})
	}
	for _, s := range r.Spread {
		model.Spread = append(model.Spread, allocate.Spread{By: s.By, Max: s.Max})
	}
	return model
}

func conditions(terms []string) (list []profile.Condition) {
	for _, term := range terms {
		if name, lacks := strings.CutPrefix(term, "!"); lacks {
			list = append(list, profile.Trait(traits.Lacks(name)))
		} else {
			list = append(list, profile.Trait(traits.Has(name)))
		}
	}
	return list
}
