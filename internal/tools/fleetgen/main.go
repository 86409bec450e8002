// Fleetgen writes a synthetic problem, as native JSON, to standard output.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/muster/muster/internal/fleetgen"
)

func main() {
	shapes := fleetgen.Shapes()
	name := flag.String("shape", "models", fmt.Sprint("one of ", slices.Sorted(maps.Keys(shapes))))
	nodes := flag.Uint("nodes", 100_000, "how many nodes")
	roles := flag.Uint("roles", 50, "how many roles, at least 1")
	seed := flag.Uint64("seed", 1, "the same seed gives the same problem")
	flag.Parse()
	shape, known := shapes[*name]
	if !known || *roles == 0 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := json.NewEncoder(os.Stdout).Encode(fleetgen.Generate(shape, int(*nodes), int(*roles), *seed)); err != nil {
		fmt.Fprintln(os.Stderr, "fleetgen:", err)
		os.Exit(1)
	}
}
