package main

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/config/source"
)

func Example() {
	main()
	// Output:
	// At first:
	//   web [birch elm] is ready
	//   db [ash cedar] is ready
	// db grows:
	//   web [birch elm] is ready
	//   db [ash cedar] is not ready: db needs 3 nodes but can have only 2: ash and cedar
	// fir is mended:
	//   web [birch elm] is ready
	//   db [ash cedar fir] is ready
}

func mustReconcile(t *testing.T, hosts []Host, pools []Pool) map[string]Status {
	t.Helper()
	statuses, err := reconcile(t.Context(), hosts, pools)
	if err != nil {
		t.Fatal(err)
	}
	return statuses
}

func TestOrderHasNoEffect(t *testing.T) {
	hosts, pools := site()
	want := mustReconcile(t, hosts, pools)
	slices.Reverse(hosts)
	slices.Reverse(pools)
	if diff := cmp.Diff(want, mustReconcile(t, hosts, pools)); diff != "" {
		t.Errorf("in another order (-want +got):\n%s", diff)
	}
}

func TestRetryAfterSomeClaimsPicksTheSameHosts(t *testing.T) {
	var hosts []Host
	for i := range 8 {
		hosts = append(hosts, Host{Name: fmt.Sprint("h", i), Labels: map[string]string{"rack": fmt.Sprint(i % 3)}})
	}
	pools := []Pool{
		{Name: "a", Replicas: 2, Selector: "rack!=0"},
		{Name: "b", Replicas: 2, Selector: "rack!=1"},
		{Name: "c", Replicas: 2},
	}
	want := mustReconcile(t, hosts, pools)
	owners := map[string]string{}
	for i, pool := range pools {
		pools[i].Status = want[pool.Name]
		for _, name := range want[pool.Name].Hosts {
			owners[name] = pool.Name
		}
	}
	for claimed := range 1 << len(hosts) {
		retry := slices.Clone(hosts)
		for i, host := range retry {
			if claimed>>i&1 == 1 {
				retry[i].Owner = owners[host.Name]
			}
		}
		if diff := cmp.Diff(want, mustReconcile(t, retry, pools)); diff != "" {
			t.Fatalf("with the claims %08b (-want +got):\n%s", claimed, diff)
		}
	}
}

func TestHostWithAProfileLabelIsFree(t *testing.T) {
	hosts := []Host{{Name: "ash", Labels: map[string]string{"profile": "large"}}}
	if web := mustReconcile(t, hosts, []Pool{{Name: "web", Replicas: 1}})["web"]; !web.Ready {
		t.Errorf("web is %+v, want it ready", web)
	}
}

func TestOwnedHostStaysThoughAnotherPoolNeedsIt(t *testing.T) {
	hosts, pools := site()
	hosts[2].Owner = "web"
	statuses := mustReconcile(t, hosts, pools)
	if web, db := statuses["web"], statuses["db"]; !slices.Contains(web.Hosts, "cedar") || db.Ready {
		t.Errorf("web is %+v and db %+v, want cedar in web and db short", web, db)
	}
}

func TestBadSelectorIsAnError(t *testing.T) {
	_, err := reconcile(t.Context(), nil, []Pool{{Name: "db", Replicas: 1, Selector: "disk in ssd"}})
	if !errors.Is(err, source.Syntax) {
		t.Errorf("got %v, want a syntax error", err)
	}
}
