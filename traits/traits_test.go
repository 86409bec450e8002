package traits_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/traits"
	"github.com/muster/muster/traits/traitstest"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(250, 1000)) }

func TestStandardNamesAreSortedAndPass(t *testing.T) {
	names := slices.Collect(traits.Standard())
	if len(names) != 377 || !slices.IsSorted(names) {
		t.Errorf("got %d names, sorted: %v; want 377, sorted", len(names), slices.IsSorted(names))
	}
	for _, name := range names {
		if warning, err := traits.CheckName(name); warning != "" || err != nil {
			t.Errorf("CheckName(%q) = %q, %v", name, warning, err)
		}
	}
}

func TestCheckName(t *testing.T) {
	for _, c := range []struct{ name, warning, fault string }{
		{name: "CUSTOM_GPU"},
		{name: "CUSTOM_" + strings.Repeat("A", 248)},
		{name: "BOOT_MODE_UEFI", warning: "neither standard nor CUSTOM_*"},
		{name: "CUSTOM_", warning: "neither standard"},
		{name: "STORAGE_DISK_SDS", warning: `did you mean "STORAGE_DISK_SSD"`},
		{name: "", fault: "empty"},
		{name: "CUSTOM_" + strings.Repeat("A", 249), fault: "at most 255"},
		{name: "hw_cpu_x86_avx2", fault: "as in HW_CPU_X86_AVX2"},
		{name: "fast nic", fault: "as in CUSTOM_FAST_NIC"},
	} {
		warning, err := traits.CheckName(c.name)
		if (warning == "") != (c.warning == "") || !strings.Contains(warning, c.warning) {
			t.Errorf("CheckName(%q) warns %q, want %q", c.name, warning, c.warning)
		}
		if errors.Is(err, source.Invalid) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("CheckName(%q) fails with %v, want %q", c.name, err, c.fault)
		}
	}
}

func TestCustom(t *testing.T) {
	for text, want := range map[string]string{
		"gold": "CUSTOM_GOLD", "bm.-_large": "CUSTOM_BM_LARGE", "CUSTOM_X": "CUSTOM_CUSTOM_X", "-café": "CUSTOM__CAF_",
	} {
		if got := traits.Custom(text); got != want {
			t.Errorf("Custom(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestSetAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.SliceOf(traitstest.Name()).Draw(t, "a"), rapid.SliceOf(traitstest.Name()).Draw(t, "b")
		given := slices.Clone(a)
		x, y, name := traits.NewSet(a...), traits.NewSet(b...), traitstest.Name().Draw(t, "name")
		inA, inB := slices.Contains(a, name), slices.Contains(b, name)
		if x.Has(name) != inA || x.Union(y).Has(name) != (inA || inB) || x.Without(y).Has(name) != (inA && !inB) {
			t.Errorf("%v and %v disagree with their lists on %s", x, y, name)
		}
		want := slices.Compact(slices.Sorted(slices.Values(a)))
		if got := slices.Collect(x.All()); !slices.Equal(got, want) || x.Len() != len(want) || !slices.Equal(a, given) {
			t.Errorf("NewSet(%v) holds %v, and left its input as %v", given, got, a)
		}
		if x.Equal(y) != (x.String() == y.String()) {
			t.Errorf("Equal and String disagree on %v and %v", x, y)
		}
	})
}

func TestParseRequirement(t *testing.T) {
	for _, c := range []struct {
		values []string
		want   string
		kind   source.Kind
	}{
		{values: []string{" A , !B "}, want: "A !B"},
		{values: []string{"!!B"}, want: "!B"},
		{values: []string{"in:B, A", "!A", "in:A,B"}, want: "!A in:A,B"},
		{values: []string{"in:A"}, want: "A"},
		{values: []string{"A,,B"}, kind: source.Invalid},
		{values: []string{"!"}, kind: source.Invalid},
		{values: []string{"in:"}, kind: source.Invalid},
		{values: []string{"in:A,!B"}, kind: source.Invalid},
		{values: []string{"!in:A,B"}, kind: source.Invalid},
		{values: []string{"A,in:B,C"}, kind: source.Invalid},
		{values: []string{"a"}, kind: source.Invalid},
		{values: []string{"A,!A"}, kind: source.Conflict},
		{values: []string{"in:A,B", "!A,!B"}, kind: source.Conflict},
	} {
		got, err := traits.ParseRequirement(c.values...)
		if kind, _ := errors.AsType[source.Kind](err); kind != c.kind || got.String() != c.want {
			t.Errorf("ParseRequirement(%q) = %q, %v; want %q, %q", c.values, got, err, c.want, c.kind)
		}
	}
}

func TestContradictionMeansNoSetMatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		terms := rapid.SliceOfN(traitstest.Term(), 0, 6).Draw(t, "terms")
		var named traits.Set
		for _, term := range terms {
			named = named.Union(term.Names())
		}
		requirement, err := traits.NewRequirement(terms...)
		possible := false
		for _, set := range subsets(named) {
			meets := !slices.ContainsFunc(terms, func(term traits.Term) bool {
				return slices.ContainsFunc(slices.Collect(term.Names().All()), set.Has) == term.Forbidden()
			})
			possible = possible || meets
			if err == nil && requirement.Matches(set) != meets {
				t.Errorf("%v matches %v: want %v", requirement, set, meets)
			}
		}
		if _, contradicts := errors.AsType[*traits.ContradictionError](err); contradicts == possible {
			t.Errorf("some set meets %v: %v, but the error is %v", terms, possible, err)
		}
	})
}

func subsets(of traits.Set) []traits.Set {
	sets := []traits.Set{{}}
	for name := range of.All() {
		for _, set := range sets {
			sets = append(sets, set.Union(traits.NewSet(name)))
		}
	}
	return sets
}

func TestJoinedTermsAreBoth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, set := traitstest.Requirement().Draw(t, "a"), traitstest.Requirement().Draw(t, "b"), traitstest.Set().Draw(t, "set")
		both, err := traits.NewRequirement(slices.Concat(a.Terms(), b.Terms())...)
		if got, want := err == nil && both.Matches(set), a.Matches(set) && b.Matches(set); got != want {
			t.Errorf("(%v) and (%v) match %v: %v, want %v", a, b, set, got, want)
		}
		if swapped, _ := traits.NewRequirement(slices.Concat(b.Terms(), a.Terms())...); !swapped.Equal(both) {
			t.Errorf("the order of terms matters: %v or %v", both, swapped)
		}
	})
}

func TestMatcherAgreesWithTerms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom([]int{0, 3, 64, 65, 130}).Draw(t, "n")
		terms, set := rapid.SliceOfN(traitstest.Term(), n, n).Draw(t, "terms"), traitstest.Set().Draw(t, "set")
		want := append([]uint64{7}, make([]uint64, (n+63)/64)...)
		for i, term := range terms {
			if term.Matches(set) {
				want[1+i/64] |= 1 << (i % 64)
			}
		}
		if diff := cmp.Diff(want, traits.NewMatcher(terms...).AppendMatches([]uint64{7}, set)); diff != "" {
			t.Error(diff)
		}
	})
}

func FuzzParseRequirement(f *testing.F) {
	f.Add("A,!B", "in:C,D")
	f.Add("!!A", "in:")
	f.Fuzz(func(t *testing.T, a, b string) {
		requirement, err := traits.ParseRequirement(a, b)
		if err != nil {
			return
		}
		again, err := traits.ParseRequirement(strings.Fields(requirement.String())...)
		if err != nil || !again.Equal(requirement) {
			t.Errorf("%q reads back as %q, %v", requirement, again, err)
		}
	})
}
