type: disk_partitioning_scheme
version: 1
schema:
  $schema: https://json-schema.org/draft/2020-12/schema
  type: object
  required: [partitions]
  additionalProperties: false
  properties:
    partitioning_table_format: {enum: [gpt, msdos]}
    raid:
      type: object
      required: [level]
      additionalProperties: false
      properties:
        level: {enum: [0, 1, 5, 6, 10, 50, 60]}
    partitions:
      type: object
      minProperties: 1
      propertyNames: {pattern: ^/dev/}
      additionalProperties:
        type: object
        required: [size]
        additionalProperties: false
        properties:
          size: {type: string, pattern: '^([0-9]+(\.[0-9]+)? ?[KMGT]i?B|[0-9]{1,3}%|MAX)$'}
          format: {enum: [ext4, xfs, btrfs, vfat, swap, lvm]}
          label: {type: string, minLength: 1}
          mountpoint: {type: string, pattern: ^/}
