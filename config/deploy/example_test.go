package deploy_test

import (
	"fmt"
	"log"
	"time"

	"github.com/muster/muster/config/deploy"
)

func Example() {
	database := deploy.Deployment{Name: "db", Server: "n1", Apply: deploy.Config{
		Group: "script", Body: deploy.Text("start-db"), Outputs: []deploy.Output{{Name: "port"}},
	}}
	web := deploy.Deployment{
		Name: "web", Role: "web",
		Apply: deploy.Config{Group: "script", Body: deploy.Text("start-web"), Inputs: []deploy.Input{
			{Name: "port", Type: deploy.Number}, {Name: "password", Secret: true},
		}},
		Remove: &deploy.Config{Group: "script", Body: deploy.Text("drain-web")},
		Values: map[string]deploy.Expr{"port": deploy.OutputOf("db", "port"), "password": deploy.Text("hunter2")},
	}
	state, now := deploy.New("shop/1"), time.Now()
	for _, servers := range [][]string{{"n2", "n3"}, {"n3"}} {
		spec := deploy.Spec{Deployments: []deploy.Deployment{web, database}, Roles: map[string][]string{"web": servers}}
		if err := state.Apply(spec); err != nil {
			log.Fatal(err)
		}
		for !state.Settled() {
			for _, work := range state.Advance(now) {
				fmt.Println(work)
				// A server would run work.Derived, and answer like this.
				if _, err := state.Signal(work.ID, []byte(`{"port": 5432}`)); err != nil {
					log.Fatal(err)
				}
			}
		}
	}
	// Output:
	// CREATE db on n1
	// CREATE web on n2, port=5432, password=<secret>
	// CREATE web on n3, port=5432, password=<secret>
	// DELETE web on n2
}

func ExampleOrder() {
	_, err := deploy.Order(deploy.Spec{Deployments: []deploy.Deployment{
		{Name: "db", Server: "n1", After: []string{"web"}},
		{Name: "web", Server: "n2", After: []string{"db"}},
	}})
	fmt.Println(err)
	// Output: deployments wait for each other in a cycle: db -> web -> db
}

func ExampleLoad() {
	state, now := deploy.New("shop/1"), time.Now()
	if err := state.Apply(deploy.Spec{Deployments: []deploy.Deployment{{Name: "db", Server: "n1"}}}); err != nil {
		log.Fatal(err)
	}
	state.Advance(now)

	resumed, err := deploy.Load(state.Save())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resumed.Pending("n1"))
	resumed.Advance(now.Add(2 * time.Hour))
	fmt.Println(resumed.Statuses()[0])
	// Output:
	// [CREATE db on n1]
	// db on n1: CREATE failed: no signal within 1h0m0s; the server never picked it up
}

func ExampleConfig_Via() {
	sqlite := deploy.Config{Group: "script", Body: deploy.Text(`echo "$sql" | sqlite3 "$file"`), Inputs: []deploy.Input{{Name: "file"}}}
	schema := deploy.Config{Body: deploy.Text("create table t (id)")}

	state := deploy.New("shop/1")
	if err := state.Apply(deploy.Spec{Deployments: []deploy.Deployment{{
		Name: "schema", Server: "n1", Apply: schema.Via(sqlite, "sql"),
		Values: map[string]deploy.Expr{"file": deploy.Text("shop.db")},
	}}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(state.Advance(time.Now())[0])
	// Output: CREATE schema on n1, sql=<secret>, file="shop.db"
}
