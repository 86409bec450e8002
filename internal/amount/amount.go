// Package amount turns the numbers and sizes that limits are stated in into whole
// steps, so that they can be summed exactly. A step is a byte, or a thousandth of
// a number, since containers use fractions of a CPU.
package amount

import (
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/muster/muster/profile"
)

// Most is the largest amount in steps. A few of them can be added without overflow.
const Most = 1 << 60

// One is the steps in the number 1.
const One = 1000

// Of returns a value in steps. It reports false for text, an unknown or negative
// value, one above [Most], and a number with more than three decimal places.
func Of(v profile.Value) (steps int64, ok bool) {
	if bytes, isSize := v.Bytes(); isSize {
		return bytes, bytes <= Most
	}
	if n, whole := v.Int(); whole {
		return n * One, n >= 0 && n <= Most/One
	}
	if order, isNumber := v.Compare(profile.Number(0)); !isNumber || order < 0 {
		return 0, false
	}
	whole, fraction, _ := strings.Cut(v.String(), ".")
	if len(fraction) > 3 {
		return 0, false
	}
	steps, err := strconv.ParseInt(whole+(fraction + "000")[:3], 10, 64)
	return steps, err == nil && steps <= Most
}

// Times returns so many of an amount. A product above [Most] is one more than that, which fits nowhere.
func Times(steps int64, n int) int64 {
	if n > 0 && steps > Most/int64(n) {
		return Most + 1
	}
	return steps * int64(n)
}

// Like returns steps, which are not negative, as a value of the same type as another.
func Like(other profile.Value, steps int64) profile.Value {
	if _, isSize := other.Bytes(); isSize {
		return profile.Size(steps, profile.Byte)
	}
	if steps%One == 0 {
		return profile.Number(steps / One)
	}
	return profile.ParseValue(fmt.Sprintf("%d.%03d", steps/One, steps%One))
}

// Floor returns a value in whole steps, rounded down and at most Most. It is 0 for text, and for an
// unknown or negative value.
func Floor(v profile.Value) int64 {
	if steps, ok := Of(v); ok || !v.Known() {
		return steps
	}
	return int64(sort.Search(Most, func(steps int) bool {
		order, ok := v.Compare(Like(v, int64(steps)+1))
		return !ok || order < 0
	}))
}
