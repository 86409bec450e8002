package inspector_test

import (
	"fmt"
	"log"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/traits/inspector"
)

func ExampleReadRules() {
	set, warnings, err := inspector.ReadRules(source.File{Name: "rules.yaml", Data: []byte(`
- description: our one test machine
  conditions: [{op: eq, field: "node://uuid", value: 3f2a}]
  actions: [{action: add-trait, name: CUSTOM_TEST}]
`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Len(), "rule")
	fmt.Println(warnings[0])
	// Output:
	// 1 rule
	// rules.yaml:3:16: node://uuid finds nothing, because the inspector calls that field id
}

func ExampleReadData() {
	data, _, err := inspector.ReadData(source.File{Name: "ash.json", Data: []byte(
		`{"inventory": {"cpu": {"count": 32}}, "plugin_data": {"boot_interface": "52:54:00:00:00:01"}}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Get("inventory", "cpu", "count"), data.Get("boot_interface"))
	// Output: 32 "52:54:00:00:00:01"
}
