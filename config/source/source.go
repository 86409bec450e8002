// Package source names the input that muster reads and what is wrong with it.
//
// Every reader takes a [File] and returns its result, its warnings and an
// error. The error is always an [*Error], which lists all the faults found, not
// just the first. Warnings and faults are both a [Diagnostic].
package source

import "strconv"

// A File is the content of one input. Readers never open anything themselves,
// and neither change nor keep Data.
type File struct {
	_ [0]func()

	// Name appears in positions. It need not be a path.
	Name string
	// Data is UTF-8 or UTF-16, with or without a byte-order mark.
	Data []byte
	// Limits bounds the work that reading may take.
	Limits Limits
}

// Limits guards a reader against input that would exhaust time or memory. A
// zero field means the default, which docs/formats.md states.
type Limits struct {
	_ [0]func()

	// Bytes is the largest size of a file.
	Bytes int64
	// Depth is the deepest nesting of lists and maps.
	Depth int
	// AliasValues is how many values YAML aliases may add to a file.
	AliasValues int64
}

// A Position is a place in a file. Line and Column count from 1, and are 0 when
// unknown. The zero Position stands for a value that was built in Go.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", without the parts that are unknown.
func (p Position) String() string {
	text := p.File
	for _, n := range []int{p.Line, p.Column} {
		if n == 0 {
			break
		}
		if text != "" {
			text += ":"
		}
		text += strconv.Itoa(n)
	}
	return text
}
