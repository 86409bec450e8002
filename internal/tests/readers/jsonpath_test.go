package readers

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/muster/muster/internal/jsonpath"
	"github.com/muster/muster/internal/python"
)

func find(t testing.TB, text string) string {
	t.Helper()
	root, err := python.From(json.RawMessage(`{"n":7,"l":[1,2,3],"m":{"z":1,"x.y":2,"a-b":null},"d":[{"k":1,"j":2},{"k":3}]}`))
	if err != nil {
		t.Fatal(err)
	}
	path, err := jsonpath.Parse(text)
	if err != nil {
		return "refused: " + err.Error()
	}
	found, err := path.Find(root)
	if err != nil {
		return "failed: " + err.Error()
	}
	return string(python.List(found...).JSON())
}

func TestFind(t *testing.T) {
	for path, want := range map[string]string{
		"$.n": "[7]", "l": "[[1,2,3]]", "l[*]": "[1,2,3]", "l[-1]": "[3]", "l[3]": "[]", "l[1:]": "[2,3]", "n[*]": "[7]", "l.*": "[]",
		"m.*": "[1,2,null]", `m."x.y"`: "[2]", "m.a-b": "[null]", "m.z,'x.y'": "[1,2]", "$..k": "[1,3]", "n|n": "[7,7]",
		"d[*] where j.k": "[1]", "m.z.`parent`.a-b": "[null]", "absent.n": "[]",
		"n[0]":      "failed: a whole number has no item 0",
		"l[-4]":     "failed: a list of length 3 has no item -4",
		"m.a-b[*]":  "failed: null has no items",
		"n&n":       "failed: jsonpath-rw does not implement &",
		"`parent`":  "failed: `parent` goes above the root",
		"d[?(@.k)]": "refused: this dialect of JSONPath has no [?(...)] filters",
		"l.0":       "refused: 0 is out of place: write [0] for an index, and quote a name that starts with a digit",
		"l[::2]":    `refused: ":" is out of place`,
		"m.":        "refused: it ends too early",
		"m['z":      "refused: a quote is not closed",

		strings.Repeat("($|$).", 40) + "n": "failed: the path takes more than 2000000 steps",
	} {
		if got := find(t, path); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add("$..d[*] where j.k|(m['z',\"x.y\"][-1:].`parent`)")
	f.Fuzz(func(t *testing.T, path string) {
		plain := find(t, path)
		if len(path) < 4000 && strings.HasPrefix(plain, "[") && find(t, "("+path+")") != plain {
			t.Errorf("parentheses change the meaning of %q", path)
		}
	})
}
