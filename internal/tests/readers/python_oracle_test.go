package readers

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/muster/muster/internal/python"
	"github.com/muster/muster/internal/testkit/testoracle"
)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func maybe(r *rand.Rand, oneIn int, choices ...string) string {
	if r.IntN(oneIn) > 0 {
		return ""
	}
	return pick(r, choices...)
}

func parse(t testing.TB, text string) python.Value {
	t.Helper()
	v, err := python.From(json.RawMessage(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// formatWith binds v to the value and w to 7, as the oracle does.
func formatWith(template string, v python.Value) (string, error) {
	return python.Format(template, func(reference python.Reference) (python.Value, error) {
		root, ok := map[string]python.Value{"v": v, "w": python.Int(7)}[reference.Root]
		if !ok {
			return root, python.ErrMissingKey
		}
		return root.Follow(reference.Steps)
	})
}

func TestFormatAgreesWithPython(t *testing.T) {
	testoracle.Require(t)
	type question struct {
		Template string          `json:"template"`
		Value    json.RawMessage `json:"value"`
	}
	r := rand.New(rand.NewPCG(1, 1))
	questions := make([]question, 30_000)
	for i := range questions {
		value := pick(r, `0`, `65`, `-1234567`, `123456789012345678901234567890`, `true`, `null`, `0.0`, `-0.0`, `2.5`, `100.0`,
			`-0.00004`, `1234567.891`, `1e16`, `9999.96`, `1e999`, `"text"`, `"it's é\n\u0001😀"`, `"'\""`, `[1,"a",[null]]`, `{"k":{"1":2.0},"a:b":"}"}`)
		template := "{v" + maybe(r, 8, "!r", "!s", "!a") + ":" + maybe(r, 3, "<", ">", "^", "=", "*^", "0=", "0<", "é>") +
			maybe(r, 4, "+", "-", " ") + maybe(r, 10, "z") + maybe(r, 6, "#") + maybe(r, 4, "0") + maybe(r, 2, "1", "8", "12", "{w}") +
			maybe(r, 4, ",", "_") + maybe(r, 3, ".0", ".1", ".3", ".{w}") + maybe(r, 2, strings.Split("bcdeEfFgGnosxX%q", "")...) + "}"
		if i%3 == 0 {
			template = ""
			for range 1 + r.IntN(5) {
				template += pick(r, "{v", "{v", "{v}", "}", "}", "{", "{{", "}}", "[0]", "[2]", "[k]", "[1]", "[a:b]", "[-1]", "[]", "[", ".q", "!r", "!", ":", "x", "{v[k]}", "{v[2][0]}")
			}
		}
		questions[i] = question{template, json.RawMessage(value)}
	}
	worked := 0
	for i, want := range testoracle.Ask[*string](t, "testdata/python_oracle.py", questions) {
		q := questions[i]
		got, err := formatWith(q.Template, parse(t, string(q.Value)))
		if want == nil && err == nil {
			t.Errorf("%q of %s = %q, but Python raises an exception", q.Template, q.Value, got)
		} else if want != nil && (err != nil || got != *want) {
			t.Errorf("%q of %s = %q, %v; Python gives %q", q.Template, q.Value, got, err, *want)
		}
		if want != nil {
			worked++
		}
	}
	if worked < len(questions)/4 {
		t.Errorf("only %d templates were valid", worked)
	}
}

func TestPatternsAgreeWithPython(t *testing.T) {
	testoracle.Require(t)
	type question struct {
		Pattern string   `json:"pattern"`
		Texts   []string `json:"texts"`
	}
	r := rand.New(rand.NewPCG(2, 2))
	questions := make([]question, 10_000)
	for i := range questions {
		pattern := maybe(r, 4, "(?i)", "(?s)", "(?m)", "(?x)", "(?a)", "(?ix)", "^")
		for range 1 + r.IntN(4) {
			pattern += pick(r, "a", "a", "b", "A", "1", ".", " ", "#", "-", "]", "{", "}", "|", "(", ")", "[", "[^", `\`, "^", `\A`, `\Z`, `\n`,
				`\d`, `\D`, `\w`, `\s`, `\S`, `\.`, `\x61`, `\u00e9`, `\141`, `\0`, `\q`, `\z`, `\pL`, "[a-b]", "[b-a]", "[]a]", "[a-]", `[\d-]`, `[\d-a]`,
				`[^\S ]`, `[\b]`, "[[:alpha:]]", "(a|b)", "(?:ab)", "(?P<n>a)", "(?<n>a)", "(?i:a)", "(?-i:a)", "(?#c)", "(?i)", "()") +
				maybe(r, 3, "*", "+", "?", "*?", "{2}", "{,1}", "{1,}", "{,}", "{2,1}", "{01}", "{}", "**")
		}
		if i%50 == 0 {
			pattern += pick(r, `\W`, `[\Wa]`, `[^\W1]`)
		}
		questions[i] = question{pattern + maybe(r, 3, "$"), []string{"", "a", "A", "ab", "aab1", "b a", "a\n", "a\nb", "é٣", "a{}", ":]", "-\u00a0", "1.a"}}
	}
	matched := 0
	for i, want := range testoracle.Ask[*string](t, "testdata/python_oracle.py", questions) {
		q := questions[i]
		search, err := python.Search(q.Pattern)
		if _, refused := errors.AsType[*python.UnsupportedError](err); refused && strings.Contains(q.Pattern, `\1`) {
			continue
		}
		if (err != nil) != (want == nil) {
			t.Errorf("%q: error %v, but Python accepts it: %t", q.Pattern, err, want != nil)
		}
		if err != nil || want == nil {
			continue
		}
		match, _ := python.Match(q.Pattern)
		got := ""
		digit := map[bool]string{false: "0", true: "1"}
		for _, text := range q.Texts {
			got += digit[search.MatchString(text)] + digit[match.MatchString(text)]
		}
		if got != *want {
			t.Errorf("%q on %q gives %s, and in Python %s", q.Pattern, q.Texts, got, *want)
		}
		if strings.Contains(got, "1") {
			matched++
		}
	}
	if matched < len(questions)/5 {
		t.Errorf("only %d patterns matched anything", matched)
	}
}
