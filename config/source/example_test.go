package source_test

import (
	"errors"
	"fmt"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/config/source"
)

func ExampleError() {
	err := allocate.Problem{
		Nodes: []allocate.Node{{Name: "ash"}, {Name: "ash", Source: source.Position{File: "fleet.yaml", Line: 3}}},
		Roles: []allocate.Role{{Name: "db", Count: -1, Source: source.Position{File: "fleet.yaml", Line: 5}}},
	}.Check()

	fmt.Println(errors.Is(err, source.Duplicate))
	if listed, ok := errors.AsType[*source.Error](err); ok {
		for _, fault := range listed.Faults {
			fmt.Println(fault.Position.Line, fault.Kind)
		}
	}
	// Output:
	// true
	// 3 duplicate
	// 5 invalid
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
