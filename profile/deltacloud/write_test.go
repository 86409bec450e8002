package deltacloud_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/profile/deltacloud"
	"github.com/muster/muster/profile/profiletest"
	"github.com/muster/muster/traits"
)

var styles = []deltacloud.Style{{}, {Hyphenated: true, API: "http://cloud.example/api/"}}

func checkRoundTrip(t rapid.TB, profiles []profile.Profile) {
	t.Helper()
	for _, style := range styles {
		text := string(must(deltacloud.FormatProfiles(profiles, style)))
		if diff := cmp.Diff(profiles, must(read(text)).Profiles); diff != "" || strings.Contains(text, "<hardware-profiles") != style.Hyphenated {
			t.Errorf("%s\n%s", text, diff)
		}
	}
}

// withExtras adds a property of another name, with odd bytes and characters.
func withExtras() *rapid.Generator[profile.Profile] {
	return rapid.Custom(func(t *rapid.T) profile.Profile {
		size := profile.Size(rapid.Int64Min(1).Draw(t, "bytes"), profile.Byte)
		text := profile.Text(rapid.StringMatching(`[0-9<&"'é]{1,4}`).Draw(t, "text"))
		extra := rapid.SampledFrom([]profile.Dimension{
			{Name: "swap", Allowed: profile.Range(mib(0), size)},
			{Name: "swap", Unit: "GB", Allowed: profile.Enum(mib(0), size)},
			{Name: "network", Unit: "Gbps", Allowed: profile.Enum(profile.Number(10), profile.ParseValue("2.5"))},
			{Name: "root_type", Allowed: profile.Enum(text, profile.Text("z"))},
		}).Draw(t, "extra")
		base := profiletest.Profile().Draw(t, "profile")
		p := must(profile.New(base.Name, append(base.Dimensions(), extra)...))
		p.Name = rapid.SampledFrom([]string{p.Name, "Small & cheap"}).Draw(t, "name")
		return p
	})
}

func TestProfilesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := func(p profile.Profile) string { return p.ID }
		checkRoundTrip(t, rapid.SliceOfNDistinct(rapid.OneOf(profiletest.Profile(), withExtras()), 1, 3, id).Draw(t, "profiles"))
	})
}

func TestInstancesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := withExtras().Draw(t, "profile")
		size := profiletest.Instance(p).Draw(t, "instance")
		params := must(deltacloud.Params(p, size))
		if diff := cmp.Diff(size, must(deltacloud.ParseParams(params, []profile.Profile{large(), p}))); diff != "" {
			t.Errorf("%v\n%s", params, diff)
		}
		text := must(deltacloud.FormatInstance(p, deltacloud.Instance{ID: "i", Size: size}, rapid.SampledFrom(styles).Draw(t, "style")))
		if diff := cmp.Diff(size, must(read(string(text))).Instances[0].Size); diff != "" {
			t.Errorf("%s\n%s", text, diff)
		}
	})
}

func TestWhatXMLCannotHoldIsRefused(t *testing.T) {
	one, withTraits := profile.Fixed(profile.Number(1)), large()
	withTraits.Traits = traits.NewSet("CUSTOM_GPU")
	for cause, p := range map[string]profile.Profile{
		"no traits":     withTraits,
		"both ends":     must(profile.New("p", profile.Dimension{Name: profile.Memory, Allowed: profile.AtLeast(mib(1))})),
		`unit "MB"`:     must(profile.New("p", profile.Dimension{Name: "x", Unit: "MB", Allowed: one})),
		`"cpu"`:         must(profile.New("p", profile.Dimension{Name: "cpu", Allowed: one})),
		"not printable": must(profile.New("p\x01")),
	} {
		if _, err := deltacloud.FormatProfiles([]profile.Profile{p}, deltacloud.Style{}); !errors.Is(err, source.Unsupported) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestBadParams(t *testing.T) {
	for _, c := range []struct {
		query string
		kind  source.Kind
		cause string
	}{
		{"hwp_memory=1", source.Missing, "hwp_id"},
		{"hwp_id=m1.large", source.Dangling, `did you mean "m1-large"`},
		{"hwp_id=m1-large&hwp_memory=16000", source.Invalid, "allows memory 7.5GiB to 15GiB, not 16000MiB"},
		{"hwp_id=m1-large&hwp_cpu=4", source.Invalid, "allows cpus 2, not 4"},
		{"hwp_id=m1-large&hwp_storage=900", source.Invalid, "850GiB or 1TiB"},
		{"hwp_id=m1-large&hwp_memory=lots", source.Invalid, `hwp_memory: invalid number "lots"`},
		{"hwp_id=m1-large&hwp_memroy=8000", source.Invalid, `did you mean "memory"`},
		{"hwp_id=m1-large&hwp_cpu=2&hwp_cpu=2", source.Duplicate, "hwp_cpu"},
	} {
		_, err := deltacloud.ParseParams(must(url.ParseQuery(c.query)), []profile.Profile{large()})
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s gives %v, want %s with %q", c.query, err, c.kind, c.cause)
		}
	}
}

func FuzzParseParams(f *testing.F) {
	f.Add("hwp_id=m1-large&hwp_memory=15000.5&hwp_storage=&image_id=x&hwp_architecture=amd64")
	f.Fuzz(func(t *testing.T, query string) {
		params, _ := url.ParseQuery(query)
		profiles := []profile.Profile{large()}
		if size, err := deltacloud.ParseParams(params, profiles); err == nil {
			if diff := cmp.Diff(size, must(deltacloud.ParseParams(must(deltacloud.Params(large(), size)), profiles))); diff != "" {
				t.Error(diff)
			}
		}
	})
}
