package profile_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/profile/profiletest"
	"github.com/muster/muster/traits"
)

func atLeast(name, text string) profile.Condition {
	return profile.Property(name, profile.AtLeast(val(text)))
}

func atMost(name, text string) profile.Condition {
	return profile.Property(name, profile.AtMost(val(text)))
}

func is(name string, texts ...string) profile.Condition {
	var values []profile.Value
	for _, text := range texts {
		values = append(values, val(text))
	}
	return profile.Property(name, profile.Enum(values...))
}

// why returns "" for a condition that is met.
func why(c profile.Condition, m profile.Machine) string {
	for _, mismatch := range profile.Mismatches([]profile.Condition{c}, m) {
		return mismatch.String()
	}
	return ""
}

func TestConditionsAndTheirWords(t *testing.T) {
	m := profile.Machine{
		Traits:     traits.NewSet("CUSTOM_OLD"),
		Properties: props("memory", "32GiB", "cpus", "16", "cpu_arch", "AMD64", "model", "R7615"),
		Labels:     profile.NewLabels(map[string]string{"zone": "a", "gpus": "4.0", "resource_class": "bm.gold"}),
	}
	for _, c := range []struct {
		condition   profile.Condition
		reads, fail string
	}{
		{profile.Trait(traits.Has("CUSTOM_GPU")), "trait CUSTOM_GPU", "lacks trait CUSTOM_GPU"},
		{profile.Trait(traits.Lacks("CUSTOM_OLD")), "no trait CUSTOM_OLD", "has the forbidden trait CUSTOM_OLD"},
		{atLeast("memory", "64GiB").From("large"), "memory at least 64GiB, required by large", "has memory 32GiB, needs at least 64GiB (required by large)"},
		{is("cpus", "32", "16"), "cpus 16 or 32", ""},
		{is("cpu_arch", "x86-64"), "cpu_arch x86_64", ""},
		{atMost("storage", "1TB"), "storage at most 1TB", "has no known storage, needs at most 1TB"},
		{atMost("storage", "1TB").IfKnown(), "storage at most 1TB if known", ""},
		{profile.CompareProperty("cpus", profile.Less, num(16)), "cpus below 16", "has cpus 16, needs below 16"},
		{profile.CompareProperty("cpus", profile.GreaterOrEqual, num(16)), "cpus at least 16", ""},
		{profile.CompareProperty("model", profile.Containing, val("R7")), "model containing R7", ""},
		{profile.CompareProperty("model", profile.NotEquals, num(1)), "model other than 1", "has model R7615, needs other than 1"},
		{profile.Label("zone", "c", "b"), "label zone=b or c", "has label zone=a, needs b or c"},
		{profile.Label("rack", "r1"), "label rack=r1", "lacks label rack=r1"},
		{profile.HasLabel("rack"), "label rack", "lacks label rack"},
		{profile.LacksLabel("zone"), "no label zone", "has the forbidden label zone=a"},
		{profile.LabelNotIn("zone", "a", "b"), "no label zone=a or b", "has the forbidden label zone=a"},
		{profile.LabelNotIn("rack", "a"), "no label rack=a", ""},
		{profile.CompareLabel("gpus", profile.Equals, num(4)), "label gpus equal to 4", ""},
		{profile.CompareLabel("gpus", profile.Less, num(10)), "label gpus below 10", ""},
		{profile.CompareLabel("gpus", profile.Less, profile.Text("10")), `label gpus below "10"`, `has label gpus=4.0, needs below "10"`},
		{profile.CompareLabel("zone", profile.NotEquals, num(1)), "label zone other than 1", "has label zone=a, needs other than 1"},
		{profile.CompareLabel("rack", profile.NotEquals, val("x")), "label rack other than x", "lacks label rack other than x"},
		{profile.ResourceClass("CUSTOM_BM_GOLD"), "label resource_class known to Placement as CUSTOM_BM_GOLD", ""},
	} {
		if got := c.condition.String(); got != c.reads {
			t.Errorf("got %q, want %q", got, c.reads)
		}
		if got := why(c.condition, m); got != c.fail {
			t.Errorf("%v fails with %q, want %q", c.condition, got, c.fail)
		}
	}
}

