package imagemap_test

import (
	"testing"

	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(50, 200)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func flavor(name string, cpus, gib int64, more ...profile.Dimension) profile.Profile {
	return must(profile.New(name, append(more,
		profile.Dimension{Name: profile.CPUs, Allowed: profile.Fixed(profile.Number(cpus))},
		profile.Dimension{Name: profile.Memory, Allowed: profile.Fixed(profile.Size(gib, profile.GiB))})...))
}
