// Package progress shows on one line of a terminal what the command is doing.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/adapter"
)

// A Line rewrites one line of a terminal. Elsewhere it prints nothing.
type Line struct {
	Terminal io.Writer
	shown    bool
	last     time.Duration // when a search was last shown
}

const eraseLine = "\r\x1b[K"

// On returns a line that prints only if it is given a terminal.
func On(w io.Writer) Line {
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			return Line{Terminal: file}
		}
	}
	return Line{}
}

// Show says what an adapter is doing.
func (l *Line) Show(p adapter.Progress) {
	l.shown = l.Terminal != nil
	if !l.shown {
		return
	}
	switch p.Action {
	case adapter.Listing:
		fmt.Fprint(l.Terminal, eraseLine+"listing the nodes")
	case adapter.Waiting:
		fmt.Fprint(l.Terminal, eraseLine+"waiting for another run to end")
	default:
		fmt.Fprintf(l.Terminal, eraseLine+"%s %d/%d", p.Action, p.Done, p.Total)
	}
}

// ShowSearch leaves out a search that is soon over. The line is short, since one that wraps cannot be erased.
func (l *Line) ShowSearch(took time.Duration, u allocate.Undecided) {
	const quiet, every = 500 * time.Millisecond, 100 * time.Millisecond
	if l.Terminal != nil && took >= max(quiet, l.last+every) {
		l.shown, l.last = true, took
		fmt.Fprintf(l.Terminal, eraseLine+"searching for %.0f s: %s is %.12g, with a bound of %.12g", took.Seconds(), u.Objective, u.Value, u.Bound)
	}
}

// Clear erases the line.
func (l *Line) Clear() {
	if l.shown {
		fmt.Fprint(l.Terminal, eraseLine)
		l.shown = false
	}
}
