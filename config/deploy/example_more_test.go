package deploy_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/muster/muster/config/deploy"
)

// mailboxes holds each server's derived configs, for its agent to fetch.
type mailboxes map[string][][]byte

func (m mailboxes) Deliver(_ context.Context, work deploy.Work) error {
	if _, exists := m[work.Server]; !exists {
		return deploy.Gone
	}
	m[work.Server] = append(m[work.Server], work.Derived(deploy.Reply{URL: "https://control.example/" + work.ID}))
	return nil
}

func ExampleState_Deliver() {
	state, now := deploy.New("shop/1"), time.Now()
	if err := state.Apply(deploy.Spec{
		Deployments: []deploy.Deployment{{Name: "web", Role: "web"}},
		Roles:       map[string][]string{"web": {"n1", "n2"}},
	}); err != nil {
		log.Fatal(err)
	}
	state.Advance(now)

	servers := mailboxes{"n1": nil}
	if err := state.Deliver(context.Background(), servers); err != nil {
		log.Fatal(err)
	}
	state.Advance(now)
	for _, status := range state.Statuses() {
		fmt.Printf("%s: %d delivered, %s, cause %q\n", status.Server, len(servers[status.Server]), status.Phase, status.Cause)
	}
	// Output:
	// n1: 1 delivered, running, cause ""
	// n2: 0 delivered, failed, cause "gone"
}

func ExampleState_Retry() {
	state, now := deploy.New("shop/1"), time.Now()
	if err := state.Apply(deploy.Spec{Deployments: []deploy.Deployment{{Name: "db", Server: "n1"}}}); err != nil {
		log.Fatal(err)
	}
	work := state.Advance(now)[0]
	if _, err := state.Signal(work.ID, []byte(`{"deploy_status_code": 2}`)); err != nil {
		log.Fatal(err)
	}
	state.Advance(now)
	fmt.Println(state.Statuses()[0])

	state.Retry("db")
	fmt.Println(state.Advance(now))
	// Output:
	// db on n1: CREATE failed: it exited with status 2
	// [CREATE db on n1]
}

func ExampleState_Abandon() {
	state, now := deploy.New("shop/1"), time.Now()
	drain := deploy.Config{Group: "script", Body: deploy.Text("drain-web")}
	if err := state.Apply(deploy.Spec{Deployments: []deploy.Deployment{{Name: "web", Server: "n1", Remove: &drain}}}); err != nil {
		log.Fatal(err)
	}
	if _, err := state.Signal(state.Advance(now)[0].ID, nil); err != nil {
		log.Fatal(err)
	}

	// The empty spec removes everything, but the server never answers.
	if err := state.Apply(deploy.Spec{}); err != nil {
		log.Fatal(err)
	}
	now = state.Advance(now)[0].Deadline
	state.Advance(now)
	fmt.Println(state.Statuses()[0].Phase)

	state.Abandon("web")
	state.Advance(now)
	fmt.Println(state.Statuses()[0].Phase)
	// Output:
	// failed
	// not-run
}
