package launch_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/allocate/launch"
)

// BenchmarkPlan reports means over ten seeded workloads. One operation plans all ten.
func BenchmarkPlan(b *testing.B) {
	const seeds = 10
	for _, percent := range []int{90, 130} {
		for _, requests := range []int{200, 2000} {
			var workloads []workload
			for seed := range uint64(seeds) {
				workloads = append(workloads, newWorkload(seed, requests, percent))
			}
			run := func(name string, planner func(workload) []launch.Verdict) {
				b.Run(fmt.Sprintf("demand=%d/requests=%d/%s", percent, requests, name), func(b *testing.B) {
					answers := make([][]launch.Verdict, seeds)
					for b.Loop() {
						for i, w := range workloads {
							answers[i] = planner(w)
						}
					}
					b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*seeds), "ms/plan")
					report(b, answers)
				})
			}
			run("muster", func(w workload) []launch.Verdict { return verdicts(plan(b, w.Problem, launch.Options{}).Requests) })
			run("first-fit", workload.firstFit)
		}
	}
}

func report(b *testing.B, answers [][]launch.Verdict) {
	var served, firstRefusal, undecided, worst float64
	for _, list := range answers {
		served += float64(count(list, launch.Now))
		share := 100 * float64(count(list, launch.Undecided)) / float64(len(list))
		undecided, worst = undecided+share, max(worst, share)
		// With no refusal, the position is one past the end.
		firstRefusal += float64(1 + slices.IndexFunc(slices.Concat(list, []launch.Verdict{launch.Later}), func(v launch.Verdict) bool { return v != launch.Now }))
	}
	n := float64(len(answers))
	b.ReportMetric(served/n, "served")
	b.ReportMetric(firstRefusal/n, "first-refusal")
	b.ReportMetric(undecided/n, "%undecided")
	b.ReportMetric(worst, "%undecided-worst")
}

func count(list []launch.Verdict, verdict launch.Verdict) (n int) {
	for _, v := range list {
		if v == verdict {
			n++
		}
	}
	return n
}
