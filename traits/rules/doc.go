// Package rules runs inspection rules: tests on what is known about a machine,
// and the traits, capabilities and attributes that follow from them.
//
// It speaks two languages, ironic-inspector's and Ironic's own, and gives each
// the meaning that it has upstream. [Compile] turns each [Rule] into a [Set] once,
// and [Set.Apply] is then a pure function from the [Facts] of one node to an
// [Outcome], with a trace of what each rule saw and did.
//
// Package traits/inspector reads rules and inspection data from files, and
// package allocate/fleet applies them to a whole fleet. docs/inspection.md
// describes both languages, and where muster differs from upstream.
//
// Credentials are masked on the way in, so no Set, Value or trace holds one.
package rules
