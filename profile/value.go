package profile

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
)

// A Value is a number, a size or a text. Numbers are exact to nine decimal
// places, and sizes to the byte. Values of different types are never equal or
// ordered. The zero Value is unknown.
type Value struct {
	kind  valueKind
	nanos int32 // added to whole, and never negative
	whole int64
	text  string
}

type valueKind uint8

const (
	unknownValue valueKind = iota
	numberValue
	sizeValue
	textValue
)

const billion = 1_000_000_000

// Number returns a count or other plain number. [ParseNumber] makes fractions.
func Number(n int64) Value { return Value{kind: numberValue, whole: n} }

// Text returns a value that is compared as written.
func Text(text string) Value { return Value{kind: textValue, text: text} }

// ParseNumber reads a decimal such as "16", "2.45" or "1e3".
func ParseNumber(text string) (Value, error) {
	exact, ok := parseDecimal(text)
	if !ok {
		return Value{}, fmt.Errorf("%w number %q", source.Invalid, text)
	}
	whole, nanos := new(big.Int).DivMod(roundedTimes(exact, billion), big.NewInt(billion), new(big.Int))
	if !whole.IsInt64() {
		return Value{}, fmt.Errorf("%w number %q: it does not fit in 64 bits", source.Invalid, text)
	}
	return Value{kind: numberValue, whole: whole.Int64(), nanos: int32(nanos.Int64())}, nil
}

// ParseValue reads a size if the text has a unit, else a number if it is one,
// and else takes it as text. Digits with a leading zero, such as 010, are text.
func ParseValue(text string) Value {
	if digits := strings.TrimPrefix(text, "-"); len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
		return Text(text)
	}
	if number, err := ParseNumber(text); err == nil {
		return number
	}
	if size, err := ParseSize(text, 0); err == nil {
		return size
	}
	return Text(text)
}

// Known reports whether there is a value at all.
func (v Value) Known() bool { return v.kind != unknownValue }

// Int returns a number that is whole.
func (v Value) Int() (n int64, ok bool) {
	if v.kind != numberValue || v.nanos != 0 {
		return 0, false
	}
	return v.whole, true
}

// Bytes returns a size in bytes.
func (v Value) Bytes() (n int64, ok bool) {
	if v.kind != sizeValue {
		return 0, false
	}
	return v.whole, true
}

// Text returns a text as it was given.
func (v Value) Text() (text string, ok bool) { return v.text, v.kind == textValue }

// Equal reports whether both are the same value, or both are unknown.
func (v Value) Equal(other Value) bool { return v == other }

// Compare returns -1, 0 or 1 as v is below, at or above other. It reports false
// unless both are numbers or both are sizes.
func (v Value) Compare(other Value) (order int, ok bool) {
	if v.kind != other.kind || !v.isQuantity() {
		return 0, false
	}
	return compareValues(v, other), true
}

// String returns the value for a message, such as 16, 1.7GiB or x86_64. A text
// that could be taken for something else is quoted.
func (v Value) String() string {
	switch v.kind {
	case numberValue:
		if v.nanos == 0 {
			return strconv.FormatInt(v.whole, 10)
		}
		exact := big.NewRat(int64(v.nanos), billion)
		return strings.TrimRight(exact.Add(exact, big.NewRat(v.whole, 1)).FloatString(9), "0")
	case sizeValue:
		return sizeString(v.whole)
	case textValue:
		if v.text == "unknown" || ParseValue(v.text).kind != textValue {
			return strconv.Quote(v.text)
		}
		return prose.Name(v.text)
	default:
		return "unknown"
	}
}

func (v Value) isQuantity() bool { return v.kind == numberValue || v.kind == sizeValue }

// compareValues orders all values, by type first.
func compareValues(a, b Value) int {
	switch {
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.whole != b.whole:
		return cmp.Compare(a.whole, b.whole)
	case a.nanos != b.nanos:
		return cmp.Compare(a.nanos, b.nanos)
	}
	return strings.Compare(a.text, b.text)
}

// The bounds keep big.Rat from being asked for 1e999999999.
var decimalPattern = regexp.MustCompile(`^[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,2})?$`)

func parseDecimal(text string) (*big.Rat, bool) {
	text = strings.TrimSpace(text)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return new(big.Rat).SetInt64(n), true
	}
	if !decimalPattern.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// roundedTimes returns the integer nearest to x times factor; a half goes up.
func roundedTimes(x *big.Rat, factor int64) *big.Int {
	twice := new(big.Int).Mul(x.Num(), big.NewInt(factor))
	twice.Lsh(twice, 1).Add(twice, x.Denom())
	return twice.Div(twice, new(big.Int).Lsh(x.Denom(), 1))
}
