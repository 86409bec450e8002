package imagemap

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/profile"
)

// Merge joins the configurations of one site, such as a builder's, which has no
// pools, and its launchers', which only name their disk images.
//
// Entries of one name become one if, wherever both say something, they agree. A
// label keeps its largest MinReady. Entries that disagree are both kept, for
// [Resolve] to report. The order of the arguments has no effect.
func Merge(configs ...Config) Config {
	var all Config
	for _, c := range configs {
		all.Labels = append(all.Labels, c.Labels...)
		all.DiskImages = append(all.DiskImages, c.DiskImages...)
		all.Providers = append(all.Providers, c.Providers...)
		all.Tenants = append(all.Tenants, c.Tenants...)
	}
	return Config{
		Labels:     joinAll(all.Labels, joinLabels),
		DiskImages: joinAll(all.DiskImages, joinDiskImages),
		Providers:  joinAll(all.Providers, joinProviders),
		Tenants: joinAll(all.Tenants, func(a *Tenant, b Tenant) bool {
			return joinLimits(&a.Limits, b.Limits)
		}),
	}
}

// joinAll joins neighbours of one name. Two in the same file are a mistake in
// that file, and stay apart.
func joinAll[T named](list []T, join func(into *T, other T) bool) []T {
	var joined []T
	var lastFile string
	for _, item := range sortedByName(list) {
		name, at := item.identity()
		sameFile := at.File != "" && at.File == lastFile
		lastFile = at.File
		if n := len(joined); n > 0 && nameOf(joined[n-1]) == name && !sameFile {
			if both := joined[n-1]; join(&both, item) {
				joined[n-1] = both
				continue
			}
		}
		joined = append(joined, item)
	}
	return joined
}

func joinValue[T comparable](into *T, other T) bool {
	*into = cmp.Or(*into, other)
	var unset T
	return other == unset || other == *into
}

func joinList[T any](into *[]T, other []T, equal func(a, b T) bool) bool {
	if len(*into) == 0 {
		*into = other
	}
	return len(other) == 0 || slices.EqualFunc(*into, other, equal)
}

func joinMap(into *map[string]string, other map[string]string) bool {
	if len(other) == 0 {
		return true
	}
	both := maps.Clone(other)
	for key, own := range *into {
		if theirs, has := other[key]; has && theirs != own {
			return false
		}
		both[key] = own
	}
	*into = both
	return true
}

func joinLimits(into *profile.Properties, other profile.Properties) bool {
	for resource, limit := range other.All() {
		if own := into.Get(resource); own.Known() && !own.Equal(limit) {
			return false
		}
		*into = into.With(resource, limit)
	}
	return true
}

func sameText(a, b string) bool { return a == b }

func joinLabels(a *Label, b Label) bool {
	if b.MinReady > a.MinReady {
		a.MinReady, a.Source = b.MinReady, b.Source
	}
	a.Disabled = a.Disabled || b.Disabled
	return joinValue(&a.Subnodes, b.Subnodes) && joinValue(&a.ReadyScript, b.ReadyScript) &&
		joinList(&a.Require, b.Require, profile.Condition.Equal)
}

func joinDiskImages(a *DiskImage, b DiskImage) bool {
	a.Paused = a.Paused || b.Paused
	return joinValue(&a.Arch, b.Arch) && joinValue(&a.Username, b.Username) && joinValue(&a.PrivateKey, b.PrivateKey) &&
		joinValue(&a.Release, b.Release) && joinValue(&a.RebuildAge, b.RebuildAge) && joinMap(&a.Env, b.Env) &&
		joinList(&a.Elements, b.Elements, sameText) && joinList(&a.Formats, b.Formats, sameText)
}

func joinProviders(a *Provider, b Provider) bool {
	a.Uploads = joinAll(slices.Concat(a.Uploads, b.Uploads), func(a *Upload, b Upload) bool {
		a.Paused = a.Paused || b.Paused
		return joinMap(&a.Metadata, b.Metadata)
	})
	a.CloudImages = joinAll(slices.Concat(a.CloudImages, b.CloudImages), func(a *CloudImage, b CloudImage) bool {
		return joinValue(&a.ID, b.ID) && joinValue(&a.ExternalName, b.ExternalName) && joinValue(&a.Arch, b.Arch) && joinValue(&a.Username, b.Username)
	})
	a.Pools = joinAll(slices.Concat(a.Pools, b.Pools), joinPools)
	return joinValue(&a.Driver, b.Driver) && joinValue(&a.Cloud, b.Cloud) && joinValue(&a.Region, b.Region) &&
		joinValue(&a.ImageFormat, b.ImageFormat) && joinLimits(&a.Limits, b.Limits)
}

func joinPools(a *Pool, b Pool) bool {
	a.IgnoreCloudQuota = a.IgnoreCloudQuota || b.IgnoreCloudQuota
	a.Labels = joinAll(slices.Concat(a.Labels, b.Labels), func(a *PoolLabel, b PoolLabel) bool {
		return a.Kind == b.Kind && a.Image == b.Image && a.Size.Equal(b.Size) && a.Volume.Equal(b.Volume) &&
			a.Uses.Equal(b.Uses) && a.Backing == b.Backing && a.Slots == b.Slots
	})
	a.Nodes = joinAll(slices.Concat(a.Nodes, b.Nodes), func(a *StaticNode, b StaticNode) bool {
		return a.Slots == b.Slots && slices.Equal(a.Labels, b.Labels)
	})
	return joinValue(&a.Priority, b.Priority) && joinLimits(&a.Limits, b.Limits)
}