func TestNominalAgainstMeasuredSize(t *testing.T) {
	node := profile.Machine{Properties: props("memory", "32700MiB", "storage", "960000000000B")}
	need := atLeast("memory", "32GiB")
	want := []profile.Mismatch{{Condition: need, Actual: val("32700MiB"), Short: val("68MiB")}}
	if diff := cmp.Diff(want, profile.Mismatches([]profile.Condition{need}, node)); diff != "" {
		t.Error(diff)
	}
	for _, c := range []struct {
		condition profile.Condition
		fail      string
	}{
		{need, "has memory 32700MiB, needs at least 32GiB: 68 MiB short"},
		{need.Within(num(1)), ""},
		{need.Within(val("0.2")), "has memory 32700MiB, needs at least 32GiB within 0.2%: 68 MiB short"},
		{need.Within(num(1)).Within(num(0)), "has memory 32700MiB, needs at least 32GiB: 68 MiB short"},
		{is("memory", "16GiB", "32GiB").Within(num(1)), ""},
		{atMost("memory", "31.7GiB").Within(num(1)), ""},
		{atLeast("storage", "960GB"), ""},
		{atLeast("storage", "960GiB"), "has storage 960GB, needs at least 960GiB: about 65.9 GiB short"},
	} {
		if got := why(c.condition, node); got != c.fail {
			t.Errorf("%v fails with %q, want %q", c.condition, got, c.fail)
		}
	}
}

func TestToleranceIsExactToTheByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nominal, percent := rapid.Int64Range(0, 1e15).Draw(t, "nominal"), rapid.Int64Range(1, 99).Draw(t, "percent")
		miss := nominal*percent/100 + rapid.Int64Range(-1, 1).Draw(t, "nudge")
		measured := max(0, nominal+miss*rapid.SampledFrom([]int64{-1, 1}).Draw(t, "side"))
		c := profile.Property("size", profile.Fixed(profile.Size(nominal, 1))).Within(num(percent))
		got := c.Met(profile.Machine{Properties: props().With("size", profile.Size(measured, 1))})
		if want := max(measured-nominal, nominal-measured)*100 <= nominal*percent; got != want {
			t.Errorf("%d bytes meet %v: %v, want %v", measured, c, got, want)
		}
	})
}

func TestResourceClassAgreesWithCustom(t *testing.T) {
	text := rapid.StringMatching(`[aAb1_.é]{1,4}`)
	rapid.Check(t, func(t *rapid.T) {
		has, wanted := text.Draw(t, "has"), traits.Custom(text.Draw(t, "wanted"))
		m := profile.Machine{Labels: profile.NewLabels(map[string]string{profile.ResourceClassLabel: has})}
		if !profile.ResourceClass(traits.Custom(has)).Met(m) || profile.ResourceClass(wanted).Met(m) != (traits.Custom(has) == wanted) {
			t.Errorf("the class %q is misjudged against itself or %s", has, wanted)
		}
	})
}

// Names and values here are the very words that conditions are made of.
func TestDifferentConditionsNeverReadAlike(t *testing.T) {
	words := []string{"trait", "label", "no", "nothing", "unknown", "or", "and", "with", "below", "disk", "only", "any", "a", "a=a", "1", "0B", ""}
	seen := map[string]string{}
	add := func(c profile.Condition, recipe ...any) {
		text, id := c.String(), fmt.Sprintf("%q", recipe)
		if other, taken := seen[text]; taken && other != id {
			t.Errorf("%s and %s both read %s", other, id, text)
		}
		seen[text] = id
	}
	for _, a := range words {
		add(profile.Trait(traits.Has(a)), "has", a)
		add(profile.Trait(traits.Lacks(a)), "lacks", a)
		add(profile.HasLabel(a), "exists", a)
		add(profile.HasLabel(a).IfKnown(), "maybe exists", a)
		add(profile.LacksLabel(a), "absent", a)
		add(profile.Label(a), "label of none", a)
		add(profile.Property(a, profile.Enum()), "property of none", a)
		add(profile.Property(a, profile.Constraint{}), "known", a)
		add(profile.Property(a, profile.Fixed(num(1))), "number", a)
		add(profile.Property(a, profile.Fixed(gib(0))), "size", a)
		add(profile.NoDevice(a), "none", a)
		add(profile.AnyDevice(a), "any", a)
		add(profile.AllDevices(a), "all", a)
		for _, b := range words {
			text := profile.Property(a, profile.Fixed(profile.Text(b)))
			add(text, "property", a, b)
			add(profile.Label(a, b), "label", a, b)
			add(profile.Label(a, b).IfKnown(), "maybe label", a, b)
			add(profile.LabelNotIn(a, b), "notin", a, b)
			add(profile.CompareLabel(a, profile.Less, profile.Text(b)), "label below", a, b)
			add(profile.CompareProperty(a, profile.Less, profile.Text(b)), "below", a, b)
			for _, c := range words {
				add(profile.NoDevice(c, text), "none with", a, b, c)
				add(profile.NoDevice("disk", text, profile.CompareProperty(c, profile.Less, profile.Text(a))), "none with two", a, b, c)
			}
		}
	}
}

