version: 1
nodes:
  - {name: a, labels: {rack: r1}, role: db}
  - {name: b, labels: {rack: r1}, previous: db, cost: 2}
  - {name: c, labels: {rack: r2}, traits: [STORAGE_DISK_SSD], properties: {memory_mb: 65536}}
  - {name: d, previous: web, unavailable: true, reason: fan}
  - {name: e, role: old}
roles:
  - {name: db, count: 3, priority: 1, spread: [{by: rack, max: 1}], prefer: [{traits: [STORAGE_DISK_SSD], weight: 5}]}
  - {name: big, count: 2, atomic: true, properties: {memory: {min: 64GiB}}}
  - {name: old, count: 0}
  - {name: web, count: 1}
