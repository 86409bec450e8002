package source_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/config/source"
)

func at(file string, line, column int) source.Position {
	return source.Position{File: file, Line: line, Column: column}
}

func TestPositionLeavesOutWhatIsUnknown(t *testing.T) {
	for position, want := range map[source.Position]string{
		{}: "", at("f", 0, 0): "f", at("f", 0, 3): "f", at("f", 2, 0): "f:2", at("f", 2, 3): "f:2:3", at("", 2, 3): "2:3",
	} {
		if got := position.String(); got != want {
			t.Errorf("%#v is %q, want %q", position, got, want)
		}
	}
}

func TestWarningsAloneAreNoError(t *testing.T) {
	var report source.Report
	report.Merge(nil, nil)
	report.Warnf(at("f", 2, 1), source.Suspect, "later")
	report.Merge([]source.Diagnostic{{Position: at("f", 1, 1), Message: "earlier"}}, nil)
	if got := fmt.Sprint(report.Warnings()); got != "[f:1:1: earlier f:2:1: later]" || report.Failed() || report.Err() != nil {
		t.Errorf("got %s and %v", got, report.Err())
	}
}

func TestFaultsComeInOrderAndOnce(t *testing.T) {
	var inner, report source.Report
	inner.Errorf(at("a", 10, 1), source.Duplicate, "ten")
	report.Errorf(at("b", 1, 1), source.Missing, "other file")
	report.Errorf(at("a", 10, 1), source.Duplicate, "ten")
	report.Errorf(at("a", 9, 5), source.Missing, "nine")
	report.Merge(nil, fmt.Errorf("wrapped: %w", inner.Err()))
	report.Merge(nil, errors.New("plain"))
	err := fmt.Errorf("%w", report.Err())
	if want := "plain\na:9:5: nine\na:10:1: ten\nb:1:1: other file"; err.Error() != want {
		t.Errorf("got:\n%v", err)
	}
	for target, want := range map[error]bool{source.Duplicate: true, source.Invalid: true, source.Syntax: false, errors.New("missing"): false} {
		if errors.Is(err, target) != want {
			t.Errorf("errors.Is for %v is %t", target, !want)
		}
	}
}

func TestALongListIsCutInTextAndWholeInData(t *testing.T) {
	var report source.Report
	for line := range 130 {
		report.Errorf(at("f", line+1, 0), source.Invalid, "bad")
	}
	err, _ := errors.AsType[*source.Error](report.Err())
	if !strings.HasSuffix(err.Error(), "\nf:100: bad\nand 30 more") || len(err.Faults) != 130 {
		t.Errorf("got %d faults:\n%v", len(err.Faults), err)
	}
}
