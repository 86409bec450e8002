package adapter

import (
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A Site is a configuration, with the adapters of its providers.
type Site struct {
	_ [0]func()

	Config imagemap.Config
	// Providers is by name. Only one of static nodes needs no entry.
	Providers map[string]Provider
}

// A Provider is the adapters of one [imagemap.Provider]. [SyncImages] needs Images,
// and also Cloud to spare the images that servers use. [Launch] needs Cloud and
// Launcher, and also Images unless each image is given by its ID.
type Provider struct {
	_ [0]func()

	Cloud    Cloud
	Launcher Launcher
	Images   ImageStore
}

// A Step is one write to a provider.
type Step struct {
	_ [0]func()

	// Action is [Uploading], [Launching], [Tagging] or [Deleting].
	Action Action
	// Name and ID are those of the image or the server. One that was not made has no ID.
	Provider, Name, ID string
	// Err is why the step failed. If it is of kind [TryAgain] or of none, the step
	// may have had its effect, which the owner's next run finds.
	Err error
}

// The metadata by which a run knows its images and servers.
const (
	keyOwner    = "muster_owner"
	keyProvider = "muster_provider" // two providers may share one cloud
	keyImage    = "muster_image"    // the disk image of a copy, or the image ID of a server
	keyBuild    = "muster_build"
	keyPool     = "muster_pool"
	keyLabel    = "muster_label"
	keyNode     = "muster_node"    // shared by a server and its subnodes
	keyRequest  = "muster_request" // empty on a spare
	keyTenant   = "muster_tenant"
	keyServers  = "muster_servers" // how many make up the request or the spare
)

// A holding is what one provider has.
type holding struct {
	Provider
	name     string
	images   []Image
	servers  []Server
	flavors  []profile.Profile
	quota    Quota
	warnings []source.Diagnostic
}

func (h *holding) owns(metadata map[string]string, owner string) bool {
	return metadata[keyOwner] == owner && metadata[keyProvider] == h.name
}

// check refuses a site in which a provider lacks an adapter that it needs.
func (s Site) check(lacks func(imagemap.Provider, Provider) string) error {
	var report source.Report
	configured := map[string]bool{}
	for _, provider := range s.Config.Providers {
		configured[provider.Name] = true
		if what := lacks(provider, s.Providers[provider.Name]); what != "" {
			report.Errorf(provider.Source, source.Missing, "provider %q has no adapter for %s", provider.Name, what)
		}
	}
	for name := range s.Providers {
		if !configured[name] {
			report.Errorf(source.Position{}, source.Dangling, "there are adapters for %q, which is not a provider%s",
				name, prose.DidYouMean(name, maps.Keys(configured)))
		}
	}
	return report.Err()
}

// survey lists images and servers, and also flavors and quota for launching.
func (s Site) survey(r runner, launching bool) (map[string]*holding, error) {
	names, held := slices.Sorted(maps.Keys(s.Providers)), map[string]*holding{}
	for _, name := range names {
		held[name] = &holding{Provider: s.Providers[name], name: name}
	}
	return held, r.untilFailure(Listing, len(names), func(i int) error {
		return failed("list "+prose.Name(names[i]), held[names[i]].list(r, launching))
	})
}

func (h *holding) list(r runner, launching bool) (err error) {
	if h.Images != nil {
		if h.images, err = read(r, h.Images.Images); err != nil {
			return err
		}
	}
	if h.Cloud == nil {
		return nil
	}
	if h.servers, err = read(r, h.Cloud.Servers); err != nil || !launching {
		return err
	}
	if h.quota, err = read(r, h.Cloud.Quota); err != nil && !isUnsupported(err) {
		return err
	}
	h.flavors, err = read(r, func(ctx context.Context) (flavors []profile.Profile, err error) {
		flavors, h.warnings, err = h.Cloud.Flavors(ctx)
		return flavors, err
	})
	return err
}

// copies returns the owner's images.
func (h *holding) copies(owner string) (copies []imagemap.Copy) {
	used := map[string]bool{}
	for _, server := range h.servers {
		used[server.ImageID], used[server.Metadata[keyImage]] = true, true
	}
	for _, image := range h.images {
		if h.owns(image.Metadata, owner) {
			copies = append(copies, imagemap.Copy{
				Provider: h.name, Image: image.Metadata[keyImage], ID: image.ID, Build: image.Metadata[keyBuild],
				State: image.State, Created: image.Created, InUse: used[image.ID],
			})
		}
	}
	return copies
}

func firstFailure(steps []Step) error {
	errs := make([]error, len(steps))
	for i, step := range steps {
		errs[i] = step.Err
	}
	return gravest(errs...)
}
