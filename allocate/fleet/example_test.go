package fleet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/muster/muster/allocate/fleet"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits/inspector"
)

func ExampleInspect() {
	set, _, err := inspector.ReadRules(source.File{Name: "rules.yaml", Data: []byte(`
- description: too small
  conditions: [{op: lt, field: memory_mb, value: 4096}]
  actions: [{action: fail, message: it has less than 4 GiB}]
- description: many cores
  conditions: [{op: ge, field: cpus, value: 64}]
  actions: [{action: add-trait, name: CUSTOM_MANY_CORES}]
`)})
	if err != nil {
		log.Fatal(err)
	}
	input := fleet.Input{Rules: set}
	for name, text := range map[string]string{
		"ash":   `inventory: {memory: {physical_mb: 65536}, cpu: {count: 32, architecture: x86_64, flags: [avx2]}}`,
		"birch": `inventory: {memory: {physical_mb: 2048}}`,
	} {
		data, _, err := inspector.ReadData(source.File{Name: name + ".yaml", Data: []byte(text)})
		if err != nil {
			log.Fatal(err)
		}
		input.Inspections = append(input.Inspections, fleet.Inspection{Node: name, Data: data})
	}

	result, warnings, err := fleet.Inspect(context.Background(), input)
	if err != nil {
		log.Fatal(err)
	}
	ash, birch := result.Nodes[0], result.Nodes[1]
	fmt.Println(ash.Name, ash.Properties.Get(profile.Memory), ash.Traits)
	fmt.Println(birch.Name, birch.Unavailable, birch.Reason)
	fmt.Println(warnings[0])
	// Output:
	// ash 64GiB HW_CPU_X86_AVX2
	// birch true the rule "too small" failed it: it has less than 4 GiB
	// rules.yaml:5:3: the rule "many cores" fired on no node; on ash, cpus is 32; ge 64: false
}
