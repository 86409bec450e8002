package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/load"
)

// wrapUp is how long a search that was cut short has to finish its plan, and the command to print it.
const wrapUp = 10 * time.Second

// search is [allocate.Solve], with its progress on a terminal. An interrupt or the timeout leaves the best
// plan so far, and stopped then says which it was. A second interrupt ends the process.
func (e *env) search(loaded load.Loaded, o allocate.Options) (result allocate.Result, stopped, err error) {
	if err := e.ctx.Err(); err != nil {
		return result, err, err
	}
	wanted, stopListening := signal.NotifyContext(e.ctx, os.Interrupt, syscall.SIGTERM)
	defer stopListening()
	lasting, cancel := context.WithCancel(context.WithoutCancel(e.ctx))
	disarm := context.AfterFunc(wanted, func() {
		stopListening()
		time.AfterFunc(e.patience()/2, cancel) // which leaves the other half for printing
	})
	start := time.Now()
	o.Stop, o.Progress = wanted.Done(), func(u allocate.Undecided) {
		e.hasPlan.Store(true)
		e.progress.ShowSearch(time.Since(start), u)
	}
	result, err = loaded.Catalog.Solve(lasting, loaded.Problem, o)
	e.progress.Clear()
	if disarm() {
		cancel()
		e.hasPlan.Store(false)
		return result, nil, err
	}
	if stopped = context.Cause(wanted); errors.Is(err, context.Canceled) {
		return result, stopped, stopped
	}
	e.ctx = context.WithoutCancel(e.ctx)
	return result, stopped, err
}

// patience is how long the command is waited for, once its context has ended.
func (e *env) patience() time.Duration {
	if e.hasPlan.Load() {
		return wrapUp
	}
	return grace
}
