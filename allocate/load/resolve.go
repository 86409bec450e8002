package load

import (
	"maps"
	"slices"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile/nova"
)

// resolve gives each role the needs of what it names.
func (l *loader) resolve() {
	flavors := map[string][]nova.Flavor{}
	for _, flavor := range l.flavors {
		if named := flavors[flavor.Profile.Name]; !slices.ContainsFunc(named, flavor.Equal) {
			flavors[flavor.Profile.Name] = append(named, flavor)
		}
	}
	for _, reference := range l.references {
		role := &l.Problem.Roles[reference.Role]
		switch named := flavors[reference.Flavor]; {
		case reference.Flavor == "":
		case len(named) == 0:
			l.report.Errorf(reference.Source, source.Dangling, "role %q names the flavor %q, which is in none of the files%s",
				role.Name, reference.Flavor, prose.DidYouMean(reference.Flavor, maps.Keys(flavors)))
		case len(named) > 1:
			l.report.Errorf(reference.Source, source.Duplicate, "role %q names the flavor %q, which differs between %s and %s",
				role.Name, reference.Flavor, named[0].Profile.Source, named[1].Profile.Source)
		default:
			l.addFlavor(role, named[0])
		}
		for _, id := range reference.Documents {
			l.report.Errorf(reference.Source, source.Dangling, "role %q names the document %q, which is in none of the files", role.Name, id)
		}
	}
}

func (l *loader) addFlavor(role *allocate.Role, flavor nova.Flavor) {
	needs, err := flavor.Needs()
	l.report.Merge(nil, err)
	role.Require = slices.Concat(role.Require, needs.Require)
	if role.Profile == "" {
		role.Profile = needs.Profile
	} else if needs.Profile != "" && needs.Profile != role.Profile {
		l.report.Errorf(role.Source, source.Conflict, "role %q has the profile %q, but its flavor %q has %q",
			role.Name, role.Profile, flavor.Profile.Name, needs.Profile)
	}
}
