package profile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/profile/profiletest"
	"github.com/muster/muster/traits/traitstest"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func flexible() profile.Profile {
	return must(profile.New("flexible",
		profile.Dimension{Name: profile.Memory, Allowed: profile.Range(gib(2), gib(8)), Default: gib(4)},
		profile.Dimension{Name: profile.Storage, Allowed: profile.Enum(gib(1000), gib(160), gib(80))},
	))
}

func TestNewRefuses(t *testing.T) {
	one := profile.Fixed(num(1))
	for cause, d := range map[string]profile.Dimension{
		"no name":          {Allowed: one},
		"allows no value":  {Name: "x", Allowed: profile.Enum()},
		"needs a value":    {Name: "x"},
		"different types":  {Name: "x", Allowed: profile.Enum(num(1), gib(1))},
		"must be a size":   {Name: profile.Memory, Allowed: one},
		"must be a number": {Name: profile.CPUs, Allowed: profile.Fixed(gib(1))},
		"needs a default":  {Name: "x", Allowed: profile.AtMost(num(1))},
		"the default is 2": {Name: "x", Allowed: one, Default: num(2)},
	} {
		if _, err := profile.New("p", d); !errors.Is(err, source.Invalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if _, err := profile.New("p", profile.Dimension{Name: "x", Allowed: one}, profile.Dimension{Name: "x", Allowed: one}); !errors.Is(err, source.Duplicate) {
		t.Errorf("a repeated property gives %v", err)
	}
}

func TestProfileLaws(t *testing.T) {
	// Few properties, so that intersections are often not empty.
	generator := rapid.Custom(func(t *rapid.T) profile.Profile {
		dimensions := profiletest.Profile().Draw(t, "profile").Dimensions()
		p := must(profile.New("p", dimensions[rapid.IntRange(0, len(dimensions)).Draw(t, "from"):]...))
		p.Traits = traitstest.Set().Draw(t, "traits")
		return p
	})
	same := func(a, b profile.Profile) bool { return a.Contains(b) && b.Contains(a) }
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := generator.Draw(t, "a"), generator.Draw(t, "b"), generator.Draw(t, "c")
		ab, okAB := a.Intersect(b)
		ba, okBA := b.Intersect(a)
		bc, okBC := b.Intersect(c)
		left, okLeft := ab.Intersect(c)
		right, okRight := a.Intersect(bc)
		okLeft, okRight = okLeft && okAB, okRight && okBC
		aa, _ := a.Intersect(a)
		rebuilt, err := profile.New(ab.Name, ab.Dimensions()...)
		rebuilt.Traits = ab.Traits
		for law, holds := range map[string]bool{
			"commutative":           okAB == okBA && same(ab, ba),
			"associative":           okLeft == okRight && (!okLeft || same(left, right)),
			"idempotent":            aa.Equal(a),
			"within the type":       err == nil && rebuilt.Equal(ab),
			"a lower bound":         !okAB || a.Contains(ab) && b.Contains(ab),
			"the greatest one":      !a.Contains(c) || !b.Contains(c) || okAB && ab.Contains(c),
			"transitive":            !okLeft || a.Contains(left),
			"contains by intersect": a.Contains(b) == (okAB && same(ab, b)),
		} {
			if !holds {
				t.Errorf("not %s", law)
			}
		}
	})
}

func TestIntersectionDefaultsAndUnits(t *testing.T) {
	speed := func(unit string, first, last, usual int64) profile.Profile {
		return must(profile.New("p", profile.Dimension{Name: "speed", Unit: unit, Allowed: profile.Range(num(first), num(last)), Default: num(usual)}))
	}
	for want, other := range map[int64]profile.Profile{8: speed("Gbps", 1, 9, 2), 4: speed("Gbps", 1, 6, 4), 6: speed("Gbps", 1, 6, 1)} {
		if both, ok := speed("Gbps", 3, 9, 8).Intersect(other); !ok || both.Defaults().Get("speed") != num(want) {
			t.Errorf("the default is %v, want %d", both.Defaults().Get("speed"), want)
		}
	}
	if _, ok := speed("Gbps", 1, 9, 1).Intersect(speed("Mbps", 1, 9, 1)); ok || speed("Gbps", 1, 9, 1).Contains(speed("Mbps", 1, 9, 1)) {
		t.Error("numbers in different units were compared")
	}
}

func TestInstancesListOnlyWhatDiffers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := profiletest.Profile().Draw(t, "profile")
		instance := profiletest.Instance(p).Draw(t, "instance")
		size := must(p.Effective(instance))
		for name, usual := range p.Defaults().All() {
			if override := instance.Overrides.Get(name); override == usual || size.Get(name) != override && (override.Known() || size.Get(name) != usual) {
				t.Errorf("%s is %v, from the default %v and the override %v", name, size.Get(name), usual, override)
			}
		}
		if diff := cmp.Diff(instance, must(p.Instance(size))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestOverridesAreRefusedWithWhatIsAllowed(t *testing.T) {
	_, err := flexible().Instance(props("memory", "9GiB", "storag", "80GiB"))
	want := "the profile flexible allows memory 2GiB to 8GiB, not 9GiB\n" + `the profile flexible has no property storag to set; did you mean "storage"?`
	refused, ok := errors.AsType[*profile.OverrideError](err)
	if !ok || err.Error() != want || !errors.Is(err, source.Invalid) || !refused.Allowed.Equal(profile.Range(gib(2), gib(8))) {
		t.Errorf("got %v", err)
	}
	if _, err := flexible().Effective(profile.Instance{ProfileID: "other"}); !errors.Is(err, source.Dangling) {
		t.Errorf("an instance of another profile gives %v", err)
	}
}
