package openstack_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/allocate/adapter/adaptertest"
	"github.com/muster/muster/allocate/adapter/memory"
	"github.com/muster/muster/allocate/adapter/openstack"
	"github.com/muster/muster/allocate/launch"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/profile"
)

// A fakeNova follows the compute API's reference at microversion 2.61. A server is
// building until it has been listed once, and stays listed after its deletion.
type fakeNova struct {
	url string

	mu      sync.Mutex
	servers []object
	orders  []object
}

const novaInstances = 3

func newFakeNova(t *testing.T) *fakeNova {
	n, mux := &fakeNova{}, http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) (int, object){
		"GET /v2.1/flavors/detail": n.flavors, "GET /v2.1/limits": n.limits, "GET /v2.1/servers/detail": n.list,
		"POST /v2.1/servers": n.create, "POST /v2.1/servers/{id}/metadata": n.change, "DELETE /v2.1/servers/{id}": n.change,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if version := r.Header.Get("OpenStack-API-Version"); version != "compute 2.61" {
				t.Errorf("the microversion is %q", version)
			}
			n.mu.Lock()
			defer n.mu.Unlock()
			status, reply := handle(r)
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	n.url = server.URL
	return n
}

func novaFault(status int, name, message string) (int, object) {
	return status, object{name: object{"code": status, "message": message}}
}

func page(r *http.Request, key string, items []object) (int, object) {
	if marker := r.FormValue("marker"); marker != "" {
		items = items[1+slices.IndexFunc(items, func(item object) bool { return item["id"] == marker }):]
	}
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	if len(items) < limit {
		return http.StatusOK, object{key: append([]object{}, items...)}
	}
	return http.StatusOK, object{key: items[:limit], key + "_links": []object{{"rel": "next", "href": "unused"}}}
}

func (n *fakeNova) flavors(r *http.Request) (int, object) {
	flavor := func(id, name string, cpus int, disabled bool) object {
		return object{
			"id": id, "name": name, "vcpus": cpus, "ram": 2048 * cpus, "disk": 20, "swap": "", "rxtx_factor": 1.0, "description": nil,
			"OS-FLV-EXT-DATA:ephemeral": 0, "OS-FLV-DISABLED:disabled": disabled, "os-flavor-access:is_public": true, "extra_specs": object{},
		}
	}
	return page(r, "flavors", []object{flavor("1", "m1.small", 1, false), flavor("2", "m1.old", 2, true), flavor("3", "m1.large", 4, false)})
}

func (n *fakeNova) running() int {
	return len(slices.DeleteFunc(slices.Clone(n.servers), func(s object) bool { return s["OS-EXT-STS:task_state"] == "deleting" }))
}

func (n *fakeNova) limits(*http.Request) (int, object) {
	return http.StatusOK, object{"limits": object{"rate": []object{}, "absolute": object{
		"maxTotalInstances": novaInstances, "totalInstancesUsed": n.running(),
		"maxTotalCores": -1, "totalCoresUsed": 0, "maxTotalRAMSize": 51200, "totalRAMUsed": 0,
	}}}
}

func (n *fakeNova) list(r *http.Request) (int, object) {
	shown := make([]object, len(n.servers))
	for i, server := range n.servers {
		shown[i], server["status"] = maps.Clone(server), "ACTIVE"
	}
	return page(r, "servers", shown)
}

func (n *fakeNova) create(r *http.Request) (int, object) {
	var body struct{ Server object }
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Server["name"] == nil || body.Server["flavorRef"] == nil || body.Server["networks"] == nil {
		return novaFault(http.StatusBadRequest, "badRequest", "Invalid input for field/attribute server.")
	}
	if n.running() >= novaInstances {
		return novaFault(http.StatusForbidden, "forbidden", "Quota exceeded for instances: Requested 1, but already used 3 of 3 instances")
	}
	id := fmt.Sprintf("00000000-0000-4000-8000-%012d", len(n.servers))
	server := object{"id": id, "name": body.Server["name"], "status": "BUILD", "image": "", "metadata": object{}, "OS-EXT-STS:task_state": nil}
	if image, given := body.Server["imageRef"]; given {
		server["image"] = object{"id": image}
	}
	if metadata, given := body.Server["metadata"]; given {
		server["metadata"] = metadata
	}
	n.servers, n.orders = append(n.servers, server), append(n.orders, body.Server)
	return http.StatusAccepted, object{"server": object{"id": id, "adminPass": "root-hunter2"}}
}

