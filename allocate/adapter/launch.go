package adapter

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/allocate/launch"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A Demand is what is asked of a site.
type Demand struct {
	_ [0]func()

	// Requests is in order of arrival. A name is how a later run knows that a
	// request has been served, so it must not be used again before [Dismiss].
	Requests []launch.Request
	// Static lists the slots of static nodes that are in use. No service records
	// those, so the caller does.
	Static []launch.Node
	Plan   launch.Options
}

// A LaunchReport is the last plan that [Launch] made, and what became of it. It is
// valid as far as the run got, even with an error.
type LaunchReport struct {
	_ [0]func()

	// Problem leaves out the requests that have their servers already.
	Problem launch.Problem
	Result  launch.Result
	// Steps are the writes of all rounds, undoing included.
	Steps []Step
	// Leases are the owner's servers after the run, in order of request. Those of a
	// request that could not be made whole are not among them.
	Leases []Lease
	// Warnings are about flavors and servers. The problem's catalog has its own.
	Warnings []source.Diagnostic
}

// Launch carries out [launch.Plan] on the flavors, quotas, images and servers that
// the providers report. It hands over ready spares and launches the rest, and does
// not wait for a server to run. Unless [Options.Partial] is set, it does so only if
// every request can be served now.
//
// A request gets all of its servers or none: after a failure, its own are deleted
// and the other requests keep theirs. What a crash leaves of a request, the next run
// deletes and launches anew, as it does if one of the servers has failed.
func Launch(ctx context.Context, site Site, demand Demand, o Options) (LaunchReport, error) {
	if err := cmp.Or(o.checkOwner(), site.check(lacksForLaunch)); err != nil {
		return LaunchReport{}, err
	}
	r, stop := start(ctx, o)
	defer stop()
	l := &launcher{runner: r, site: site, demand: demand}
	_, err := r.rounds(func() (again bool, err error) {
		err = l.round()
		return isStale(err), err
	})
	return l.report, err
}

type launcher struct {
	runner
	site   Site
	demand Demand
	report LaunchReport

	held   map[string]*holding
	images map[string]map[imageRef]string // by provider
}

func (l *launcher) round() error {
	leases, err := l.sweep()
	if err != nil {
		return err
	}
	whole, _ := sift(leases, l.demand.Requests)
	l.report.Leases = whole
	l.report.Problem = l.problem(leases, whole)
	if l.report.Result, err = launch.Plan(l.ctx, l.report.Problem, l.demand.Plan); err != nil {
		return err
	}
	waits := func(d launch.Decision) bool { return d.Verdict != launch.Now }
	if !l.Partial && slices.ContainsFunc(l.report.Result.Requests, waits) {
		return nil
	}
	decisions := slices.DeleteFunc(slices.Concat(l.report.Result.Requests, l.report.Result.Spares), waits)
	units := make([]*unit, len(decisions))
	for i, decision := range decisions {
		units[i] = l.unitOf(decision, whole)
	}
	var errs []error
	if !l.DryRun {
		errs = l.each(Launching, len(units), func(i int) error { return units[i].serve(l.runner) })
	}
	for i, u := range units {
		if l.report.Steps = append(l.report.Steps, u.steps(l.DryRun)...); !l.DryRun && errs[i] == nil {
			l.report.Leases = u.update(l.report.Leases)
		}
	}
	slices.SortFunc(l.report.Leases, byRequest)
	return gravest(errs...)
}

// sweep deletes the debris of earlier runs, and returns the servers after that.
func (l *launcher) sweep() (leases []Lease, err error) {
	if l.held, err = l.site.survey(l.runner, true); err != nil {
		return nil, err
	}
	_, debris := sift(leasesOf(l.held, l.Owner), l.demand.Requests)
	steps := deleteServers(l.runner, l.held, debris)
	l.report.Steps = append(l.report.Steps, steps...)
	if err = firstFailure(steps); err == nil && len(steps) > 0 {
		l.held, err = l.site.survey(l.runner, true)
	}
	return leasesOf(l.held, l.Owner), err
}

func (l *launcher) problem(leases, whole []Lease) launch.Problem {
	flavors := map[string][]profile.Profile{}
	l.report.Warnings = nil
	for _, name := range slices.Sorted(maps.Keys(l.held)) {
		if h := l.held[name]; h.Cloud != nil {
			flavors[name], l.report.Warnings = h.flavors, append(l.report.Warnings, h.warnings...)
		}
	}
	served := map[string]bool{}
	for _, lease := range whole {
		served[lease.Request] = lease.Request != ""
	}
	p := launch.Problem{
		Catalog:  imagemap.Resolve(l.site.Config, imagemap.Options{Flavors: flavors}),
		Requests: slices.DeleteFunc(slices.Clone(l.demand.Requests), func(r launch.Request) bool { return served[r.Name] }),
	}
	p.Nodes = slices.Concat(l.demand.Static, slices.DeleteFunc(nodesOf(leases, whole), l.warnIfPoolIsGone))
	l.images = map[string]map[imageRef]string{}
	for _, config := range p.Catalog.Config.Providers {
		if h := l.held[config.Name]; h != nil {
			l.images[h.name] = h.imageIDs(config, l.Owner)
			p.Clouds = append(p.Clouds, launch.Cloud{
				Provider: h.name, Quota: h.quota.Limits, Used: h.quota.Used, MissingImages: missingImages(config, l.images[h.name]),
			})
		}
	}
	return p
}

