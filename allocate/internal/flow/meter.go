package flow

import (
	"cmp"
	"context"
	"errors"
	"math"
)

// A Meter counts work in steps, each about one look at an arc. It stops the work soon
// after a context ends or a budget runs out. While Err is set, every method of a network
// returns early, and the flows mean nothing until [Network.Try] restores them.
type Meter struct {
	ctx       context.Context
	steps     int64
	limit     int64
	nextCheck int64
	err       error
	stop      <-chan struct{}
	stopped   bool
}

var errSpent = errors.New("the budget of steps is spent")

// NewMeter returns a meter at zero, with no budget.
func NewMeter(ctx context.Context) *Meter {
	m := &Meter{ctx: ctx, limit: math.MaxInt64, err: ctx.Err()}
	if watch, ok := ctx.Value(watchKey{}).(func(*Meter)); ok {
		watch(m)
	}
	return m
}

type watchKey struct{}

// Watched returns a context that shows a function each meter that is made with it. That is how other
// packages and tests count the steps of a public call.
func Watched(ctx context.Context, watch func(*Meter)) context.Context {
	return context.WithValue(ctx, watchKey{}, watch)
}

// Spend counts steps, and reports whether to go on.
func (m *Meter) Spend(steps int) bool {
	m.steps += int64(steps)
	if m.steps >= m.nextCheck {
		m.check()
	}
	return m.err == nil
}

func (m *Meter) check() {
	const checkEvery = 1 << 14
	m.nextCheck = min(m.steps+checkEvery, m.limit)
	if m.err == nil {
		m.err = m.ctx.Err()
	}
	select {
	case <-m.stop:
		m.stopped = true
	default:
	}
	if m.err == nil && (m.steps >= m.limit || m.stopped && m.limit < math.MaxInt64) {
		m.err = errSpent
	}
}

// StopOn ends every budget once a channel is closed. Work that has no budget goes on.
func (m *Meter) StopOn(stop <-chan struct{}) {
	m.stop = stop
	m.check()
}

// Left returns the steps of a budget that ends when the meter shows so much.
func (m *Meter) Left(until int64) int64 {
	if m.stopped || m.err != nil {
		return 0
	}
	return max(0, until-m.steps)
}

// Aside runs work that must have no bearing on any budget, and returns the steps that it took.
func (m *Meter) Aside(work func()) (steps int64) {
	before := m.steps
	work()
	steps, m.steps = m.steps-before, before
	return steps
}

// fork returns a meter for work on another goroutine.
func (m *Meter) fork() *Meter {
	forked := *m
	return &forked
}

// join takes over the work of a meter that was forked at so many steps.
func (m *Meter) join(forked *Meter, start int64) {
	m.err = cmp.Or(m.err, forked.err)
	m.Spend(int(forked.steps - start))
}

// Within runs work with a budget of steps, and reports whether the work was left to
// finish. Afterwards the meter runs again, unless the context has ended. Calls cannot nest.
func (m *Meter) Within(budget int64, work func()) (finished bool) {
	m.limit = m.steps + budget
	m.check()
	work()
	finished = m.err == nil
	m.limit = math.MaxInt64
	if errors.Is(m.err, errSpent) {
		m.err = nil
	}
	return finished
}

// Steps returns the work so far. It depends only on the input.
func (m *Meter) Steps() int64 { return m.steps }

// Err returns why the work stopped, or nil.
func (m *Meter) Err() error { return m.err }
