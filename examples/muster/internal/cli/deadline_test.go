package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/examples/muster/internal/cli"
	"github.com/muster/muster/internal/testkit/testslow"
)

func TestADeadlineWaitsForChangesToBeUndone(t *testing.T) {
	t.Setenv("MUSTER_TOKEN", "")
	ironic := newSmallIronic()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if ctx.Err() == nil && bytes.Contains(body, []byte("instance_uuid")) {
			cancel()
			time.Sleep(time.Second) // longer than any other work is waited for
		}
		ironic.ServeHTTP(w, r)
	}))
	defer server.Close()
	var out strings.Builder
	status := cli.Run(ctx, []string{"apply", "--ironic", server.URL, "--role", "db=1", "--yes"}, nil, &out, &out)
	if status != 3 || !strings.Contains(out.String(), "changes are undone") {
		t.Errorf("got status %d and:\n%s", status, &out)
	}
	ironic.Lock()
	defer ironic.Unlock()
	for _, node := range ironic.nodes {
		if node["instance_uuid"] != nil {
			t.Errorf("%s is still claimed", node["name"])
		}
	}
}

// No budget closes the gap on these seats of random sizes, so only the timeout ends the search.
func TestATimeoutLeavesTheBestPlanSoFar(t *testing.T) {
	testslow.Only(t)
	problem := "catalog: [{name: a, cost: 101, capacity: {x: 1000, y: 1000}}, {name: b, cost: 67, capacity: {x: 700, y: 600}}]\n" + seatsOfRandomSizes()
	var out, messages bytes.Buffer
	status := cli.Run(t.Context(), []string{"plan", "-", "--json", "--steps", "1000000000000", "--timeout", "2s"}, strings.NewReader(problem), &out, &messages)
	var plan struct {
		Complete  bool
		Undecided struct{ Objective string }
	}
	if err := json.Unmarshal(out.Bytes(), &plan); err != nil || status != 3 || !plan.Complete || plan.Undecided.Objective != "spend" || !strings.Contains(messages.String(), "best plan so far") {
		t.Errorf("got status %d, %+v, %v and: %s", status, plan, err, &messages)
	}
}

// The plan is proved at once, but no budget closes the gap once the catalog may be used.
func TestATimeoutAmongRemediesLeavesThePlan(t *testing.T) {
	testslow.Only(t)
	problem := "catalog: [{name: a, max: 0, cost: 101, capacity: {x: 1000, y: 1000}}, {name: b, max: 0, cost: 67, capacity: {x: 700, y: 600}}]\n" + seatsOfRandomSizes()
	var out, messages bytes.Buffer
	status := cli.Run(t.Context(), []string{"plan", "-", "--remedies", "--steps", "1000000000000", "--timeout", "2s"}, strings.NewReader(problem), &out, &messages)
	if status != 3 || !strings.Contains(out.String(), "r199") || !strings.Contains(messages.String(), "the plan has no remedies") {
		t.Errorf("got status %d, %s and: %s", status, &out, &messages)
	}
}

func seatsOfRandomSizes() string {
	roles, random := "roles:\n", rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		roles += fmt.Sprintf("  - {name: r%d, count: 1, uses: {x: %d, y: %d}}\n", i, 50+random.IntN(400), 50+random.IntN(400))
	}
	return roles
}
