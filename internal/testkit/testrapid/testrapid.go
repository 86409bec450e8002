// Package testrapid sets how hard a package's property tests try, and makes them repeat.
package testrapid

import (
	"errors"
	"flag"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Run is the body of a TestMain. Each property gets so many cases, drawn from one fixed seed.
// RAPID_CHECKS and RAPID_SEED, or rapid's flags, choose otherwise; a seed of 0 is a random one.
func Run(m *testing.M, checks int) {
	Set(checks)
	m.Run()
}

// Set is [Run] for a TestMain that has more to do.
func Set(checks int) {
	setUnless("RAPID_CHECKS", "rapid.checks", checks)
	setUnless("RAPID_SEED", "rapid.seed", 1)
}

func setUnless(variable, name string, value int) {
	if os.Getenv(variable) != "" {
		return
	}
	if err := flag.Set(name, strconv.Itoa(value)); err != nil {
		panic(err)
	}
}

// CheckFewer is rapid.Check with so many times fewer cases, for a property whose cases are dear. No other test may run beside it.
func CheckFewer(t *testing.T, times int, property func(*rapid.T)) {
	t.Helper()
	checks := flag.Lookup("rapid.checks").Value
	usual, err := strconv.Atoi(checks.String())
	if err := errors.Join(err, checks.Set(strconv.Itoa(max(5, usual/times)))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = checks.Set(strconv.Itoa(usual)) }) // a number cannot fail
	rapid.Check(t, property)
}
