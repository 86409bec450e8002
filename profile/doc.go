// Package profile describes hardware: what a machine has, and what a job needs.
//
// A [Value] is an exact number, a size in bytes or a text, and may be unknown,
// which is never the same as zero. A [Constraint] admits one value, several or a
// range. A [Machine] has traits, properties and labels, and a [Condition] tests
// one of them and can say why it failed.
//
// All values are immutable and safe for concurrent use.
package profile
