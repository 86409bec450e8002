package python

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/internal/prose"
)

// String is str(v).
func (v Value) String() string {
	if text, ok := v.Text(); ok {
		return text
	}
	return v.Repr()
}

// Repr is repr(v).
func (v Value) Repr() string { return string(v.write(nil, Value.scalarRepr, ", ", ": ")) }

// Brief returns the start of the value as JSON, on one line, for a message.
func (v Value) Brief() string {
	const longest = 80
	text := string(v.write(nil, Value.scalarJSON, ", ", ": "))
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return prose.Line(text)
}

func (v Value) write(out []byte, scalar func(Value) string, comma, colon string) []byte {
	switch held := v.held.(type) {
	case []Value:
		out = append(out, '[')
		for i, item := range held {
			if i > 0 {
				out = append(out, comma...)
			}
			out = item.write(out, scalar, comma, colon)
		}
		return append(out, ']')
	case []Field:
		out = append(out, '{')
		for i, field := range held {
			if i > 0 {
				out = append(out, comma...)
			}
			out = append(append(out, scalar(Str(field.Key))...), colon...)
			out = field.Value.write(out, scalar, comma, colon)
		}
		return append(out, '}')
	}
	return append(out, scalar(v)...)
}

func (v Value) scalarRepr() string {
	switch held := v.held.(type) {
	case bool:
		if held {
			return "True"
		}
		return "False"
	case *big.Int:
		return held.String()
	case float64:
		return floatRepr(held)
	case string:
		return quote(held)
	}
	return "None"
}

func floatRepr(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size < 1e-4 && size > 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func quote(text string) string {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	out := []byte{byte(mark)}
	for _, r := range text {
		switch {
		case r == mark || r == '\\':
			out = append(out, '\\', byte(r))
		case unicode.IsPrint(r):
			out = utf8.AppendRune(out, r)
		default:
			out = append(out, escape(r)...)
		}
	}
	return string(append(out, byte(mark)))
}

func escape(r rune) string {
	switch {
	case r == '\n':
		return `\n`
	case r == '\r':
		return `\r`
	case r == '\t':
		return `\t`
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

// ascii is ascii(v).
func (v Value) ascii() string {
	var b strings.Builder
	for _, r := range v.Repr() {
		if r < utf8.RuneSelf {
			b.WriteRune(r)
		} else {
			b.WriteString(escape(r))
		}
	}
	return b.String()
}
