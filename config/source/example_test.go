package source_test

import (
	"errors"
	"fmt"

	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
)

func ExampleError() {
	_, _, err := planfile.ReadProblem(source.File{Name: "fleet.yaml", Data: []byte(`nodes:
- {name: ash, cost: cheap}
- {name: ash}`)})

	fmt.Println(errors.Is(err, source.Duplicate))
	if listed, ok := errors.AsType[*source.Error](err); ok {
		for _, fault := range listed.Faults {
			fmt.Println(fault.Position.Line, fault.Kind)
		}
	}
	// Output:
	// true
	// 2 invalid
	// 3 duplicate
}

// A reader of your own can report as muster's do.
func ExampleReport() {
	var report source.Report
	report.Errorf(source.Position{File: "racks.txt", Line: 7}, source.Dangling, "rack %s is in no zone", "r9")
	report.Errorf(source.Position{File: "racks.txt", Line: 2}, source.Missing, "a rack has no name")
	fmt.Println(report.Err())
	// Output:
	// racks.txt:2: a rack has no name
	// racks.txt:7: rack r9 is in no zone
}
