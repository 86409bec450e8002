package allocate

import (
	"fmt"
	"maps"

	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A Hint says that a condition asks for a name that no node has, which is often a
// slip of the pen.
type Hint struct {
	_ [0]func()

	Condition profile.Condition
	// Name is the trait, property, label or kind of device. It is "key=value" where
	// nodes have the label, but not with that value.
	Name string
	// Meant is the closest name that a node does have, or empty if none is close.
	Meant string
}

// String returns a sentence such as "no node has the trait CUSTOM_GPUS; did you
// mean CUSTOM_GPU?".
func (h Hint) String() string {
	text := fmt.Sprintf("no node has the %s %s", h.Condition.Subject(), prose.Name(h.Name))
	if h.Meant != "" {
		text += "; did you mean " + prose.Name(h.Meant) + "?"
	}
	return text
}

// A vocabulary is every name that a fleet uses.
type vocabulary struct {
	names  map[profile.Subject]map[string]bool
	values map[string]map[string]bool // of each label
}

func newVocabulary(nodes []Node) *vocabulary {
	traits, properties, labels, devices := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	v := &vocabulary{values: map[string]map[string]bool{}, names: map[profile.Subject]map[string]bool{
		profile.OnTrait: traits, profile.OnProperty: properties, profile.OnLabel: labels, profile.OnDevice: devices,
	}}
	for i := range nodes {
		for name := range nodes[i].Traits.All() {
			traits[name] = true
		}
		for name := range nodes[i].Properties.All() {
			properties[name] = true
		}
		for kind := range nodes[i].Devices.All() {
			devices[kind] = true
		}
		for key, value := range nodes[i].Labels.All() {
			if !labels[key] {
				labels[key], v.values[key] = true, map[string]bool{}
			}
			v.values[key][value] = true
		}
	}
	return v
}

// hints is for a condition that no node meets.
func (e *explainer) hints(c profile.Condition) []Hint {
	if e.vocabulary == nil {
		e.vocabulary = newVocabulary(e.nodes)
	}
	var hints []Hint
	check := func(prefix, name string, known map[string]bool) {
		if known[name] {
			return
		}
		hint := Hint{Condition: c, Name: prefix + name}
		if meant := prose.Closest(name, maps.Keys(known)); meant != "" {
			hint.Meant = prefix + meant
		}
		hints = append(hints, hint)
	}
	known := e.vocabulary.names[c.Subject()]
	if c.Subject() == profile.OnTrait {
		for name := range c.Term().Names().All() {
			check("", name, known)
		}
		return hints
	}
	if check("", c.Name(), known); c.Subject() == profile.OnLabel && hints == nil {
		values, _ := c.Constraint().Values()
		for _, value := range values {
			text, _ := value.Text()
			check(c.Name()+"=", text, e.vocabulary.values[c.Name()])
		}
	}
	return hints
}
