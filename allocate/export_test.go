package allocate

import "context"

// SolveCounting is Solve, and also returns the steps that it took.
func SolveCounting(p Problem) (Result, int64, error) {
	n, err := newNetwork(context.Background(), p, Options{})
	if err != nil {
		return Result{}, 0, err
	}
	result, err := n.solve(Options{})
	return result, n.meter.Steps(), err
}
