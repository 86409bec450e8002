package openstack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/muster/muster/allocate/adapter"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/profile/nova"
)

// Nova is an [adapter.Cloud] and an [adapter.Launcher].
type Nova struct {
	client  *client
	options NovaOptions
}

// NovaOptions are what every server gets, besides its image and flavor.
type NovaOptions struct {
	_ [0]func()

	// Networks are UUIDs. Without any, Nova chooses.
	Networks                  []string
	SecurityGroups            []string
	KeyName, AvailabilityZone string
}

// NewNova connects to Nova, which must have API version 2.61 or later.
func NewNova(ctx context.Context, e Endpoint, o NovaOptions) (*Nova, error) {
	c, err := e.connect(ctx, service{"Nova", "compute", "v2.1", "2.61", openstack.NewComputeV2})
	if err != nil {
		return nil, err
	}
	o.Networks, o.SecurityGroups = slices.Clone(o.Networks), slices.Clone(o.SecurityGroups)
	return &Nova{c, o}, nil
}

// Flavors implements [adapter.Cloud], and leaves out those that are disabled.
func (n *Nova) Flavors(ctx context.Context) ([]profile.Profile, []source.Diagnostic, error) {
	items, err := n.client.list(ctx, "flavors/detail", "flavors", "id")
	if err != nil || len(items) == 0 {
		return nil, nil, err
	}
	list, err := json.Marshal(items)
	if err != nil {
		return nil, nil, err
	}
	flavors, warnings, err := nova.ReadFlavors(source.File{Name: "Nova", Data: list})
	if err != nil {
		return nil, nil, errors.New(err.Error()) // as in inspection
	}
	var profiles []profile.Profile
	for _, flavor := range flavors {
		if flavor.Profile.Source = (source.Position{File: "Nova"}); !flavor.Disabled {
			profiles = append(profiles, flavor.Profile)
		}
	}
	return profiles, unplaced(warnings), nil
}

// Quota implements [adapter.Cloud] for instances, CPUs and memory.
func (n *Nova) Quota(ctx context.Context) (quota adapter.Quota, _ error) {
	var reply struct {
		Limits struct{ Absolute map[string]int64 }
	}
	if err := n.client.get(ctx, "limits", &reply); err != nil {
		return quota, err
	}
	mebibytes := func(n int64) profile.Value { return profile.Size(n, profile.MiB) }
	for _, r := range []struct {
		resource, limit, used string
		value                 func(int64) profile.Value
	}{
		{imagemap.Instances, "maxTotalInstances", "totalInstancesUsed", profile.Number},
		{profile.CPUs, "maxTotalCores", "totalCoresUsed", profile.Number},
		{profile.Memory, "maxTotalRAMSize", "totalRAMUsed", mebibytes},
	} {
		if limit, stated := reply.Limits.Absolute[r.limit]; stated && limit >= 0 { // -1 is unlimited
			quota.Limits = quota.Limits.With(r.resource, r.value(limit))
		}
		if used, stated := reply.Limits.Absolute[r.used]; stated {
			quota.Used = quota.Used.With(r.resource, r.value(max(used, 0)))
		}
	}
	return quota, nil
}

// Servers implements [adapter.Cloud].
func (n *Nova) Servers(ctx context.Context) ([]adapter.Server, error) {
	items, err := n.client.list(ctx, "servers/detail", "servers", "id")
	if err != nil {
		return nil, err
	}
	servers := make([]adapter.Server, len(items))
	for i, item := range items {
		var server struct {
			ID, Name, Status string
			Task             string          `json:"OS-EXT-STS:task_state"`
			Image            json.RawMessage // "" for a server that boots from a volume
			Metadata         map[string]string
		}
		if json.Unmarshal(item, &server) != nil {
			return nil, fmt.Errorf("the server %q in Nova is not as the API describes one", text(item, "id"))
		}
		servers[i] = adapter.Server{
			ID: server.ID, Name: server.Name, ImageID: text(server.Image, "id"),
			State: serverState(server.Status, server.Task), Metadata: masked(server.Metadata),
		}
	}
	return servers, nil
}

