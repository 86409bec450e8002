flavors:
  - {name: standard, vcpus: 16, ram: 65536, disk: 0, extra_specs: {}}
