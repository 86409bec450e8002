// Package freeform turns a part of a file into the value that rules work on.
package freeform

import (
	"strings"

	"github.com/muster/muster/internal/document"
	"github.com/muster/muster/internal/python"
)

// Value keeps the order of keys, and 7 apart from 7.0. It does not redact.
func Value(v document.Value) python.Value {
	switch v.Kind() {
	case document.Bool:
		return python.Bool(strings.EqualFold(v.Text(), "true"))
	case document.Number:
		return python.Number(v.Text())
	case document.String:
		return python.Str(v.Text())
	case document.List:
		var items []python.Value
		for item := range v.Items() {
			items = append(items, Value(item))
		}
		return python.List(items...)
	case document.Map:
		var fields []python.Field
		for key, member := range v.Fields() {
			fields = append(fields, python.Field{Key: key, Value: Value(member)})
		}
		return python.Dict(fields...)
	default:
		return python.Value{}
	}
}
