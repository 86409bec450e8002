package nova_test

import (
	"fmt"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile/nova"
)

func ExampleReadFlavors() {
	flavors, _, err := nova.ReadFlavors(source.File{Name: "flavors.json", Data: []byte(`{"flavors": [
		{"name": "compute", "vcpus": 16, "ram": 65536, "disk": 0,
		 "extra_specs": {"capabilities:profile": "compute", "trait:CUSTOM_OLD": "forbidden"}},
		{"name": "gpu", "vcpus": 16, "ram": 65536, "disk": 0,
		 "extra_specs": {"resources1:VGPU": "1"}}]}`)})
	if err != nil {
		panic(err)
	}
	needs, _ := flavors[0].Needs()
	fmt.Println("profile", needs.Profile)
	for _, condition := range needs.Require {
		fmt.Println(condition)
	}
	_, err = flavors[1].Needs()
	fmt.Println(err)
	// Output:
	// profile compute
	// no trait CUSTOM_OLD, required by compute
	// cpus at least 16, required by compute
	// memory at least 64GiB, required by compute
	// flavors.json:5:20: the flavor gpu cannot choose nodes: resources1:VGPU=1: a numbered or named group needs nested providers, and a node is one
}
