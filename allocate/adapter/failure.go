package adapter

import (
	"errors"

	"github.com/muster/muster/config/source"
)

// A Kind says what a caller can do about a failure. More may be added.
//
// An adapter wraps one in each error that it can classify, as in
// fmt.Errorf("%w: n1 is locked", adapter.TryAgain), and errors.Is finds it. An error
// without a kind is not retried, and may have had its effect.
type Kind string

// The kinds of failure. A call that fails with any but TryAgain had no effect.
const (
	Conflict    Kind = "conflict"    // the state is not the one assumed, so plan again
	Gone        Kind = "gone"        // there is no such thing
	TryAgain    Kind = "try-again"   // busy, or no answer: the call may have had its effect
	Unsupported Kind = "unsupported" // the service cannot do this
	Denied      Kind = "denied"      // the credentials are wrong, or do not allow it
)

// Error returns the name of the kind.
func (k Kind) Error() string { return string(k) }

// Is makes Unsupported match [errors.ErrUnsupported].
func (k Kind) Is(target error) bool { return k == Unsupported && target == errors.ErrUnsupported }

func isUnsupported(err error) bool { return errors.Is(err, errors.ErrUnsupported) }

// isStale reports whether a new plan might succeed.
func isStale(err error) bool { return errors.Is(err, Conflict) || errors.Is(err, Gone) }

// isRefusal reports whether the call certainly had no effect.
func isRefusal(err error) bool { return isStale(err) || isUnsupported(err) || errors.Is(err, Denied) }

func unlessGone(err error) error {
	if errors.Is(err, Gone) {
		return nil
	}
	return err
}

// gravest returns the first error that a new plan would not cure, or else the first.
func gravest(errs ...error) (worst error) {
	for _, err := range errs {
		if err != nil && (worst == nil || isStale(worst) && !isStale(err)) {
			worst = err
		}
	}
	return worst
}

func badInput(kind source.Kind, format string, args ...any) error {
	var report source.Report
	report.Errorf(source.Position{}, kind, format, args...)
	return report.Err()
}
