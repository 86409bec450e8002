package launch_test

import (
	"context"
	"testing"

	"github.com/muster/muster/allocate/launch"
	"github.com/muster/muster/imagemap"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(40, 500)) }

// resources leaves out an amount that is negative.
func resources(instances, cores, gib int64) profile.Properties {
	values := map[string]profile.Value{profile.Memory: profile.Size(gib, profile.GiB)}
	if instances >= 0 {
		values[imagemap.Instances] = profile.Number(instances)
	}
	if cores >= 0 {
		values[profile.CPUs] = profile.Number(cores)
	}
	return profile.NewProperties(values)
}

func flavor(name string, cores, gib int64) profile.Profile {
	p, err := profile.New(name,
		profile.Dimension{Name: profile.CPUs, Allowed: profile.Fixed(profile.Number(cores))},
		profile.Dimension{Name: profile.Memory, Allowed: profile.Fixed(profile.Size(gib, profile.GiB))})
	if err != nil {
		panic(err)
	}
	return p
}

func sized(label, flavor string) imagemap.PoolLabel {
	return imagemap.PoolLabel{Name: label, Kind: imagemap.FromDiskImage, Image: "image", Size: imagemap.Size{Flavor: flavor}}
}

func provider(name string, pools ...imagemap.Pool) imagemap.Provider {
	return imagemap.Provider{Name: name, Uploads: []imagemap.Upload{{Image: "image"}}, Pools: pools}
}

type fataler interface {
	Helper()
	Fatal(args ...any)
}

func plan(t fataler, p launch.Problem, o launch.Options) launch.Result {
	t.Helper()
	result, err := launch.Plan(context.Background(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func verdicts(decisions []launch.Decision) []launch.Verdict {
	var list []launch.Verdict
	for _, d := range decisions {
		list = append(list, d.Verdict)
	}
	return list
}
