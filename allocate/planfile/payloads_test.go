package planfile_test

import (
	"fmt"
	"log"

	"github.com/muster/muster/allocate/planfile"
	"github.com/muster/muster/config/source"
)

func ExampleReadPayloads() {
	payloads, _, err := planfile.ReadPayloads(source.File{Name: "plan.json", Data: []byte(
		`{"assignments": {"db": ["ash"]}, "payloads": {"ash": {"raid": {"level": 5}}}}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(payloads["ash"].Get("raid", "level"))
	// Output: 5 true
}
