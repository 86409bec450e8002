- description: this model has a RAID controller
  conditions: [{field: inventory.system_vendor.product_name, op: matches, value: "Store .*"}]
  actions: [{action: add-trait, name: CUSTOM_RAID}]
