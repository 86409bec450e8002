package deltacloud

import (
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/document"
	"github.com/muster/muster/internal/prose"
)

func (r *reader) readJSON(root document.Value) {
	keys := []string{"hardware_profiles", "hardware_profile", "instances", "instance", "images", "image"}
	i := slices.IndexFunc(keys, root.Has)
	if i < 0 {
		root.Errorf(source.WrongFormat, "this is not Deltacloud's hardware profiles, instances or images")
		return
	}
	root.OnlyKeys("Deltacloud's reply", keys[i])
	items := []document.Value{root.Get(keys[i])}
	if isList := i%2 == 0; isList {
		items = slices.Collect(items[0].AsList(keys[i]))
	}
	kind := keys[i|1]
	for _, item := range items {
		if item.Kind() != document.Map {
			item.Errorf(source.Invalid, "%s must be a map, not %s", kind, item.Describe())
			continue
		}
		r.readItem(kind, item)
	}
}

func (r *reader) readItem(kind string, v document.Value) {
	id := v.Get("id").AsText("id")
	switch kind {
	case "hardware_profile":
		v.OnlyKeys("a hardware profile", "id", "href", "name", "properties")
		if v.Get("properties").Kind() == document.Map && !r.lostBounds {
			r.lostBounds = true
			v.Get("properties").Warnf(source.Suspect,
				"this JSON gives only each property's default, so all are read as fixed; the XML has the ranges and enums")
		}
		r.addProfile(jsonProfile(v))
	case "instance":
		if size := v.Get("hardware_profile").Require("the instance's hardware_profile"); size.IsSet() {
			r.addInstance(v.Position(), id, jsonProfile(size))
		}
	case "image":
		image := Image{ID: id, Arch: v.Get("architecture").AsText("architecture"), Source: v.Position()}
		for reference := range v.Get("hardware_profiles").AsList("hardware_profiles") {
			image.ProfileIDs = append(image.ProfileIDs, r.profile(jsonProfile(reference)).ID)
		}
		r.reply.Images = append(r.reply.Images, image)
	}
}

func jsonProfile(v document.Value) wireProfile {
	w := wireProfile{at: v.Position(), id: v.Get("id").AsText("id"), name: v.Get("name").AsText("name")}
	properties := v.Get("properties")
	if properties.Kind() != document.Map {
		for property := range properties.AsList("properties") {
			w.properties = append(w.properties, jsonProperty(property))
		}
	}
	for name, value := range properties.Fields() {
		w.properties = append(w.properties, wireProperty{
			at: value.Position(), kind: fixedKind, name: name, value: value.AsText("the property " + prose.Name(name)),
		})
	}
	return w
}

func jsonProperty(v document.Value) wireProperty {
	v.OnlyKeys("a property", "kind", "name", "unit", "value", "param")
	text := func(keys ...string) string { return v.Get(keys...).AsText(keys[len(keys)-1]) }
	w := wireProperty{
		at: v.Position(), kind: text("kind"), name: text("name"), unit: text("unit"), value: text("value"),
		hasRange: v.Get("param", "range").IsSet(), first: text("param", "range", "first"), last: text("param", "range", "last"),
	}
	for entry := range v.Get("param", "enum").AsList("enum") {
		w.entries = append(w.entries, entry.Get("entry").AsText("entry"))
	}
	return w
}
