package algorithms

import (
	"math"
	"testing"

	"github.com/muster/muster/allocate/internal/checked"
)

func TestEveryPairOfInt8(t *testing.T) {
	for a := math.MinInt8; a <= math.MaxInt8; a++ {
		for b := math.MinInt8; b <= math.MaxInt8; b++ {
			check := func(sign string, op func(a, b int8) (int8, bool), exact int) {
				if got, fits := op(int8(a), int8(b)); fits != (exact == int(int8(exact))) || fits && int(got) != exact {
					t.Fatalf("%d %s %d gives %d, %t", a, sign, b, got, fits)
				}
			}
			check("-", checked.Sub, a-b)
			check("*", checked.Mul, a*b)
		}
	}
}