func TestMatcherAndMismatchesAgreeWithMet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom([]int{0, 1, 5, 5, 5, 5, 5, 100}).Draw(t, "n")
		conditions, m := rapid.SliceOfN(profiletest.Condition(), n, n).Draw(t, "conditions"), profiletest.Machine().Draw(t, "machine")
		matcher := profile.NewMatcher(conditions...)
		bits := matcher.AppendMatches([]uint64{7}, m)
		if bits[0] != 7 || len(bits) != 1+(matcher.Len()+63)/64 || matcher.Bit(profile.HasLabel("other")) != -1 {
			t.Fatalf("got the words %v for %d tests", bits, matcher.Len())
		}
		for _, c := range conditions {
			bit := matcher.Bit(c.From("elsewhere"))
			if set := bits[1+bit/64]>>(bit%64)&1 == 1; set != c.Met(m) || (why(c, m) == "") != set {
				t.Errorf("%v: the bit is %v, Met is %v, and the mismatch is %q", c, set, c.Met(m), why(c, m))
			}
		}
	})
}

func everyKind() ([]profile.Condition, profile.Machine) {
	ssd := is("type", "ssd")
	conditions := []profile.Condition{
		profile.Trait(traits.Has("CUSTOM_GPU")), atLeast("memory", "64GiB"), is("cpus", "16", "32"), profile.Label("zone", "a", "b"),
		atLeast("memory", "32GiB").Within(num(1)), profile.LabelNotIn("zone", "c"), profile.LacksLabel("old"),
		profile.CompareLabel("gpus", profile.Greater, num(1)), profile.CompareLabel("zone", profile.Greater, num(1)),
		profile.ResourceClass("CUSTOM_BM_GOLD"), profile.NoDevice(profile.Disk, ssd),
		profile.DistinctDevices(profile.AnyDevice(profile.Disk), profile.AnyDevice(profile.Disk, ssd)),
	}
	m := withDisks(props("type", "ssd"), props("type", "hdd"))
	m.Traits, m.Properties = traits.NewSet("CUSTOM_GPU", "CUSTOM_A"), props("memory", "64GiB", "cpus", "32", "storage", "1TB")
	m.Labels = profile.NewLabels(map[string]string{"zone": "a", "gpus": "2.5e0", "resource_class": "bm.gold"})
	return conditions, m
}

