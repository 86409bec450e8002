package profile_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/profile"
	"github.com/muster/muster/profile/profiletest"
)

// universe has every generated value, and one between and beyond each of them.
func universe() []profile.Value {
	values := []profile.Value{{}}
	for _, text := range []string{"x86_64", "aarch64", "ppc64le", "other"} {
		values = append(values, profile.Text(text))
	}
	for half := range int64(26) {
		values = append(values, profile.Size(half, profile.GiB/2), val(fmt.Sprint(float64(half)/2)))
	}
	return values
}

func TestConstraintLaws(t *testing.T) {
	values := universe()
	constraint := rapid.OneOf(
		profiletest.Constraint(profile.Memory), profiletest.Constraint(profile.Memory), profiletest.Constraint(profile.CPUs),
		profiletest.Constraint(profile.Arch), rapid.SampledFrom([]profile.Constraint{{}, profile.Enum()}),
	)
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := constraint.Draw(t, "a"), constraint.Draw(t, "b"), constraint.Draw(t, "c")
		both := a.Intersect(b)
		for _, v := range values {
			if both.Admits(v) != (a.Admits(v) && b.Admits(v)) {
				t.Errorf("the intersection %v is wrong about %v", both, v)
			}
		}
		for law, holds := range map[string]bool{
			"commutative":           both.Equal(b.Intersect(a)),
			"associative":           both.Intersect(c).Equal(a.Intersect(b.Intersect(c))),
			"idempotent":            a.Intersect(a).Equal(a),
			"zero is the identity":  a.Intersect(profile.Constraint{}).Equal(a),
			"empty admits none":     both.Empty() != slices.ContainsFunc(values, both.Admits),
			"contains by values":    a.Contains(b) != slices.ContainsFunc(values, func(v profile.Value) bool { return b.Admits(v) && !a.Admits(v) }),
			"contains by intersect": a.Contains(b) == both.Equal(b),
		} {
			if !holds {
				t.Errorf("not %s", law)
			}
		}
	})
}

func TestConstraintEdges(t *testing.T) {
	bytes := func(n int64) profile.Value { return profile.Size(n, profile.Byte) }
	long := profile.Enum(universe()...)
	for name, holds := range map[string]bool{
		"a range of one is fixed":     profile.Range(num(2), num(2)).Equal(profile.Enum(num(2), num(2))),
		"reversed ends":               profile.Range(num(3), num(2)).Empty(),
		"ends of two types":           profile.Range(num(1), gib(2)).Empty(),
		"ends of text":                profile.Range(val("a"), val("b")).Empty(),
		"no size is negative":         profile.AtLeast(bytes(0)).Contains(profile.AtMost(gib(1))),
		"a number can be":             !profile.AtLeast(num(0)).Contains(profile.AtMost(num(1))),
		"an enum holds a short range": profile.Enum(bytes(1), bytes(2)).Contains(profile.Range(bytes(1), bytes(2))),
		"but not with a gap":          !profile.Enum(bytes(1), bytes(3)).Contains(profile.Range(bytes(1), bytes(3))),
		"a long enum":                 long.Admits(gib(3)) && !long.Admits(gib(99)) && !long.Admits(profile.Value{}),
	} {
		if !holds {
			t.Error(name)
		}
	}
}