func serverState(status, task string) adapter.ServerState {
	switch {
	case task == "deleting" || task == "soft-deleting" || status == "DELETED" || status == "SOFT_DELETED":
		return adapter.ServerDeleting
	case status == "ACTIVE":
		return adapter.ServerRunning
	case status == "BUILD":
		return adapter.ServerBuilding
	case status == "ERROR":
		return adapter.ServerFailed
	}
	return adapter.ServerStopped
}

type newServer struct {
	Name     string              `json:"name"`
	Flavor   string              `json:"flavorRef"`
	Image    string              `json:"imageRef,omitempty"`
	Volumes  []bootVolume        `json:"block_device_mapping_v2,omitempty"`
	Networks json.RawMessage     `json:"networks"` // a list, or "auto"
	Groups   []map[string]string `json:"security_groups,omitempty"`
	KeyName  string              `json:"key_name,omitempty"`
	Zone     string              `json:"availability_zone,omitempty"`
	Metadata map[string]string   `json:"metadata,omitempty"`
}

type bootVolume struct {
	BootIndex   int    `json:"boot_index"`
	Image       string `json:"uuid"`
	Source      string `json:"source_type"`
	Destination string `json:"destination_type"`
	GiB         int64  `json:"volume_size"`
	Delete      bool   `json:"delete_on_termination"`
}

func objects(key string, values []string) (list []map[string]string) {
	for _, value := range values {
		list = append(list, map[string]string{key: value})
	}
	return list
}

// Launch implements [adapter.Launcher].
func (n *Nova) Launch(ctx context.Context, order adapter.ServerOrder) (string, error) {
	offer := order.Offer
	if order.ImageID == "" || offer.Instance.ProfileID == "" || offer.Instance.Overrides.Len() > 0 {
		return "", fmt.Errorf("%w: Nova needs an image, and a flavor without overrides", adapter.Unsupported)
	}
	server := newServer{
		Name: order.Name, Flavor: offer.Instance.ProfileID, Image: order.ImageID, Networks: json.RawMessage(`"auto"`),
		Groups: objects("name", n.options.SecurityGroups), KeyName: n.options.KeyName, Zone: n.options.AvailabilityZone, Metadata: order.Metadata,
	}
	if len(n.options.Networks) > 0 {
		server.Networks, _ = json.Marshal(objects("uuid", n.options.Networks))
	}
	if size, ok := offer.Volume.Bytes(); ok {
		const gib = int64(profile.GiB)
		server.Image, server.Volumes = "", []bootVolume{{0, order.ImageID, "image", "volume", (size + gib - 1) / gib, true}}
	}
	var reply struct{ Server struct{ ID string } }
	err := n.client.do(ctx, http.MethodPost, "servers", map[string]newServer{"server": server}, &reply)
	if statusOf(err) == http.StatusForbidden && strings.Contains(strings.ToLower(err.Error()), "quota") {
		return "", rekind(err, adapter.Conflict)
	}
	return reply.Server.ID, err
}

// TagServer implements [adapter.Launcher]. Nova refuses it while a server is building.
func (n *Nova) TagServer(ctx context.Context, id string, metadata map[string]string) error {
	return n.change(ctx, http.MethodPost, id, "/metadata", map[string]map[string]string{"metadata": metadata})
}

// DeleteServer implements [adapter.Launcher].
func (n *Nova) DeleteServer(ctx context.Context, id string) error {
	return n.change(ctx, http.MethodDelete, id, "", nil)
}

func (n *Nova) change(ctx context.Context, method, id, part string, body any) error {
	if err := n.client.checkID(id); err != nil {
		return err
	}
	err := n.client.do(ctx, method, "servers/"+id+part, body, nil)
	if statusOf(err) == http.StatusConflict { // it is locked, or between states
		return rekind(err, adapter.TryAgain)
	}
	return err
}
