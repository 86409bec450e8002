// Package traits describes what a node can do, in the vocabulary of OpenStack
// Placement.
//
// A trait is a name such as HW_CPU_X86_AVX2 or CUSTOM_GPU. A node has a [Set] of
// them, and a job has a [Requirement]: traits that the node must have, must lack,
// or must have one of. How a node is to be set up is not a trait but data, which
// package config carries.
//
// All values are immutable and safe for concurrent use.
package traits

import (
	_ "embed"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
)

const (
	customPrefix = "CUSTOM_"
	longestName  = 255
)

//go:embed standard.txt
var standardFile string

// standardNames is sorted, and never changes. The file's first line is its credit.
var standardNames = strings.Split(strings.TrimSpace(standardFile), "\n")[1:]

// Standard yields the names that the os-traits catalogue defines, in order.
// Later versions may yield more.
func Standard() iter.Seq[string] { return slices.Values(standardNames) }

// CheckName judges a trait's name. One that is not 1 to 255 capital letters,
// digits and underscores is an error. A well-formed one that is neither standard
// nor begins with CUSTOM_ works in muster but not in Placement, and gets a warning.
func CheckName(name string) (warning string, err error) {
	if err := checkForm(name); err != nil {
		return "", err
	}
	if _, standard := slices.BinarySearch(standardNames, name); standard || isCustom(name) {
		return "", nil
	}
	return fmt.Sprintf("the trait %s is neither standard nor %s*%s",
		name, customPrefix, prose.DidYouMean(name, Standard())), nil
}

// Custom makes a trait's name from any text as Placement does: each run of
// other characters than letters and digits becomes one underscore, and CUSTOM_
// is always put in front.
func Custom(text string) string { return customPrefix + normalize(text) }

func normalize(text string) string {
	var name []byte
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' {
			c -= 'a' - 'A'
		}
		if !isNameRune(rune(c)) {
			c = '_'
		}
		if c != '_' || len(name) == 0 || name[len(name)-1] != '_' {
			name = append(name, c)
		}
	}
	return string(name)
}

func isCustom(name string) bool {
	return len(name) > len(customPrefix) && strings.HasPrefix(name, customPrefix)
}

func isNameRune(r rune) bool { return 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' }

func checkForm(name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%w trait: the name is empty", source.Invalid)
	case len(name) > longestName:
		return fmt.Errorf("%w trait %.20q...: a name has at most %d characters", source.Invalid, name, longestName)
	case strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }):
		meant := normalize(name)
		if _, standard := slices.BinarySearch(standardNames, meant); !standard && !isCustom(meant) {
			meant = Custom(name)
		}
		return fmt.Errorf("%w trait %q: a name has only A-Z, 0-9 and _, as in %s", source.Invalid, name, meant)
	}
	return nil
}
