package main

import (
	"log"

	"github.com/muster/muster/config/deploy"
)

func Example() {
	main()
	// Output:
	// delivering CREATE db on n1, password=<secret>
	// delivering CREATE web on n1, port="5432"
	// db on n1: CREATE complete
	// web on n1: CREATE complete
	// web said "n1 uses port 5432\n"
	// files on n1: 2
	// delivering DELETE web on n1
	// delivering DELETE db on n1
	// db on n1: DELETE complete
	// web on n1: DELETE complete
	// files on n1: 0
}

func Example_failingScript() {
	broken := database
	broken.Apply.Body = deploy.Text("exit 7")
	if err := run(deploy.Spec{Deployments: []deploy.Deployment{web, broken}}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// delivering CREATE db on n1, password=<secret>
	// db on n1: CREATE failed: it exited with status 7
	// web on n1: blocked: it waits for db
	// files on n1: 0
}
