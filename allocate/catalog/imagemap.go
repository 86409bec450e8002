package catalog

import (
	"cmp"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/amount"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

// FromImageMap returns what the pools of a site can launch, in each label's flavor and its alternatives.
// The flavors are those that it was resolved with, which give the offers their traits.
//
// An offer is named "PROVIDER/POOL/LABEL", and an alternative has "/FLAVOR" after that. It has the limits
// of its provider, pool and label. Offers that are switched off are left out, and so, with a warning, are
// static and shared nodes, which are not launched.
//
// The error is a [*source.Error] with the site's findings, and each offer whose size is not known.
func FromImageMap(site imagemap.Catalog, flavors map[string][]profile.Profile) ([]Offer, []source.Diagnostic, error) {
	s := indexSite(site.Config, flavors)
	for _, finding := range site.Findings {
		s.report.Fail(finding)
	}
	var offers []Offer
	for _, o := range site.Offers {
		name := o.Provider + "/" + o.Pool + "/" + o.Label
		switch {
		case o.Off:
		case o.Kind == imagemap.Static || o.Kind == imagemap.Shared:
			s.report.Warnf(o.Source, source.Ignored, "%s is a %s node, which is not launched, so the catalog leaves it out", prose.Name(name), o.Kind)
		case o.Flavor == "" && o.Values.Len() == 0:
			s.report.Errorf(o.Source, source.Missing, `the size of %s is not known; give the flavors of %s, or state its "uses"`, prose.Name(name), prose.Name(o.Provider))
		default:
			offers = append(offers, s.offer(name, o))
			for _, other := range o.Alternatives {
				offers = append(offers, s.offer(name+"/"+other.Flavor, other))
			}
		}
	}
	if s.report.Failed() {
		offers = nil
	}
	return offers, s.report.Warnings(), s.report.Err()
}

// A siteIndex finds what an offer refers to.
type siteIndex struct {
	report source.Report
	traits map[[2]string]traits.Set      // by provider and ID of a flavor
	limits map[string]profile.Properties // by [Limit.Of]
}

// labelNodes is the resource that a label's MaxNodes limits.
const labelNodes = "nodes"

func ofProvider(name string) string { return "the provider " + prose.Name(name) }
func ofPool(provider, name string) string {
	return "the pool " + prose.Name(provider) + "/" + prose.Name(name)
}
func ofLabel(name string) string { return "the label " + prose.Name(name) }

func indexSite(config imagemap.Config, flavors map[string][]profile.Profile) *siteIndex {
	s := &siteIndex{traits: map[[2]string]traits.Set{}, limits: map[string]profile.Properties{}}
	for _, provider := range config.Providers {
		s.limits[ofProvider(provider.Name)] = provider.Limits
		for _, pool := range provider.Pools {
			s.limits[ofPool(provider.Name, pool.Name)] = pool.Limits
		}
		for _, flavor := range flavors[provider.Name] {
			s.traits[[2]string{provider.Name, flavor.ID}] = flavor.Traits
		}
	}
	for _, label := range config.Labels {
		if label.MaxNodes > 0 {
			s.limits[ofLabel(label.Name)] = profile.Properties{}.With(labelNodes, profile.Number(int64(label.MaxNodes)))
		}
	}
	return s
}

func (s *siteIndex) offer(name string, o imagemap.Offer) Offer {
	flavor := cmp.Or(o.Flavor, o.Size.Flavor)
	offer := Offer{
		Provider: o.Provider, Flavor: flavor, Instance: o.Instance, Pool: o.Pool, Label: o.Label, Image: o.Image,
		Subnodes: o.Servers - 1, Price: priceOf(o.Values, o.Instance),
		Entry: allocate.CatalogEntry{
			Name: name, Traits: s.traits[[2]string{o.Provider, o.Instance.ProfileID}], Properties: o.Values, Source: o.Source,
			Labels: labelsOf(map[string]string{providerLabel: o.Provider, flavorLabel: flavor, poolLabel: o.Pool, labelLabel: o.Label, imageLabel: o.Image}),
		},
	}
	for _, of := range []string{ofProvider(o.Provider), ofPool(o.Provider, o.Pool)} {
		for resource, most := range s.limits[of].All() {
			use := o.Use(resource)
			if !use.Known() {
				s.report.Errorf(o.Source, source.Missing, `%s limits %s, and how much %s takes is not known; give the provider's flavors, or state its "uses"`,
					of, prose.Name(resource), prose.Name(name))
			}
			offer.Limits = append(offer.Limits, Limit{of, resource, most, amount.Like(use, min(amount.Times(amount.Floor(use), o.Servers), amount.Most))})
		}
	}
	for resource, most := range s.limits[ofLabel(o.Label)].All() {
		offer.Limits = append(offer.Limits, Limit{ofLabel(o.Label), resource, most, profile.Number(1)})
	}
	return offer
}