// warnIfPoolIsGone keeps a change of configuration from stopping every launch. Such a
// node still counts against the quota that its cloud reports.
func (l *launcher) warnIfPoolIsGone(node launch.Node) (gone bool) {
	for _, provider := range l.site.Config.Providers {
		if provider.Name == node.Provider && slices.ContainsFunc(provider.Pools, func(pool imagemap.Pool) bool { return pool.Name == node.Pool }) {
			return false
		}
	}
	l.report.Warnings = append(l.report.Warnings, source.Diagnostic{
		Kind: source.Dangling, Subjects: []string{node.Name},
		Message: fmt.Sprintf("%s still has the node %s, of the pool %s that is gone", prose.Name(node.Provider), prose.Name(node.Name), prose.Name(node.Pool)),
	})
	return true
}

// A unit is the servers of one request or spare, which stand or fall together.
type unit struct {
	at     *holding
	spares []Server // to hand over
	orders []ServerOrder
	marks  map[string]string // the metadata that all of them get

	done   []Step
	leases []Lease
}

func (l *launcher) unitOf(decision launch.Decision, whole []Lease) *unit {
	u := &unit{at: l.held[decision.Provider]}
	for _, placement := range decision.Nodes {
		offer := placement.Offer
		if placement.Node != "" {
			for _, lease := range whole {
				if lease.Node == placement.Node && lease.Provider == offer.Provider {
					u.spares = append(u.spares, lease.Server)
				}
			}
			continue
		}
		// A name is never used twice, so it tells whether a launch without an answer landed.
		node := offer.Label + "-" + strings.ToLower(rand.Text()[:10])
		image := l.images[offer.Provider][imageRef{offer.Kind, offer.Image}]
		for n := range max(offer.Servers, 1) {
			order := ServerOrder{Name: node, ImageID: image, Offer: offer, Metadata: map[string]string{
				keyOwner: l.Owner, keyProvider: offer.Provider, keyPool: offer.Pool, keyLabel: offer.Label, keyNode: node, keyImage: image,
			}}
			if n > 0 {
				order.Name += "-" + strconv.Itoa(n)
			}
			u.orders = append(u.orders, order)
		}
	}
	u.marks = map[string]string{
		keyRequest: decision.Request.Name, keyTenant: decision.Request.Tenant, keyServers: strconv.Itoa(len(u.spares) + len(u.orders)),
	}
	for _, order := range u.orders {
		maps.Copy(order.Metadata, u.marks)
	}
	return u
}

func (u *unit) steps(dryRun bool) []Step {
	if dryRun {
		for _, order := range u.orders {
			u.note(Launching, order.Name, "", nil)
		}
		for _, spare := range u.spares {
			u.note(Tagging, spare.Name, spare.ID, nil)
		}
	}
	return u.done
}

func (u *unit) note(action Action, name, id string, err error) {
	u.done = append(u.done, Step{Action: action, Provider: u.at.name, Name: name, ID: id, Err: err})
}

// update returns the leases with this unit's in place of the spares that it took.
func (u *unit) update(leases []Lease) []Lease {
	leases = slices.DeleteFunc(leases, func(l Lease) bool {
		return slices.ContainsFunc(u.spares, func(spare Server) bool { return spare.ID == l.Server.ID && l.Provider == u.at.name })
	})
	return append(leases, u.leases...)
}

func (u *unit) serve(r runner) error {
	for _, order := range u.orders {
		id, err := u.launchOnce(r, order)
		err = failed(fmt.Sprintf("launch %s at %s", prose.Name(order.Name), prose.Name(u.at.name)), err)
		if u.note(Launching, order.Name, id, err); err != nil {
			u.undo(r.cleanup(), nil)
			return err
		}
		u.leases = append(u.leases, leaseOf(Server{ID: id, Name: order.Name, ImageID: order.ImageID, State: ServerBuilding, Metadata: order.Metadata}))
	}
	for i, spare := range u.spares {
		if err := u.tag(r, spare, u.marks); err != nil {
			u.undo(r.cleanup(), u.spares[:i+1])
			return err
		}
		spare.Metadata = maps.Clone(spare.Metadata)
		maps.Copy(spare.Metadata, u.marks)
		u.leases = append(u.leases, leaseOf(spare))
	}
	return nil
}

// launchOnce looks for the server before it repeats a launch that got no answer.
func (u *unit) launchOnce(r runner, order ServerOrder) (id string, err error) {
	sent := false
	_, err = r.retry(func() error {
		if sent {
			servers, err := u.at.Cloud.Servers(r.ctx)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(servers, func(s Server) bool { return s.Name == order.Name }); i >= 0 {
				id = servers[i].ID
				return nil
			}
		}
		sent = true
		id, err = u.at.Launcher.Launch(r.lasting, order)
		return err
	})
	return id, err
}

func (u *unit) tag(r runner, server Server, metadata map[string]string) error {
	_, err := r.retry(func() error { return u.at.Launcher.TagServer(r.lasting, server.ID, metadata) })
	err = failed(fmt.Sprintf("tag %s at %s", prose.Name(server.Name), prose.Name(u.at.name)), err)
	u.note(Tagging, server.Name, server.ID, err)
	return err
}

// undo gives the spares back, and deletes the new servers. Its steps say what is left.
func (u *unit) undo(r runner, taken []Server) {
	launches := slices.DeleteFunc(slices.Clone(u.done), func(step Step) bool { return step.Action != Launching })
	for _, spare := range taken {
		_ = u.tag(r, spare, map[string]string{keyRequest: "", keyTenant: "", keyServers: spare.Metadata[keyServers]})
	}
	for _, step := range launches {
		if step.ID == "" { // the one that failed, and yet may have landed
			servers, _ := read(r, u.at.Cloud.Servers)
			i := slices.IndexFunc(servers, func(s Server) bool { return s.Name == step.Name })
			if i < 0 {
				continue
			}
			step.ID = servers[i].ID
		}
		u.note(Deleting, step.Name, step.ID, deleteServer(r, u.at, step))
	}
}
