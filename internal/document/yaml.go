package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/config/source"
)

func (d *Document) parseYAML() []Value {
	loader, err := yaml.NewLoader(bytes.NewReader(d.text))
	var roots []Value
	guard := aliasGuard{doc: d, anchors: map[*yaml.Node]extent{}}
	for err == nil && !d.Failed() {
		var tree yaml.Node
		if err = loader.Load(&tree); err != nil {
			break
		}
		for _, node := range tree.Content {
			guard.measure(node, 0)
			// kubectl and people leave empty documents between separators.
			if root := d.yamlValue(node, node); root.Kind() != Null {
				roots = append(roots, root)
			}
		}
	}
	if located, ok := errors.AsType[*yaml.LoadError](err); ok {
		at := source.Position{File: d.name, Line: located.Mark.Line, Column: located.Mark.Column}
		cause := located.Message
		if bytes.HasPrefix(d.text[d.skipSpace(0):], []byte("```")) {
			cause = "remove the Markdown fence around it"
		}
		d.Errorf(at, source.Syntax, "not valid YAML: %s", cause)
	} else if err != nil && !errors.Is(err, io.EOF) {
		d.Errorf(d.Whole(), source.Syntax, "not valid YAML: %v", err)
	}
	return roots
}

// An aliasGuard refuses what a walk over the expanded tree could not finish:
// cycles, deep nesting and aliases that multiply. It visits each node once.
type aliasGuard struct {
	doc     *Document
	anchors map[*yaml.Node]extent // complete ones only, so an alias to any other is a cycle
	added   int64
}

// An extent is the size of a value with its aliases expanded.
type extent struct {
	values int64
	depth  int
}

func (g *aliasGuard) measure(node *yaml.Node, depth int) extent {
	d, size := g.doc, extent{values: 1}
	switch {
	case d.Failed():
	case node.Kind == yaml.AliasNode:
		var complete bool
		if size, complete = g.anchors[node.Alias]; !complete {
			d.Errorf(d.yamlPosition(node), source.Invalid, "the alias *%s is inside its own anchor", node.Value)
		} else if g.added += size.values; g.added > d.limits.AliasValues {
			d.Errorf(d.yamlPosition(node), source.OverLimit, "aliases expand to more than %d values", d.limits.AliasValues)
		}
	case node.Kind != yaml.ScalarNode:
		for _, child := range node.Content {
			inner := g.measure(child, depth+1)
			size = extent{size.values + inner.values, max(size.depth, inner.depth)}
		}
		size.depth++
	}
	if depth+size.depth > d.limits.Depth && !d.Failed() {
		d.tooDeep(d.yamlPosition(node))
	}
	if node.Anchor != "" {
		g.anchors[node] = size
	}
	return size
}

func (d *Document) yamlPosition(node *yaml.Node) source.Position {
	return source.Position{File: d.name, Line: node.Line, Column: node.Column}
}

func (d *Document) yamlValue(node, place *yaml.Node) Value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Value{doc: d, node: node, place: place}
}

func (v Value) yamlKind() Kind {
	if v.node.Kind == yaml.MappingNode {
		return Map
	}
	if v.node.Kind == yaml.SequenceNode {
		return List
	}
	switch v.node.ShortTag() {
	case "!!null":
		return Null
	case "!!bool":
		return Bool
	case "!!int", "!!float":
		// What only YAML takes for a number, such as 010 or 0x1F, is more often a name.
		if json.Valid([]byte(v.node.Value)) {
			return Number
		}
	}
	return String
}

// yamlFields returns a map's own fields, and the maps that "<<" merges into it.
func (v Value) yamlFields(fields []field) (own []field, merged []Value) {
	for i := 0; i+1 < len(v.node.Content); i += 2 {
		place := v.node.Content[i]
		key, value := v.doc.yamlValue(place, place), v.doc.yamlValue(v.node.Content[i+1], place)
		switch {
		case key.node.Kind != yaml.ScalarNode:
			key.Errorf(source.Invalid, "a key must be text, not %s", key.Describe())
		case key.node.ShortTag() != "!!merge":
			fields = append(fields, field{key.node.Value, value})
		case value.Kind() == List:
			for _, item := range value.node.Content {
				merged = append(merged, v.doc.yamlValue(item, item))
			}
		default:
			merged = append(merged, value)
		}
	}
	return fields, merged
}

// merge adds the fields of other maps. A key that is already there wins.
func merge(fields []field, others []Value) []field {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		seen[f.key] = true
	}
	for _, other := range others {
		if other.Kind() != Map {
			other.Errorf(source.Invalid, `"<<" merges maps, not %s`, other.Describe())
			continue
		}
		for _, f := range other.fields(nil) {
			if !seen[f.key] {
				seen[f.key] = true
				fields = append(fields, f)
			}
		}
	}
	return fields
}
