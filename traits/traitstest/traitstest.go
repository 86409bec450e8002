// Package traitstest generates traits for property tests with rapid.
//
// Names come from a handful, so that sets and requirements often speak of the
// same ones. The values generated may change in any version.
package traitstest

import (
	"pgregory.net/rapid"

	"github.com/muster/muster/traits"
)

// Name generates a trait's name, standard or custom.
func Name() *rapid.Generator[string] {
	return rapid.SampledFrom([]string{"CUSTOM_A", "CUSTOM_B", "CUSTOM_GPU", "HW_CPU_X86_AVX2", "STORAGE_DISK_SSD"})
}

// Set generates a set of such names, which may be empty.
func Set() *rapid.Generator[traits.Set] {
	return rapid.Map(rapid.SliceOfN(Name(), 0, 5), func(names []string) traits.Set { return traits.NewSet(names...) })
}

// Term generates a well-formed term of any of the three kinds.
func Term() *rapid.Generator[traits.Term] {
	return rapid.OneOf(
		rapid.Map(Name(), traits.Has),
		rapid.Map(Name(), traits.Lacks),
		rapid.Map(rapid.SliceOfN(Name(), 1, 3), func(names []string) traits.Term { return traits.OneOf(names...) }),
	)
}

// Requirement generates a requirement, which like any other some set can meet.
func Requirement() *rapid.Generator[traits.Requirement] {
	return rapid.Custom(func(t *rapid.T) traits.Requirement {
		return RequirementMetBy(Set().Draw(t, "witness")).Draw(t, "requirement")
	})
}

// RequirementMetBy generates a requirement that the set meets, for planting a
// known solution.
func RequirementMetBy(set traits.Set) *rapid.Generator[traits.Requirement] {
	return rapid.Custom(func(t *rapid.T) traits.Requirement {
		var terms []traits.Term
		for _, term := range rapid.SliceOfN(Term(), 0, 6).Draw(t, "terms") {
			if term.Matches(set) {
				terms = append(terms, term)
			}
		}
		requirement, err := traits.NewRequirement(terms...)
		if err != nil {
			t.Fatalf("terms that %v meets were refused: %v", set, err)
		}
		return requirement
	})
}
