package allocate_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/fleetgen"
)

func benchmarkSolve(b *testing.B, p allocate.Problem) allocate.Result {
	b.ReportAllocs()
	var result allocate.Result
	var steps int64
	for b.Loop() {
		var err error
		result, steps, err = solveCounting(p)
		if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(steps), "steps/op")
	return result
}

func BenchmarkSolve(b *testing.B) {
	shapes := fleetgen.Shapes()
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for seed := range uint64(3) {
			b.Run(fmt.Sprintf("%s/seed=%d", name, seed+1), func(b *testing.B) {
				benchmarkSolve(b, fleetgen.Problem(shapes[name], 100_000, 50, seed+1))
			})
		}
	}
}

func BenchmarkManyRoles(b *testing.B) {
	shapes := fleetgen.Shapes()
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		b.Run(name, func(b *testing.B) { benchmarkSolve(b, fleetgen.Problem(shapes[name], 2000, 1000, 1)) })
	}
}

// The everyday replan: yesterday's plan, with one node in a hundred lost since.
func BenchmarkReplan(b *testing.B) {
	for _, name := range []string{"models", "spread", "unique"} {
		b.Run(name, func(b *testing.B) {
			p := fleetgen.Problem(fleetgen.Shapes()[name], 100_000, 50, 1)
			last, _, err := solveCounting(p)
			if err != nil {
				b.Fatal(err)
			}
			p, _ = p.WithPrevious(last.Assignments)
			for i := 0; i < len(p.Nodes); i += 100 {
				p.Nodes[i].Unavailable = true
			}
			benchmarkSolve(b, p)
		})
	}
}

func BenchmarkScaling(b *testing.B) {
	for _, nodes := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			benchmarkSolve(b, fleetgen.Problem(fleetgen.Shapes()["models"], nodes, 50, 1))
		})
	}
}

// The same fleet and roles, with counts that fit and counts that do not. Rack limits
// that grow with the counts leave "spread" short at any useful demand.
func BenchmarkYesAndNo(b *testing.B) {
	for _, name := range []string{"models", "unique"} {
		for _, fits := range []bool{true, false} {
			b.Run(fmt.Sprintf("%s/fits=%t", name, fits), func(b *testing.B) {
				shape := fleetgen.Shapes()[name]
				if !fits {
					shape.Demand = 1.2
				}
				if result := benchmarkSolve(b, fleetgen.Problem(shape, 2000, 50, 1)); result.Complete != fits {
					b.Fatalf("complete = %t", result.Complete)
				}
			})
		}
	}
}

func BenchmarkEven(b *testing.B) {
	for _, nodes := range []int{2000, 10_000, 100_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) { benchmarkSolve(b, fleetgen.Placement("even", nodes, 0.9, 1)) })
	}
}

var searchShapes = []struct {
	name  string
	nodes int
	load  float64
}{{"gangs", 1024, 1.1}, {"planted", 4096, 1}, {"blocks", 1152, 0.9}, {"quorums", 1000, 0.95}, {"tenants", 1200, 1}}

func BenchmarkSearch(b *testing.B) {
	for _, shape := range searchShapes {
		for _, nodes := range []int{shape.nodes, 10 * shape.nodes} {
			b.Run(fmt.Sprint(shape.name, "/", nodes), func(b *testing.B) { benchmarkSolve(b, fleetgen.Placement(shape.name, nodes, shape.load, 1)) })
		}
	}
}

func BenchmarkHard(b *testing.B) {
	for _, kind := range []string{"full", "tiers", "atomics", "tenants", "crossfeed", "quorum", "jobs", "pairs"} {
		for _, nodes := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(kind, "/", nodes), func(b *testing.B) { benchmarkSolve(b, fleetgen.Hard(kind, nodes, 1)) })
		}
	}
}

// A first plan, and then a replan after each of 300 events. The heap is the most that it has held, in any of them.
func BenchmarkStream(b *testing.B) {
	for seed := range uint64(3) {
		b.Run(fmt.Sprint("seed=", seed+1), func(b *testing.B) {
			var took, allocated []float64
			var before, memory runtime.MemStats
			for b.Loop() {
				stream := fleetgen.NewStream(20_000, 1000, 40, seed+1)
				took, allocated = nil, nil
				for range 301 {
					runtime.ReadMemStats(&before)
					start := time.Now()
					result, _, err := solveCounting(stream.Problem)
					if took = append(took, time.Since(start).Seconds()*1000); err != nil {
						b.Fatal(err)
					}
					runtime.ReadMemStats(&memory)
					allocated = append(allocated, float64((memory.TotalAlloc-before.TotalAlloc)>>20))
					stream.Run(result)
					stream.Happen()
				}
			}
			replans := slices.Sorted(slices.Values(took[1:]))
			b.ReportMetric(took[0], "first-ms")
			b.ReportMetric(replans[len(replans)/2], "median-ms")
			b.ReportMetric(replans[len(replans)-1], "slowest-ms")
			b.ReportMetric(slices.Sorted(slices.Values(allocated))[len(allocated)/2], "median-allocated-MiB")
			b.ReportMetric(float64(memory.HeapSys>>20), "heap-MiB")
		})
	}
}
