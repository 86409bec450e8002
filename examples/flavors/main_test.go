package main

func Example() {
	main()
	// Output:
	// n1 is raid10+layout-y
	//   {"disk_partitioning_scheme":{"partitions":{"/dev/sda1":{"mountpoint":"/","size":"50GB"},"/dev/sda2":{"mountpoint":"/srv","size":"MAX"}}},"raid_config":{"logical_disks":[{"raid_level":"1+0","size_gb":"MAX"}]}}
	// n2 is raid5+layout-y
	//   {"disk_partitioning_scheme":{"partitions":{"/dev/sda1":{"mountpoint":"/","size":"50GB"},"/dev/sda2":{"mountpoint":"/srv","size":"MAX"}}},"raid_config":{"logical_disks":[{"raid_level":"5","size_gb":"MAX"}]}}
	// n3 is raid10+layout-x
	//   {"disk_partitioning_scheme":{"partitions":{"/dev/sda1":{"mountpoint":"/","size":"MAX"}}},"raid_config":{"logical_disks":[{"raid_level":"1+0","size_gb":"MAX"}]}}
	// n4 is raid5+layout-x
	//   {"disk_partitioning_scheme":{"partitions":{"/dev/sda1":{"mountpoint":"/","size":"MAX"}}},"raid_config":{"logical_disks":[{"raid_level":"5","size_gb":"MAX"}]}}
	// n5 is raid01+layout-y
	//   {"disk_partitioning_scheme":{"partitions":{"/dev/sda1":{"mountpoint":"/","size":"50GB"},"/dev/sda2":{"mountpoint":"/srv","size":"MAX"}}},"raid_config":{"logical_disks":[{"raid_level":"0+1","size_gb":"MAX"}]}}
	// n6 is raid01+layout-x
	//   {"disk_partitioning_scheme":{"partitions":{"/dev/sda1":{"mountpoint":"/","size":"MAX"}}},"raid_config":{"logical_disks":[{"raid_level":"0+1","size_gb":"MAX"}]}}
	// small is unused: [has memory 64GiB, needs at least 128GiB (required by 12CPU_128G)]
}
