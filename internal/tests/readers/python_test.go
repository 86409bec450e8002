package readers

import (
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/internal/python"
)

func TestFormat(t *testing.T) {
	v := parse(t, `{"n":7.0,"big":1234567,"disks":[{"name":"sda"},null,true],"1":"one","it":"it's"}`)
	for template, want := range map[string]string{
		"{v[n]} {{x}}":           "7.0 {x}",
		"{v[disks]}":             "[{'name': 'sda'}, None, True]",
		"{v[disks][0][name][0]}": "s",
		"{v[it]!r}":              `"it's"`,
		"{v[big]:012,}":          "0,001,234,567",
		"{v[n]:>{w}.2f}":         "   7.00",
		"{v[1]}":                 `there is no key "1"`,
		"{v[disks][-1]}":         `a list has no item "-1"`,
		"{v.n}":                  `a map has no attribute "n"`,
		"{v[it]:d}":              `the format "d" does not suit text`,
		"{v[n]":                  "a { is not closed; write {{ for a brace",
	} {
		got, err := formatWith(template, v)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", template, got, want)
		}
	}
	if _, err := formatWith(strings.Repeat("{v}", 20), python.Str(strings.Repeat("x", 1<<20))); !errors.Is(err, python.ErrTooLong) {
		t.Errorf("20 MiB of text gives %v", err)
	}
}

func TestPatternsAreRefusedByName(t *testing.T) {
	for pattern, want := range map[string]string{
		`a(?=b)`: "lookahead", `(?!a)`: "lookahead", `(?<!a)b`: "lookbehind", `(a)\1`: "a backreference", `(?P<n>a)(?P=n)`: "a backreference",
		`(a)?(?(1)b)`: "a conditional group", `(?>a)`: "an atomic group", `a*+`: "a possessive repeat",
		`\N{DASH}`: "a character's Unicode name", `a{1001}`: "more than 1,000 repeats", `(a{99}){99}`: "more than 1,000 repeats or levels",
	} {
		_, err := python.Search(pattern)
		if refusal, ok := errors.AsType[*python.UnsupportedError](err); !ok || refusal.Feature != want {
			t.Errorf("%s gives %v, want a refusal of %s", pattern, err, want)
		}
	}
}

func TestPatternsMeanWhatTheyDoInPython(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{`a$`, "a\n", true}, {`a\Z`, "a\n", false}, {`^\w+$`, "é٣", true}, {`(?a)\w`, "é", false}, {`^a{,2}$`, "", true},
		{`^[[:alpha:]]$`, "b", false}, {`{x\[y\]}`, "{x[y]}", true}, {"(?x) a b # c", "ab", true}, {`\bvmx\b`, "['vmx']", true},
	} {
		if pattern, err := python.Search(c.pattern); err != nil || pattern.MatchString(c.text) != c.want {
			t.Errorf("%s in %q is not %t (error %v)", c.pattern, c.text, c.want, err)
		}
	}
}

func TestFromRefusesACycle(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = cycle
	if _, err := python.From(cycle); err == nil {
		t.Error("no error")
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("{v[a][0]!r:*^{w}} {{ {v[n]:+08,.2f}")
	v := parse(f, `{"a":["x",-3],"n":1234.5}`)
	f.Fuzz(func(t *testing.T, template string) {
		_, err := formatWith(template, v)
		if _, malformed := python.References(template); malformed != nil && err == nil {
			t.Errorf("%q was formatted although %v", template, malformed)
		}
		escaped := strings.NewReplacer("{", "{{", "}", "}}").Replace(template)
		if got, err := formatWith(escaped, v); err != nil || got != template {
			t.Errorf("%q gives %q, %v", escaped, got, err)
		}
	})
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)^(?P<n>a|[^\d-])+?\x41{,2}$`, "aA")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		search, err := python.Search(pattern)
		match, matchErr := python.Match(pattern)
		if err == nil && matchErr == nil && match.MatchString(text) && !search.MatchString(text) {
			t.Errorf("%q matches %q, but is not found in it", pattern, text)
		}
	})
}
