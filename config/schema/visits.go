package schema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// mostVisits bounds what a few lines of $ref can multiply into, since the validator
// cannot be stopped once it has begun.
const mostVisits = 100_000

type visit struct {
	schema *jsonschema.Schema
	depth  int
}

// visits remembers how many schemas may apply along one path into a value.
type visits map[visit]int

func (known visits) count(s *jsonschema.Schema, depth int) int {
	if s == nil || depth < 0 {
		return 0
	}
	if n, ok := known[visit{s, depth}]; ok {
		return n
	}
	known[visit{s, depth}] = 1 // the validator refuses a cycle when it meets it
	n, heaviest := 1, 0
	for _, same := range inPlace(s) {
		n = min(n+known.count(same, depth), mostVisits+1)
	}
	for _, pattern := range s.PatternProperties {
		n = min(n+known.count(pattern, depth-1), mostVisits+1)
	}
	for _, member := range ofMembers(s) {
		heaviest = max(heaviest, known.count(member, depth-1))
	}
	known[visit{s, depth}] = n + heaviest + known.count(s.Contains, depth-1)
	return known[visit{s, depth}]
}

// inPlace returns the schemas that apply to the same value.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	list := slices.Concat([]*jsonschema.Schema{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	if s.DynamicRef != nil {
		list = append(list, s.DynamicRef.Ref)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Dependencies)) {
		list = append(list, schemasIn(s.Dependencies[key])...)
	}
	for _, key := range slices.Sorted(maps.Keys(s.DependentSchemas)) {
		list = append(list, s.DependentSchemas[key])
	}
	return list
}

// ofMembers returns the schemas of which one applies to each key, field or item.
func ofMembers(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.Concat(
		[]*jsonschema.Schema{s.PropertyNames, s.UnevaluatedProperties, s.Items2020, s.UnevaluatedItems},
		slices.Collect(maps.Values(s.Properties)), s.PrefixItems,
		schemasIn(s.AdditionalProperties), schemasIn(s.Items), schemasIn(s.AdditionalItems),
	)
}

func schemasIn(keyword any) []*jsonschema.Schema {
	if one, ok := keyword.(*jsonschema.Schema); ok {
		return []*jsonschema.Schema{one}
	}
	list, _ := keyword.([]*jsonschema.Schema)
	return list
}

func depthOf(tree any) (depth int) {
	members, _ := tree.([]any)
	if fields, ok := tree.(map[string]any); ok {
		members = slices.Collect(maps.Values(fields))
	}
	for _, member := range members {
		depth = max(depth, 1+depthOf(member))
	}
	return depth
}
