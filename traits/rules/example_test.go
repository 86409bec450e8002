package rules_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/muster/muster/traits/rules"
)

func ExampleSet_Apply() {
	set, _, err := rules.Compile(rules.Rule{
		Language:   rules.Inspector,
		Name:       "large memory",
		Conditions: []rules.Condition{{Op: "ge", Field: "inventory.memory.physical_mb", Args: map[string]any{"value": 65536}}},
		Actions:    []rules.Action{{Op: "add-trait", Args: map[string]any{"name": "CUSTOM_LARGE"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	data, err := rules.NewValue(json.RawMessage(`{"inventory": {"memory": {"physical_mb": 98304}}}`))
	if err != nil {
		log.Fatal(err)
	}

	outcome := set.Apply(rules.Facts{Data: data})
	step := outcome.Trace[0]
	fmt.Println(step.Rule.Name, step.Status)
	fmt.Println(step.Checks[0])
	fmt.Println(step.Changes[0])
	fmt.Println(outcome.Node.Get("traits"))
	// Output:
	// large memory fired
	// inventory.memory.physical_mb is 98304; ge 65536: true
	// add-trait CUSTOM_LARGE
	// ["CUSTOM_LARGE"]
}

// Compile warns of a rule that Ironic accepts but that cannot work as it reads.
func ExampleCompile() {
	_, warnings, err := rules.Compile(rules.Rule{
		Language:   rules.Ironic,
		Name:       "many cores",
		Conditions: []rules.Condition{{Op: "gt", Args: map[string]any{"values": []string{"{inventory[cpu][count]}", "8"}}}},
		Actions:    []rules.Action{{Op: "add-trait", Args: map[string]any{"name": "CUSTOM_MANY_CORES"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(warnings[0])
	// Output: in the rule "many cores": gt compares numbers as text here, so "16" is less than "8"
}

func ExampleJoin() {
	logging := func(name string, priority int64) rules.Set {
		set, _, err := rules.Compile(rules.Rule{
			Language: rules.Ironic, Name: name, Priority: priority,
			Actions: []rules.Action{{Op: "log", Args: map[string]any{"msg": name}}},
		})
		if err != nil {
			log.Fatal(err)
		}
		return set
	}
	for rule := range rules.Join(logging("site", 0), logging("vendor", 10)).All() {
		fmt.Println(rule.Name)
	}
	// Output:
	// vendor
	// site
}

func ExampleNewValue() {
	node, err := rules.NewValue(json.RawMessage(`{"driver_info": {"ipmi_username": "admin", "ipmi_password": "hunter2"}}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(node.Get("driver_info"))
	// Output: {"ipmi_username":"admin","ipmi_password":"******"}
}
