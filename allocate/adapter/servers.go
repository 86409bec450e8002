package adapter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/muster/muster/allocate/launch"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/prose"
)

// A Lease is one of an owner's servers, with what it was launched for.
type Lease struct {
	_ [0]func()

	// Request is empty for a spare. A server and its subnodes share Node.
	Request, Provider, Pool, Label, Node string
	Server                               Server
}

// leasesOf returns the owner's servers in order of request, node and name.
func leasesOf(held map[string]*holding, owner string) (leases []Lease) {
	for _, h := range held {
		for _, server := range h.servers {
			if h.owns(server.Metadata, owner) {
				leases = append(leases, leaseOf(server))
			}
		}
	}
	slices.SortFunc(leases, byRequest)
	return leases
}

func leaseOf(server Server) Lease {
	m := server.Metadata
	return Lease{Request: m[keyRequest], Provider: m[keyProvider], Pool: m[keyPool], Label: m[keyLabel], Node: m[keyNode], Server: server}
}

func byRequest(a, b Lease) int {
	return cmp.Or(cmp.Compare(a.Request, b.Request), cmp.Compare(a.Node, b.Node),
		cmp.Compare(a.Server.Name, b.Server.Name), cmp.Compare(a.Server.ID, b.Server.ID))
}

// runs splits sorted leases where a key changes.
func runs(leases []Lease, key func(Lease) string) (groups [][]Lease) {
	for i, lease := range leases {
		if i == 0 || key(lease) != key(leases[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], lease)
	}
	return groups
}

// sift separates the servers that are of use from the debris of earlier runs: a
// second server of one name, and all of a spare or of a wanted request that lacks
// a server or has a failed one. Those being deleted are in neither.
func sift(leases []Lease, requests []launch.Request) (whole, debris []Lease) {
	wanted := map[string]bool{"": true}
	for _, request := range requests {
		wanted[request.Name] = true
	}
	unit := func(l Lease) string {
		if l.Request == "" {
			return "spare " + l.Node
		}
		return "request " + l.Request
	}
	present := slices.DeleteFunc(slices.Clone(leases), func(l Lease) bool { return l.Server.State == ServerDeleting })
	for _, group := range runs(present, unit) {
		var distinct []Lease
		for _, same := range runs(group, func(l Lease) string { return l.Server.Name }) {
			distinct, debris = append(distinct, same[0]), append(debris, same[1:]...)
		}
		broken := slices.ContainsFunc(distinct, func(l Lease) bool {
			return l.Server.State == ServerFailed || l.Server.Metadata[keyServers] != strconv.Itoa(len(distinct))
		})
		if broken && wanted[group[0].Request] {
			debris = append(debris, distinct...)
		} else {
			whole = append(whole, distinct...)
		}
	}
	return whole, debris
}

// nodesOf returns what the leases count against limits. Only a whole spare is free.
func nodesOf(leases, whole []Lease) (nodes []launch.Node) {
	intact := map[string]bool{}
	for _, lease := range whole {
		intact[lease.Node] = true
	}
	leases = slices.SortedFunc(slices.Values(leases), func(a, b Lease) int { return cmp.Compare(a.Node, b.Node) })
	for _, servers := range runs(leases, func(l Lease) string { return l.Node }) {
		first := servers[0]
		node := launch.Node{
			Name: first.Node, Provider: first.Provider, Pool: first.Pool, Label: first.Label,
			State: launch.InUse, Tenant: first.Server.Metadata[keyTenant],
		}
		if first.Request == "" && intact[first.Node] {
			node.State = spareState(servers)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func spareState(servers []Lease) launch.State {
	state := launch.Ready
	for _, lease := range servers {
		switch lease.Server.State {
		case ServerRunning, ServerDeleting: // the second is a duplicate on its way out
		case ServerBuilding:
			state = launch.Building
		default:
			return launch.InUse
		}
	}
	return state
}

func deleteServers(r runner, held map[string]*holding, leases []Lease) []Step {
	steps := make([]Step, len(leases))
	for i, lease := range leases {
		steps[i] = Step{Action: Deleting, Provider: lease.Provider, Name: lease.Server.Name, ID: lease.Server.ID}
	}
	return r.perform(Deleting, steps, func(_ int, step *Step) error { return deleteServer(r, held[step.Provider], *step) })
}

func deleteServer(r runner, at *holding, step Step) error {
	_, err := r.retry(func() error { return unlessGone(at.Launcher.DeleteServer(r.lasting, step.ID)) })
	return failed(fmt.Sprintf("delete %s at %s", prose.Name(step.Name), prose.Name(step.Provider)), err)
}

// Dismiss deletes the owner's servers that serve the named requests, and returns a
// step for each. The name "" stands for the spares.
func Dismiss(ctx context.Context, site Site, requests []string, o Options) ([]Step, error) {
	if err := cmp.Or(o.checkOwner(), site.check(lacksForLaunch)); err != nil {
		return nil, err
	}
	r, stop := start(ctx, o)
	defer stop()
	held, err := site.survey(r, false)
	if err != nil {
		return nil, err
	}
	steps := deleteServers(r, held, slices.DeleteFunc(leasesOf(held, o.Owner), func(l Lease) bool {
		return l.Server.State == ServerDeleting || !slices.Contains(requests, l.Request)
	}))
	return steps, firstFailure(steps)
}

func lacksForLaunch(config imagemap.Provider, adapters Provider) string {
	launches := slices.ContainsFunc(config.Pools, func(pool imagemap.Pool) bool { return len(pool.Labels) > 0 })
	switch {
	case launches && adapters.Cloud == nil:
		return "its cloud"
	case adapters.Cloud != nil && adapters.Launcher == nil:
		return "launching"
	}
	return ""
}

// imageIDs returns the ID to launch from for each image that a provider has ready.
func (h *holding) imageIDs(config imagemap.Provider, owner string) map[imageRef]string {
	ids := map[imageRef]string{}
	ready := slices.DeleteFunc(slices.Clone(h.images), func(image Image) bool { return image.State != imagemap.Ready })
	slices.SortFunc(ready, func(a, b Image) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	for _, image := range ready { // the newest comes last, and wins
		if h.owns(image.Metadata, owner) {
			ids[imageRef{imagemap.FromDiskImage, image.Metadata[keyImage]}] = image.ID
		}
		for _, wanted := range config.CloudImages {
			if wanted.ID == "" && cmp.Or(wanted.ExternalName, wanted.Name) == image.Name {
				ids[imageRef{imagemap.FromCloudImage, wanted.Name}] = image.ID
			}
		}
	}
	for _, wanted := range config.CloudImages {
		if wanted.ID != "" { // a store need not list every image that can be used
			ids[imageRef{imagemap.FromCloudImage, wanted.Name}] = wanted.ID
		}
	}
	return ids
}

// An imageRef is an image as an offer names it.
type imageRef struct {
	kind imagemap.Kind
	name string
}

func missingImages(config imagemap.Provider, ids map[imageRef]string) []string {
	missing := map[string]bool{}
	for _, pool := range config.Pools {
		for _, label := range pool.Labels {
			fromImage := label.Kind == imagemap.FromDiskImage || label.Kind == imagemap.FromCloudImage
			if fromImage && ids[imageRef{label.Kind, label.Image}] == "" {
				missing[label.Image] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(missing))
}
