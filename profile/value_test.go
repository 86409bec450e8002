package profile_test

import (
	"errors"
	"maps"
	"math"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/testkit/testrapid"
	"github.com/muster/muster/internal/testkit/testslow"
	"github.com/muster/muster/profile"
)

func TestMain(m *testing.M) { testrapid.Run(m, testslow.Cases(100, 500)) }

var (
	num = profile.Number
	val = profile.ParseValue
)

func gib(n int64) profile.Value { return profile.Size(n, profile.GiB) }

// props takes names and values in turn.
func props(pairs ...string) profile.Properties {
	values := map[string]profile.Value{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = val(pairs[i+1])
	}
	return profile.NewProperties(values)
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"64GiB": 64 << 30, "1.92 TB": 1_920_000_000_000, "512Mi": 512 << 20, "960gb": 960e9, "1740.8": 1825361101,
		"0B": 0, "0.5B": 1, "1e3kB": 1e6, "9223372036854775807B": math.MaxInt64,
	} {
		if got, err := profile.ParseSize(text, profile.MiB); err != nil || got != profile.Size(want, profile.Byte) {
			t.Errorf("ParseSize(%q) = %v, %v; want %d bytes", text, got, err, want)
		}
	}
	for text, cause := range map[string]string{
		"": "a number and a unit", "64": "needs a unit", "64G": "the units are", "-1GB": "negative",
		"8192PiB": "8 EiB", "1,5GB": "a number and a unit", "1e999GB": "a number and a unit",
	} {
		if _, err := profile.ParseSize(text, 0); !errors.Is(err, source.Invalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("ParseSize(%q) fails with %v, want %q", text, err, cause)
		}
	}
}

func TestParseValueTellsTypesApart(t *testing.T) {
	for text, want := range map[string]profile.Value{
		"16": num(16), "16.0": num(16), "-3": num(-3), "0": num(0), "0GB": gib(0), "2GiB": gib(2),
		"010": profile.Text("010"), "0x1F": profile.Text("0x1F"), "ssd": profile.Text("ssd"), "": profile.Text(""),
		"99999999999999999999": profile.Text("99999999999999999999"),
	} {
		if got := val(text); !got.Equal(want) {
			t.Errorf("ParseValue(%q) = %v, want %v", text, got, want)
		}
	}
	if _, ok := num(1).Compare(profile.Size(1, profile.Byte)); ok || (profile.Value{}).Equal(num(0)) {
		t.Error("values of different types were ordered or equal")
	}
}

func TestParseNumberAgreesWithBigRat(t *testing.T) {
	digits := rapid.OneOf(
		rapid.StringMatching(`[-+]?[0-9]{1,20}(\.[0459]{0,12})?([eE][-+]?[01]?[0-9])?`),
		rapid.StringMatching(`-?922337203685477580[6-9](\.(0{8}|9{8})[09][456]1?)?`),
		rapid.StringMatching(`-?\.0{8}[01]50?1?`),
	)
	rapid.Check(t, func(t *rapid.T) {
		text := digits.Draw(t, "text")
		exact, _ := new(big.Rat).SetString(text)
		exact.Add(exact.Mul(exact, big.NewRat(1e9, 1)), big.NewRat(1, 2))
		nanos := new(big.Int).Div(exact.Num(), exact.Denom())
		fits := new(big.Int).Div(nanos, big.NewInt(1e9)).IsInt64()
		got, err := profile.ParseNumber(text)
		if (err == nil) != fits {
			t.Fatalf("ParseNumber(%q) fails with %v, and fits: %v", text, err, fits)
		}
		if read, _ := new(big.Rat).SetString(got.String()); fits && read.Cmp(new(big.Rat).SetFrac(nanos, big.NewInt(1e9))) != 0 {
			t.Errorf("ParseNumber(%q) = %v, want %v billionths", text, got, nanos)
		}
	})
}

func TestSizesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := profile.Size(rapid.Int64Min(0).Draw(t, "bytes"), profile.Byte)
		if got := val(size.String()); got != size {
			t.Errorf("%v reads back as %v", size, got)
		}
		name := rapid.SampledFrom([]string{profile.Memory, profile.Storage, "cache"}).Draw(t, "name")
		key, text, _ := profile.FormatProperty(name, size)
		if got, err := profile.ParseProperty(key, text); err != nil || got != size || profile.PropertyName(key) != name {
			t.Errorf("%s: %s reads back as %v, %v; want %v", key, text, got, err, size)
		}
	})
}

func TestParsePropertyRefuses(t *testing.T) {
	for key, text := range map[string]string{"memory": "4096", "local_gb": "-1", "cpus": "-2", "memory_mb": "lots"} {
		if got, err := profile.ParseProperty(key, text); !errors.Is(err, source.Invalid) {
			t.Errorf("ParseProperty(%s, %s) = %v, %v", key, text, got, err)
		}
	}
}

func TestTablesAgreeWithMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[a-e]{1,2}`)
		want := rapid.MapOfN(key, key, 0, 25).Draw(t, "labels")
		before, set, gone := profile.NewLabels(want), key.Draw(t, "set"), key.Draw(t, "gone")
		labels := before.With(set, "x").Without(gone)
		if !maps.Equal(maps.Collect(before.All()), want) {
			t.Fatal("With or Without changed the original")
		}
		want[set] = "x"
		delete(want, gone)
		asked := key.Draw(t, "asked")
		if got, ok := labels.Get(asked); got != want[asked] || ok != (got != "") || !labels.Equal(profile.NewLabels(want)) {
			t.Errorf("Get(%s) = %q, %v in %v", asked, got, ok, want)
		}
	})
}

func TestDevicesAreCopied(t *testing.T) {
	disks := []profile.Properties{props("size", "1TB")}
	devices := profile.NewDevices(map[string][]profile.Properties{profile.Disk: disks, profile.NIC: nil})
	disks[0] = props()
	got, _ := devices.Get(profile.Disk)
	got[0] = props()
	for _, list := range devices.All() {
		clear(list)
	}
	want := profile.NewDevices(map[string][]profile.Properties{profile.Disk: {props("size", "1TB")}, profile.NIC: {}})
	if _, known := devices.Get("gpu"); known || devices.Len() != 2 || !devices.Equal(want) {
		t.Errorf("the devices changed to %v", devices)
	}
}

func FuzzParseValue(f *testing.F) {
	for _, seed := range []string{"1.5e3", "-0.0000000005", "64 GiB", "0B", "010", "x86_64"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := val(text)
		if kept, isText := value.Text(); isText && kept != text || !isText && val(value.String()) != value {
			t.Errorf("%q was read as %v, which does not read back", text, value)
		}
	})
}
