// Package needs reads conditions, and the machines that they test, as muster's
// own files spell them. Roles, preferences, config documents and labels share it.
package needs

import (
	"errors"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/document"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

// Keys returns the keys that state conditions, followed by the caller's own.
func Keys(own ...string) []string { return append([]string{"traits", "properties", "labels"}, own...) }

// Read returns the conditions in a map, and reports those that are malformed or
// contradict each other. The caller looks for unknown keys.
func Read(v document.Value) []profile.Condition {
	conditions := readTraits(v.Get("traits"))
	for key, value := range v.Get("properties").AsMap("properties") {
		if constraint, ok := readConstraint(key, value); ok {
			conditions = append(conditions, profile.Property(profile.PropertyName(key), constraint))
		}
	}
	for key, value := range v.Get("labels").AsMap("labels") {
		if values := value.AsTexts("the label " + key); len(values) > 0 {
			conditions = append(conditions, profile.Label(key, values...))
		} else if value.Kind() != document.Map {
			value.Errorf(source.Missing, "the label %q needs a value, or a list of them", key)
		}
	}
	if err := profile.CheckConditions(conditions); err != nil {
		Fail(v, err)
		return nil
	}
	return conditions
}

// Fail reports an error at a value, with the error's own kind if it has one.
func Fail(v document.Value, err error) {
	kind, ok := errors.AsType[source.Kind](err)
	if !ok {
		kind = source.Invalid
	}
	v.Errorf(kind, "%v", err)
}

func readTraits(v document.Value) []profile.Condition {
	var all traits.Requirement
	for _, item := range oneOrMany(v, "traits") {
		if !item.IsSet() || item.Text() == "" && item.IsScalar() {
			item.Errorf(source.Invalid, `a trait is empty; in YAML, write "!NAME" in quotes`)
			continue
		}
		text := item.AsText("a trait")
		if text == "" {
			continue
		}
		requirement, err := traits.ParseRequirement(text)
		if err == nil {
			warnOfOddNames(item, requirement)
			requirement, err = all.And(requirement)
		}
		if err != nil {
			Fail(item, err)
			continue
		}
		all = requirement
	}
	return profile.Traits(all)
}

func warnOfOddNames(v document.Value, requirement traits.Requirement) {
	for _, term := range requirement.Terms() {
		for name := range term.Names().All() {
			if warning, _ := traits.CheckName(name); warning != "" {
				v.Warnf(source.Suspect, "%s", warning)
			}
		}
	}
}

func oneOrMany(v document.Value, what string) []document.Value {
	if v.IsScalar() {
		return []document.Value{v}
	}
	var items []document.Value
	for item := range v.AsList(what) {
		items = append(items, item)
	}
	return items
}

// readConstraint reads a fixed value, a list of values or {min, max}.
func readConstraint(key string, v document.Value) (profile.Constraint, bool) {
	if v.Kind() == document.Map {
		return readRange(key, v)
	}
	items := oneOrMany(v, key)
	if len(items) == 0 {
		v.Errorf(source.Missing, "the property %q needs a value, a list of values, or min and max", key)
		return profile.Constraint{}, false
	}
	var values []profile.Value
	for _, item := range items {
		values = append(values, readValue(key, item.Require("a value of "+key)))
	}
	constraint := profile.Enum(values...)
	return constraint, !constraint.Empty()
}

func readRange(key string, v document.Value) (profile.Constraint, bool) {
	v.OnlyKeys("the range of "+key, "min", "max")
	var constraint profile.Constraint
	for _, end := range []struct {
		key   string
		bound func(profile.Value) profile.Constraint
	}{{"min", profile.AtLeast}, {"max", profile.AtMost}} {
		given := v.Get(end.key)
		value := readValue(key, given)
		if _, isText := value.Text(); isText {
			given.Errorf(source.Invalid, "the %s of %q must be a number or a size, not %s", end.key, key, given.Describe())
		} else if value.Known() {
			constraint = constraint.Intersect(end.bound(value))
		}
	}
	if constraint.Empty() {
		v.Errorf(source.Conflict, "the range of %q is empty: min is above max, or only one has a unit", key)
	}
	return constraint, !constraint.Empty()
}

// readValue returns the value of a property, which is unknown after a fault.
func readValue(key string, v document.Value) profile.Value {
	if !v.IsScalar() {
		v.AsText("the property " + key)
		return profile.Value{}
	}
	text := v.Text()
	value, err := profile.ParseProperty(key, text)
	if err != nil {
		v.Errorf(source.Invalid, "%s: %v", key, err)
	}
	// Quotes keep a version such as "1.10" from becoming the number 1.1.
	if _, _, isNumber := profile.FormatProperty("", value); v.Kind() == document.String && isNumber &&
		key != profile.CPUs && value.String() != text {
		return profile.Text(text)
	}
	return value
}
