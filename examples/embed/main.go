// Command embed shows muster inside a controller that has types of its own. Its
// reconcile function takes the place of picking a free host at random.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
)

// A Host is the controller's record of a machine.
type Host struct {
	Name   string
	Labels map[string]string
	Owner  string // the pool that has claimed it, if any
	Fault  string // why it is out of service, if it is
}

// A Pool asks for a number of hosts that match a Kubernetes label selector.
type Pool struct {
	Name     string
	Replicas int
	Selector string
	Status   Status
}

// A Status is what the controller reports of a pool.
type Status struct {
	Hosts   []string
	Ready   bool
	Message string // why it is not ready
}

// site returns a fleet on which a random pick can fail: web may take cedar, the
// only free host that db can use.
func site() ([]Host, []Pool) {
	ssd, hdd := map[string]string{"disk": "ssd"}, map[string]string{"disk": "hdd"}
	hosts := []Host{
		{Name: "ash", Labels: ssd, Owner: "db"},
		{Name: "birch", Labels: hdd},
		{Name: "cedar", Labels: ssd},
		{Name: "elm", Labels: hdd},
		{Name: "fir", Labels: ssd, Fault: "bad fan"},
		{Name: "oak", Labels: hdd},
	}
	return hosts, []Pool{{Name: "web", Replicas: 2}, {Name: "db", Replicas: 2, Selector: "disk=ssd"}}
}

// pass reconciles once, saves the statuses, claims the hosts, and prints the result.
func pass(title string, hosts []Host, pools []Pool) {
	statuses, err := reconcile(context.Background(), hosts, pools)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(title)
	for i, pool := range pools {
		pools[i].Status = statuses[pool.Name]
	}
	for _, pool := range pools {
		status := pool.Status
		for i, host := range hosts {
			// A real write must fail if another has claimed the host since it was read.
			if slices.Contains(status.Hosts, host.Name) {
				hosts[i].Owner = pool.Name
			}
		}
		if status.Ready {
			fmt.Printf("  %s %v is ready\n", pool.Name, status.Hosts)
		} else {
			fmt.Printf("  %s %v is not ready: %s\n", pool.Name, status.Hosts, status.Message)
		}
	}
}

func main() {
	hosts, pools := site()
	pass("At first:", hosts, pools)
	pools[1].Replicas = 3
	pass("db grows:", hosts, pools)
	hosts[4].Fault = ""
	pass("fir is mended:", hosts, pools)
}
