- id: raid10
  type: raid_config
  version: 1
  object:
    logical_disks: [{raid_level: "1+0", size_gb: MAX}]
  placement:
    traits: {required: [CUSTOM_RAID_HARDWARE]}

- id: raid5
  type: raid_config
  version: 1
  object:
    logical_disks: [{raid_level: "5", size_gb: MAX}]
  placement:
    traits: {required: [CUSTOM_RAID_HARDWARE, CUSTOM_RAID_PARITY]}

- id: raid01
  type: raid_config
  version: 1
  object:
    logical_disks: [{raid_level: "0+1", size_gb: MAX}]

- id: layout-x
  type: disk_partitioning_scheme
  version: 1
  object:
    partitions:
      /dev/sda1: {size: MAX, mountpoint: /}

- id: layout-y
  type: disk_partitioning_scheme
  version: 1
  object:
    partitions:
      /dev/sda1: {size: 50GB, mountpoint: /}
      /dev/sda2: {size: MAX, mountpoint: /srv}
  placement:
    traits: {required: [STORAGE_DISK_SSD]}
