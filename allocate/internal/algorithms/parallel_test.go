package algorithms

import (
	"slices"
	"testing"

	"github.com/muster/muster/allocate/internal/parallel"
)

func TestSpansCoverEachNumberOnceAndInOrder(t *testing.T) {
	for count := range 100 {
		visits := make([]int, count)
		parallel.For(count, 7, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, count)) {
			t.Errorf("%d numbers were visited %v times", count, visits)
		}
		next := 0
		for _, span := range parallel.Map(count, 7, func(from, to int) [2]int { return [2]int{from, to} }) {
			if span[0] != next || span[1]-span[0] < min(7, count) {
				t.Errorf("of %d numbers, the span after %d is %v", count, next, span)
			}
			next = span[1]
		}
		if next != count {
			t.Errorf("the spans of %d numbers end at %d", count, next)
		}
	}
}

func TestAPanicReachesTheCallerAfterAllTasksEnd(t *testing.T) {
	ended := false
	defer func() {
		if value := recover(); value != "first" || !ended {
			t.Errorf("recovered %v, and the last task has ended: %t", value, ended)
		}
	}()
	parallel.Do(func() {}, func() { panic("first") }, func() { panic("second") }, func() { ended = true })
}
