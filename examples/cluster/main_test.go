package main

func Example() {
	main()
	// Output:
	// claim ash for db, to set up with {"raid":{"level":1},"time":{"server":"ntp.example.com"}}
	// claim birch for web, to set up with {"time":{"server":"ntp.example.com"}}
	// claim cedar for web, to set up with {"time":{"server":"ntp.example.com"}}
	// CREATE database on ash
	// CREATE shop on birch, port=5432
	// CREATE shop on cedar, port=5432
	// database on ash: CREATE complete
	// shop on birch: CREATE complete
	// shop on cedar: CREATE complete
}
