package rules

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/python"
)

// nodeFields are the fields of a node in Ironic's API.
const nodeFields = `allocation_uuid automated_clean bios_interface boot_interface boot_mode
	chassis_uuid clean_step conductor conductor_group console_enabled console_interface created_at
	deploy_interface deploy_step description disable_power_off driver driver_info
	driver_internal_info extra fault firmware_interface health inspect_interface
	inspection_finished_at inspection_started_at instance_info instance_name instance_uuid
	last_error lessee links maintenance maintenance_reason management_interface name network_data
	network_interface owner parent_node portgroups ports power_interface power_state properties
	protected protected_reason provision_state provision_updated_at raid_config raid_interface
	rescue_interface reservation resource_class retired retired_reason secure_boot service_step
	shard states storage_interface target_power_state target_provision_state target_raid_config
	traits updated_at uuid vendor_interface`

func isNodeField(name string) bool { return slices.Contains(strings.Fields(nodeFields), name) }

// sdkName returns what openstacksdk, and so a node:// path, calls a field.
func sdkName(field string) string {
	switch field {
	case "uuid", "allocation_uuid", "chassis_uuid", "instance_uuid":
		return strings.TrimSuffix(field, "uuid") + "id"
	case "console_enabled", "maintenance", "protected", "retired", "secure_boot":
		return "is_" + field
	case "automated_clean":
		return "is_automated_clean_enabled"
	case "portgroups":
		return "port_groups"
	}
	return field
}

// sdkNode returns a record as the inspector sees it: under the SDK's names, and
// with null for each field that the record lacks.
func sdkNode(node python.Value) python.Value {
	var fields []python.Field
	for name := range strings.FieldsSeq(nodeFields) {
		fields = append(fields, python.Field{Key: sdkName(name), Value: node.Get(name)})
	}
	return python.Dict(fields...)
}

// completed adds the containers that every Ironic node has.
func completed(node python.Value) python.Value {
	for _, key := range []string{"properties", "extra", "driver_info", "instance_info"} {
		if node.Get(key).IsNone() {
			node = node.With(key, python.Dict())
		}
	}
	if node.Get("traits").IsNone() {
		node = node.With("traits", python.List())
	}
	return node
}

func (r *run) setTrait(name string, present bool) {
	names := slices.DeleteFunc(r.node.Get("traits").Texts(), func(other string) bool { return other == name })
	if present {
		names = append(names, name)
	}
	slices.Sort(names)
	r.node = r.node.With("traits", python.Strs(slices.Compact(names)))
}
