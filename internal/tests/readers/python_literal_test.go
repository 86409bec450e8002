package readers

import (
	"strings"
	"testing"

	"github.com/muster/muster/internal/python"
)

func TestParseLiteral(t *testing.T) {
	for text, want := range map[string]string{
		`{'a': [1, -2.5, None, True], u'b': "it's", 'c': {}}`: `{"a":[1,-2.5,null,true],"b":"it's","c":{}}`,
		`' \xe9\u0148\'\\ '`:      `" éň'\\ "`,
		`{"a": null, "b": false}`: `{"a":null,"b":false}`,
	} {
		if got, ok := python.ParseLiteral(text); !ok || string(got.JSON()) != want {
			t.Errorf("%s gives %s, %t", text, got.JSON(), ok)
		}
	}
	for _, text := range []string{"", "{'a': 1", "{'a' 1}", "{1: 2}", "{'a': 1, 'a': 2}", "[1 2]", "[1,]", "'a", "[] x", "f()", strings.Repeat("[", 100_000)} {
		if got, ok := python.ParseLiteral(text); ok || !got.IsNone() {
			t.Errorf("%.20s gives %s", text, got.JSON())
		}
	}
}

func FuzzALiteralReadsBackAsPrinted(f *testing.F) {
	f.Add(`{'a': [1, -2.5e3, None, True], u'b': "it's \x00"}`)
	f.Fuzz(func(t *testing.T, text string) {
		value, ok := python.ParseLiteral(text)
		if !ok || strings.Contains(value.Repr(), "inf") {
			return
		}
		if again, ok := python.ParseLiteral(value.Repr()); !ok || again.Repr() != value.Repr() {
			t.Errorf("%s reads back as %s", value.Repr(), again.Repr())
		}
	})
}
