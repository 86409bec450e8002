package traits_test

import (
	"fmt"

	"github.com/muster/muster/traits"
)

func ExampleParseRequirement() {
	requirement, err := traits.ParseRequirement("HW_CPU_X86_AVX2,!CUSTOM_OLD", "in:CUSTOM_A100,CUSTOM_H100")
	if err != nil {
		panic(err)
	}
	fmt.Println(requirement.Matches(traits.NewSet("HW_CPU_X86_AVX2", "CUSTOM_H100")))
	fmt.Println(requirement.Matches(traits.NewSet("HW_CPU_X86_AVX2")))
	// Output:
	// true
	// false
}

func ExampleNewRequirement() {
	_, err := traits.NewRequirement(traits.OneOf("CUSTOM_A", "CUSTOM_B"), traits.Lacks("CUSTOM_A"), traits.Lacks("CUSTOM_B"))
	fmt.Println(err)
	// Output: one of the traits CUSTOM_A and CUSTOM_B is required, but all are forbidden
}

func ExampleNewSet() {
	set := traits.NewSet("CUSTOM_OLD", "CUSTOM_GPU").Union(traits.NewSet("STORAGE_DISK_SSD"))
	fmt.Println(set.Without(traits.NewSet("CUSTOM_OLD")), set.Has("CUSTOM_GPU"))
	// Output: CUSTOM_GPU,STORAGE_DISK_SSD true
}

func ExampleCheckName() {
	warning, err := traits.CheckName("STORAGE_DISK_SDS")
	fmt.Println(warning, err)
	// Output: the trait STORAGE_DISK_SDS is neither standard nor CUSTOM_*; did you mean "STORAGE_DISK_SSD"? <nil>
}

func ExampleCustom() {
	fmt.Println(traits.Custom("baremetal.gold"))
	// Output: CUSTOM_BAREMETAL_GOLD
}

func ExampleStandard() {
	for name := range traits.Standard() {
		if name == "STORAGE_DISK_SSD" {
			fmt.Println(name, "is standard")
		}
	}
	// Output: STORAGE_DISK_SSD is standard
}

func ExampleMatcher() {
	matcher := traits.NewMatcher(traits.Has("CUSTOM_GPU"), traits.Lacks("CUSTOM_OLD"), traits.Has("CUSTOM_FPGA"))
	fmt.Printf("%03b\n", matcher.AppendMatches(nil, traits.NewSet("CUSTOM_GPU")))
	// Output: [011]
}