func (n *fakeNova) change(r *http.Request) (int, object) {
	i := slices.IndexFunc(n.servers, func(s object) bool { return s["id"] == r.PathValue("id") })
	var body struct{ Metadata object }
	switch {
	case i < 0:
		return novaFault(http.StatusNotFound, "itemNotFound", "Instance could not be found.")
	case r.Method == http.MethodDelete:
		n.servers[i]["OS-EXT-STS:task_state"] = "deleting"
		return http.StatusNoContent, nil
	case n.servers[i]["status"] == "BUILD":
		return novaFault(http.StatusConflict, "conflictingRequest", "Cannot 'update metadata' instance while it is in vm_state building")
	case json.NewDecoder(r.Body).Decode(&body) != nil || body.Metadata == nil:
		return novaFault(http.StatusBadRequest, "badRequest", "Invalid input for field/attribute metadata.")
	}
	maps.Copy(n.servers[i]["metadata"].(object), body.Metadata)
	return http.StatusOK, object{"metadata": n.servers[i]["metadata"]}
}

func connectNova(t *testing.T, url string, o openstack.NovaOptions) *openstack.Nova {
	nova, err := openstack.NewNova(t.Context(), openstack.Endpoint{URL: url, PageSize: 2}, o)
	check(t, err)
	return nova
}

func TestNovaConforms(t *testing.T) {
	nova := connectNova(t, newFakeNova(t).url, openstack.NovaOptions{})
	check(t, adaptertest.Check(t.Context(), adaptertest.Subject{Cloud: nova, Launcher: nova, ImageID: "an-image"}))

	flavors, _, err := nova.Flavors(t.Context())
	if check(t, err); len(flavors) != 2 || flavors[1].Name != "m1.large" {
		t.Errorf("the flavors are %v", flavors)
	}
	quota, err := nova.Quota(t.Context())
	want := profile.NewProperties(map[string]profile.Value{imagemap.Instances: profile.Number(3), profile.Memory: profile.Size(50, profile.GiB)})
	if check(t, err); !quota.Limits.Equal(want) {
		t.Errorf("the limits are %v", quota.Limits)
	}
}

func TestNovaOrder(t *testing.T) {
	fake := newFakeNova(t)
	nova := connectNova(t, fake.url, openstack.NovaOptions{Networks: []string{"net"}, SecurityGroups: []string{"ssh"}, KeyName: "ci", AvailabilityZone: "a"})
	order := adapter.ServerOrder{Name: "s", ImageID: "img", Offer: imagemap.Offer{
		Instance: profile.Instance{ProfileID: "1"}, Volume: profile.Size(10*1024+1, profile.MiB),
	}}
	for range novaInstances {
		_, err := nova.Launch(t.Context(), order)
		check(t, err)
	}
	var want object
	check(t, json.Unmarshal([]byte(`{"name": "s", "flavorRef": "1", "networks": [{"uuid": "net"}], "security_groups": [{"name": "ssh"}],
		"key_name": "ci", "availability_zone": "a", "block_device_mapping_v2": [{"boot_index": 0, "uuid": "img",
		"source_type": "image", "destination_type": "volume", "volume_size": 11, "delete_on_termination": true}]}`), &want))
	if diff := cmp.Diff(want, fake.orders[0]); diff != "" {
		t.Errorf("the order (-want +got):\n%s", diff)
	}
	if _, err := nova.Launch(t.Context(), order); !errors.Is(err, adapter.Conflict) {
		t.Errorf("past the quota: %v", err)
	}
}

func TestNovaFaultsLaunchOnce(t *testing.T) {
	for name, f := range faults() {
		if strings.HasPrefix(name, "time-out") || name == "409" {
			continue // the first takes too long, and the second would hit each new plan
		}
		fake, hits := newFakeNova(t), 0
		nova := connectNova(t, newRelay(t, fake.url, once(name, f, &hits)).url, openstack.NovaOptions{})
		site := twoLabels(adapter.Provider{Cloud: nova, Launcher: nova, Images: memory.NewCloud(profile.Properties{})})
		_, err := adapter.SyncImages(t.Context(), site, built("1"), patient("me"))
		check(t, err)
		for range 2 {
			report, err := adapter.Launch(t.Context(), site, adapter.Demand{Requests: []launch.Request{{Name: "job", Labels: []string{"small", "large"}}}}, patient("me"))
			if check(t, err); len(report.Leases) != 2 || len(fake.orders) != 2 || hits < 2 {
				t.Fatalf("%s: after %d faults there are %d leases and %d servers", name, hits, len(report.Leases), len(fake.orders))
			}
		}
	}
}
