package config

import (
	"errors"
	"slices"

	"github.com/muster/muster/config/source"
)

// The kinds of diagnostic that configuration adds to those of package source.
const (
	Cycle     source.Kind = "cycle"     // things that each need the next to come first
	Violation source.Kind = "violation" // a value that breaks its schema or declared type
)

// OnlyFindings reports whether err is about input that was understood but would
// break a deployment: each of its faults is a [source.Conflict], a
// [source.Dangling] reference, a [Cycle] or a [Violation]. It is false for nil,
// and if any part of the input could not be read.
func OnlyFindings(err error) bool {
	listed, ok := errors.AsType[*source.Error](err)
	return ok && !slices.ContainsFunc(listed.Faults, func(fault source.Diagnostic) bool {
		return !slices.Contains([]source.Kind{source.Conflict, source.Dangling, Cycle, Violation}, fault.Kind)
	})
}

func kindOf(err error) source.Kind {
	if kind, ok := errors.AsType[source.Kind](err); ok {
		return kind
	}
	return source.Invalid
}
