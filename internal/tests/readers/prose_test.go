package readers

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/prose"
)

func TestWording(t *testing.T) {
	names := func(text string) string { return prose.Names(strings.Fields(text)) }
	for _, c := range [][2]string{
		{prose.Name("né-1"), "né-1"},
		{prose.Name(""), `""`},
		{prose.Name("a b"), `"a b"`},
		{prose.Name("a,b"), `"a,b"`},
		{prose.Name("\x1b[2J"), `"\x1b[2J"`},
		{prose.Name("\xff"), `"\xff"`},
		{prose.Line("it's \"é\"\n\x1b\u202e"), `it's "é"\n\x1b\u202e`},
		{prose.Count(2, "switch"), "2 switches"},
		{prose.Count(2, "chassis"), "2 chassis"},
		{prose.Count(2, "rack"), "2 racks"},
		{names(""), ""},
		{names("a"), "a"},
		{names("a b"), "a and b"},
		{names("a b c d e f"), "a, b, c, d, e and f"},
		{names("a b c d e f g"), "a, b, c, d, e and 2 more"},
		{prose.List([]string{"a", "b", "c"}, strings.ToUpper, "or"), "A, B or C"},
		{prose.Count(0, "node"), "0 nodes"},
		{prose.Count(1, "node"), "1 node"},
		{prose.DidYouMean("cuont", slices.Values([]string{"count"})), `; did you mean "count"?`},
		{prose.DidYouMean("size", slices.Values([]string{"count"})), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestClosest(t *testing.T) {
	for _, c := range []struct{ name, known, want string }{
		{"trait", "traits labels", "traits"},
		{"lables", "traits labels", "labels"},
		{"Memory-MB", "memory_mb memory_gb", "memory_mb"},
		{"GPU", "CUSTOM_GPU CUSTOM_CPU", "CUSTOM_GPU"},
		{"CUSTOM_SSD", "CUSTOM_GPU", ""},
		{"r1", "r2", ""},
		{"R1", "r1 r2", "r1"},
		{"rack", "rock back", "back"},
		{"priorty", "priorities priority", "priority"},
		{"zone", "zone", ""},
		{"zone", "", ""},
	} {
		known := strings.Fields(c.known)
		for range 2 {
			if got := prose.Closest(c.name, slices.Values(known)); got != c.want {
				t.Errorf("%s among %v: got %q, want %q", c.name, known, got, c.want)
			}
			slices.Reverse(known)
		}
	}
}

func TestALongSizeIsRounded(t *testing.T) {
	for _, c := range []struct {
		exact string
		bytes float64
		want  string
	}{
		{"960GB", 960e9, "960GB"}, {"1536MiB", 1536 << 20, "1536MiB"}, {"32941864KiB", 32941864 << 10, "31.4GiB"},
		{"1048577KiB", 1048577 << 10, "1GiB"}, {"257000MiB", 257000 << 20, "251GiB"}, {"12345B", 12345, "12.1KiB"}, {"", 1 << 70, "1024EiB"},
	} {
		if got := prose.Size(c.exact, c.bytes); got != c.want {
			t.Errorf("%s is shown as %s, want %s", c.exact, got, c.want)
		}
	}
}
