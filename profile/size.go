package profile

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"

	"github.com/muster/muster/config/source"
)

// A Unit is a number of bytes.
type Unit int64

// The common units. What Ironic, Nova and Deltacloud call MB and GB are MiB and GiB.
const (
	Byte Unit = 1
	MB   Unit = 1e6
	GB   Unit = 1e9
	TB   Unit = 1e12
	MiB  Unit = 1 << 20
	GiB  Unit = 1 << 30
	TiB  Unit = 1 << 40
)

// units is in the order that printing prefers.
var units = [...]struct {
	symbol string
	bytes  Unit
}{
	{"PiB", 1 << 50}, {"TiB", TiB}, {"GiB", GiB}, {"MiB", MiB}, {"KiB", 1 << 10},
	{"PB", 1e15}, {"TB", TB}, {"GB", GB}, {"MB", MB}, {"kB", 1e3}, {"B", Byte},
}

// Size returns n units as a size. It is unknown if that is negative, or 8 EiB or more.
func Size(n int64, unit Unit) Value {
	if n < 0 || unit <= 0 || n > math.MaxInt64/int64(unit) {
		return Value{}
	}
	return Value{kind: sizeValue, whole: n * int64(unit)}
}

// ParseSize reads a size such as "64GiB", "1.92 TB" or "512Mi", to the nearest
// byte. A bare number is in the given unit, or an error if that is 0.
func ParseSize(text string, bare Unit) (Value, error) {
	fail := func(cause string) (Value, error) {
		return Value{}, fmt.Errorf("%w size %q: %s", source.Invalid, text, cause)
	}
	trimmed := strings.TrimSpace(text)
	digits := strings.TrimRightFunc(trimmed, unicode.IsLetter)
	symbol, unit := trimmed[len(digits):], bare
	if symbol != "" {
		unit = unitOf(symbol)
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && Size(n, unit).Known() {
		return Size(n, unit), nil
	}
	exact, isNumber := parseDecimal(digits)
	switch {
	case !isNumber:
		return fail("it must be a number and a unit, as in 64GiB")
	case unit <= 0 && symbol == "":
		return fail("it needs a unit, such as MiB, GiB or GB")
	case unit <= 0:
		return fail("the units are B, kB, MB, GB, TB and PB, and the binary KiB, MiB, GiB, TiB and PiB")
	case exact.Sign() < 0:
		return fail("it is negative")
	}
	bytes := roundedTimes(exact, int64(unit))
	if !bytes.IsInt64() {
		return fail("it is 8 EiB or more")
	}
	return Size(bytes.Int64(), Byte), nil
}

func unitOf(symbol string) Unit {
	for _, unit := range units {
		if strings.EqualFold(symbol, unit.symbol) || len(symbol) == 2 && strings.EqualFold(symbol+"B", unit.symbol) {
			return unit.bytes
		}
	}
	return 0
}

// In returns a size in a unit, as the shortest decimal that [ParseSize] reads
// back to the same byte. It reports false for any other value.
func (v Value) In(unit Unit) (decimal string, ok bool) {
	if v.kind != sizeValue || unit <= 0 {
		return "", false
	}
	return shortestDecimal(v.whole, unit), true
}

func shortestDecimal(bytes int64, unit Unit) string {
	if bytes%int64(unit) == 0 {
		return strconv.FormatInt(bytes/int64(unit), 10)
	}
	rest := uint64(bytes % int64(unit))
	// Nineteen places tell apart the bytes of any unit, and still fit 64 bits.
	for places, scale := 1, uint64(10); ; places, scale = places+1, scale*10 {
		if fraction := rescale(rest, scale, uint64(unit)); rescale(fraction, uint64(unit), scale) == rest {
			digits := strconv.FormatUint(fraction, 10)
			return strconv.FormatInt(bytes/int64(unit), 10) + "." + strings.Repeat("0", places-len(digits)) + digits
		}
	}
}

// rescale returns n*times/over to the nearest, a half going up. n is at most over.
func rescale(n, times, over uint64) uint64 {
	high, low := bits.Mul64(n, times)
	quotient, remainder := bits.Div64(high, low, over)
	if remainder >= over-remainder {
		quotient++
	}
	return quotient
}

func sizeString(bytes int64) string {
	digits, symbol := sizeWords(bytes)
	return digits + symbol
}

// sizeWords uses the unit that needs the fewest digits.
func sizeWords(bytes int64) (digits, symbol string) {
	for _, unit := range units {
		if int64(unit.bytes) > bytes && unit.bytes != Byte {
			continue
		}
		if text := shortestDecimal(bytes, unit.bytes); digits == "" || len(text) < len(digits) {
			digits, symbol = text, unit.symbol
		}
	}
	return digits, symbol
}
