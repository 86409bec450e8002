package allocate_test

import (
	"context"
	"errors"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/flow"
)

// stepsOf returns those that some calls take.
func stepsOf(calls func(context.Context)) (steps int64) {
	var meters []*flow.Meter
	calls(flow.Watched(context.Background(), func(m *flow.Meter) { meters = append(meters, m) }))
	for _, m := range meters {
		steps += m.Steps()
	}
	return steps
}

func solveCounting(p allocate.Problem) (result allocate.Result, steps int64, err error) {
	steps = stepsOf(func(ctx context.Context) { result, err = allocate.Solve(ctx, p, allocate.Options{}) })
	return result, steps, err
}

// headroomSteps also returns how many roles are left undecided.
func headroomSteps(p allocate.Problem) (steps int64, undecided int, err error) {
	steps = stepsOf(func(ctx context.Context) { _, err = allocate.Headroom(ctx, p) })
	if open, ok := errors.AsType[*allocate.UndecidedError](err); ok {
		return steps, len(open.Names), nil
	}
	return steps, 0, err
}
