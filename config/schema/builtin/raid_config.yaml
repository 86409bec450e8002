type: raid_config
version: 1
schema:
  $schema: https://json-schema.org/draft/2020-12/schema
  type: object
  required: [logical_disks]
  additionalProperties: false
  properties:
    logical_disks:
      type: array
      minItems: 1
      items:
        type: object
        required: [raid_level, size_gb]
        additionalProperties: false
        properties:
          raid_level: {enum: [JBOD, "0", "1", "2", "5", "6", "0+1", "1+0", "5+0", "6+0"]}
          size_gb: {anyOf: [{type: integer, minimum: 1}, {const: MAX}]}
          volume_name: {type: string}
          is_root_volume: {type: boolean}
          share_physical_disks: {type: boolean}
          controller: {type: string}
          disk_type: {enum: [hdd, ssd]}
          interface_type: {enum: [sata, sas, scsi, nvme]}
          number_of_physical_disks: {type: integer, minimum: 1}
          physical_disks: {type: array, minItems: 1, items: {type: [string, object]}}
