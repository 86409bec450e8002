package engine

import "slices"

func upTo(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

func all(roles []int32, holds func(int32) bool) bool {
	return !slices.ContainsFunc(roles, func(r int32) bool { return !holds(r) })
}

func those(roles []int32, holds func(int32) bool) []int32 {
	return slices.DeleteFunc(slices.Clone(roles), func(r int32) bool { return !holds(r) })
}

// union merges two rising lists. It may return the second.
func union(a, b []int32) []int32 {
	if len(a) == 0 {
		return slices.Clip(b)
	}
	both := make([]int32, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		next := min(a[0], b[0])
		both, a, b = append(both, next), a[oneIf(a[0] == next):], b[oneIf(b[0] == next):]
	}
	return append(append(both, a...), b...)
}

func sumOf(counts []int32) (sum int64) {
	for _, count := range counts {
		sum += int64(count)
	}
	return sum
}
