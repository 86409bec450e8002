package profile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
)

func TestSelectors(t *testing.T) {
	m := profile.Machine{Labels: profile.NewLabels(map[string]string{
		"zone": "a", "blank": "", "gpus": "04", "load": "2.5", "example.com/tier": "in",
	})}
	for selector, want := range map[string]bool{
		"": true, " \t": true, "zone": true, "old": false, "!old": true, "! zone": false, "blank": true,
		"zone=a": true, "zone == a": true, "zone=A": false, "zone!=a": false, "zone!=b": true, "old!=b": true,
		"zone in (a,b),!old": true, "zone in(b)": false, "old in (a)": false, "zone notin (a, b)": false, "old notin (a)": true,
		"blank=": true, "blank=,zone": true, "old=": false, "blank in ()": true, "blank in (a,)": true, "blank notin (,a)": false,
		"gpus>3": true, "gpus>4": false, "gpus<5": true, "load>1": false, "zone<1": false, "old<1": false,
		"example.com/tier in (in,notin)": true, "zone=a,zone=b": false,
	} {
		conditions, err := profile.ParseSelector(selector)
		if got := len(profile.Mismatches(conditions, m)) == 0; err != nil || got != want {
			t.Errorf("%q selects: %v, %v; want %v", selector, got, err, want)
		}
	}
}

func TestBadSelectors(t *testing.T) {
	for selector, cause := range map[string]string{
		"a,": "ends where a label's key", ",a": `"," stands`, "a b": `"b" stands`, "!a=b": `"=" stands`, "!!a": `"!" stands`,
		"a in b": `"("`, "a in (b": `")"`, "a in (b c)": `"c" stands`, "a=b=c": `"=" stands`, "a=(b)": `"(" stands`,
		"a>b": "whole number", "a>=1": "whole number", "a>1.5": "whole number", "a IN (b)": `"IN" stands`,
		"-a": "the key", "A.com/b": "the key", "a/b/c": "the key", "a='b'": "the value",
		strings.Repeat("k", 64): "the key", "a=" + strings.Repeat("v", 64): "the value", strings.Repeat("p", 254) + "/k": "the key",
	} {
		if _, err := profile.ParseSelector(selector); !errors.Is(err, source.Syntax) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q fails with %v, want %q", selector, err, cause)
		}
	}
}

func FuzzParseSelector(f *testing.F) {
	f.Add("zone in (a,b),!old,x.io/y!=z,n>1")
	f.Fuzz(func(t *testing.T, selector string) {
		conditions, err := profile.ParseSelector(selector)
		if err != nil && !errors.Is(err, source.Syntax) {
			t.Errorf("%q fails with %v", selector, err)
		}
		if err := profile.CheckConditions(conditions); errors.Is(err, source.Invalid) {
			t.Errorf("%q gave a malformed condition: %v", selector, err)
		}
	})
}
