package load

import (
	"fmt"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/document"
	"github.com/muster/muster/internal/prose"
)

// A Format is a kind of file that muster reads. More will be added.
type Format string

// The formats, each with the package that reads it.
const (
	Problem         Format = "problem"          // allocate/planfile
	Plan            Format = "saved plan"       // allocate/planfile
	IronicNodes     Format = "Ironic node list" // allocate/ironic
	InspectionData  Format = "inspection data"  // traits/inspector
	InspectionRules Format = "inspection rules" // traits/inspector
	NovaFlavors     Format = "Nova flavor list" // profile/nova
)

// Detect tells a file's format by its content. The error is a [*source.Error] that
// says where the file is malformed, or that it is of no known format.
func Detect(file source.File) (Format, error) {
	doc := document.Open(file)
	format, _ := detect(doc)
	return format, doc.Err()
}

// detect also returns the parsed documents, so that a large problem is parsed once.
func detect(doc *document.Document) (Format, []document.Value) {
	roots := doc.Roots()
	if roots == nil {
		return "", nil
	}
	format := formatOf(roots[0])
	if format == "" {
		var keys []string
		for key := range roots[0].Fields() {
			keys = append(keys, key)
		}
		roots[0].Errorf(source.WrongFormat, "this is no kind of file that muster knows%s", hintAt(keys))
	}
	return format, roots
}

func formatOf(root document.Value) Format {
	// A file may hold one thing, a list of them, or a map with the list in it.
	item := firstItem(root)
	if nodes := root.Get("nodes"); nodes.Kind() == document.List {
		item = firstItem(nodes)
	}
	switch {
	case hasAny(root, "assignments"):
		return Plan
	case hasAny(item, "provision_state", "Provisioning State"):
		return IronicNodes
	case hasAny(root, "inventory"):
		return InspectionData
	case hasAny(root, "rules", "inspection_rules"), hasAny(item, "actions", "conditions"),
		hasAny(item, "uuid") && hasAny(item, "description", "sensitive") && !hasAny(item, "properties", "driver"):
		return InspectionRules
	case hasAny(root, "flavors", "flavor", "extra_specs"), !hasAny(root, "nodes") && hasAny(item, "ram", "vcpus", "RAM", "VCPUs"):
		return NovaFlavors
	case hasAny(item, "uuid", "UUID") && !hasAny(root, "roles", "version"):
		return IronicNodes
	case hasAny(root, "nodes", "roles"):
		return Problem
	}
	return ""
}

func firstItem(v document.Value) document.Value {
	for item := range v.Items() {
		return item
	}
	return v
}

func hasAny(v document.Value, keys ...string) bool { return slices.ContainsFunc(keys, v.Has) }

func hintAt(keys []string) string {
	for _, key := range keys {
		if hint := prose.DidYouMean(key, slices.Values([]string{"nodes", "roles"})); hint != "" {
			return fmt.Sprintf(": it has the key %q%s", key, hint)
		}
	}
	return `: a problem has "nodes" or "roles", and docs/formats.md lists the other kinds`
}