func TestMatchingAllocatesNothing(t *testing.T) {
	conditions, m := everyKind()
	matcher, bits := profile.NewMatcher(conditions...), make([]uint64, 0, 1)
	if n := testing.AllocsPerRun(10, func() {
		bits = matcher.AppendMatches(bits[:0], m)
		for _, c := range conditions {
			c.Met(m)
		}
	}); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func BenchmarkMatcher(b *testing.B) {
	conditions, m := everyKind()
	for _, n := range []int{4, len(conditions)} {
		b.Run(fmt.Sprint("conditions=", n), func(b *testing.B) {
			matcher, bits := profile.NewMatcher(conditions[:n]...), make([]uint64, 0, 1)
			b.ReportAllocs()
			for b.Loop() {
				bits = matcher.AppendMatches(bits[:0], m)
			}
		})
	}
}

func TestMalformedConditions(t *testing.T) {
	_, m := everyKind()
	disk := profile.AnyDevice(profile.Disk)
	for cause, c := range map[string]profile.Condition{
		"zero Condition":     {},
		"has no name":        profile.Label("", "a"),
		"admits no value":    profile.Property("cpus", profile.Range(num(2), num(1))),
		"only A-Z":           profile.Trait(traits.Has("gpu")),
		"can be unknown":     profile.Trait(traits.Has("CUSTOM_GPU")).IfKnown(),
		"numbers or sizes":   is("cpu_arch", "x86_64").Within(num(1)).IfKnown(),
		"below 100 percent":  atLeast("cpus", "1").Within(num(100)),
		"no operator ~":      profile.CompareLabel("zone", "~", val("a")),
		"operand is unknown": profile.CompareProperty("cpus", profile.NotEquals, profile.Value{}),
		"only a text":        profile.CompareProperty("cpus", profile.Containing, num(3)),
		"with a size":        profile.CompareLabel("gpus", profile.Less, gib(1)),
		"at least one value": profile.LabelNotIn("zone"),
		"becomes CUSTOM_":    profile.ResourceClass("bm.gold"),
		"whole number":       profile.CountDevices(profile.Disk, profile.AtLeast(val("0.5"))),
		"on its properties":  profile.NoDevice(profile.Disk, profile.HasLabel("zone")),
		"lists none":         profile.DistinctDevices(),
		"of one kind":        profile.DistinctDevices(disk, profile.AnyDevice(profile.NIC)),
		"minimum count":      profile.DistinctDevices(disk, profile.AllDevices(profile.Disk)),
	} {
		if err := profile.CheckConditions([]profile.Condition{c}); !errors.Is(err, source.Invalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v is refused with %v, want %q", c, err, cause)
		}
		if c.Met(m) || profile.NewMatcher(c).AppendMatches(nil, m)[0] != 0 || why(c, m) == "" {
			t.Errorf("%v is met", c)
		}
	}
}

func TestConflicts(t *testing.T) {
	ssd, hdd, two := is("type", "ssd"), is("type", "hdd"), profile.AtLeast(num(2))
	for want, conditions := range map[string][]profile.Condition{
		"both cpus at least 8, and cpus at most 4":           {atLeast("cpus", "8"), atMost("cpus", "9"), atMost("cpus", "4")},
		"cpus 1 or 2, and cpus 2 or 3, and cpus 1 or 3":      {is("cpus", "1", "2"), is("cpus", "2", "3"), is("cpus", "1", "3")},
		"both cpus at least 4, and cpus below 4":             {atLeast("cpus", "4"), profile.CompareProperty("cpus", profile.Less, num(4))},
		"both label zone, and no label zone":                 {profile.HasLabel("zone"), profile.LacksLabel("zone")},
		"both label zone=a, and no label zone=a":             {profile.Label("zone", "a"), profile.LabelNotIn("zone", "a")},
		"as CUSTOM_A, and label resource_class":              {profile.ResourceClass("CUSTOM_A"), profile.ResourceClass("CUSTOM_B")},
		"required and forbidden, by large and raid":          {profile.Trait(traits.Has("A")).From("large"), profile.Trait(traits.Lacks("A")).From("raid")},
		"both type hdd, and type ssd, on one disk":           {profile.AnyDevice("disk", ssd, hdd)},
		"and no disk with type ssd":                          {profile.AnyDevice("disk", ssd, atLeast("size", "1TB")), profile.NoDevice("disk", ssd)},
		"only disks with type ssd, and at least 1 disk with": {profile.AllDevices("disk", ssd), profile.AnyDevice("disk", hdd)},
		"and at most 2 disks": {
			profile.DistinctDevices(profile.CountDevices("disk", two, ssd), profile.AnyDevice("disk")), profile.CountDevices("disk", profile.AtMost(num(2))),
		},
	} {
		if err := profile.CheckConditions(conditions); !errors.Is(err, source.Conflict) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoConflictWhereAMachineMeetsAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := profiletest.Machine().Draw(t, "machine")
		conditions := slices.DeleteFunc(rapid.SliceOfN(profiletest.Condition(), 20, 20).Draw(t, "conditions"), func(c profile.Condition) bool { return !c.Met(m) })
		if err := profile.CheckConditions(conditions); err != nil {
			t.Error(err)
		}
	})
}

func TestEveryConflictOnASizeIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var conditions []profile.Condition
		for range rapid.IntRange(2, 4).Draw(t, "n") {
			c := profile.Property("memory", profiletest.Constraint("memory").Draw(t, "constraint"))
			conditions = append(conditions, rapid.SampledFrom([]profile.Condition{
				c, c.Within(num(50)), profile.CompareProperty("memory", profile.NotEquals, gib(2)), profile.CompareProperty("memory", profile.Less, gib(3)),
			}).Draw(t, "form"))
		}
		possible := false
		for quarter := range int64(50) {
			m := profile.Machine{Properties: props().With("memory", profile.Size(quarter, profile.GiB/4))}
			possible = possible || len(profile.Mismatches(conditions, m)) == 0
		}
		if err := profile.CheckConditions(conditions); (err == nil) != possible {
			t.Errorf("some size meets %v: %v, but the error is %v", conditions, possible, err)
		}
	})
}
