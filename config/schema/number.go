package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// hugeNumber returns the path of a number such as 1e999999999, which the
// validator's exact arithmetic cannot hold, and nil if there is none.
func hugeNumber(tree any) []string {
	const mostDigits, mostExponentDigits = 400, 3
	switch t := tree.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(t.String()), "e")
		if len(t) > mostDigits || len(strings.TrimLeft(exponent, "+-0")) > mostExponentDigits {
			return []string{}
		}
	case []any:
		for i, item := range t {
			if at := hugeNumber(item); at != nil {
				return append([]string{strconv.Itoa(i)}, at...)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(t)) {
			if at := hugeNumber(t[key]); at != nil {
				return append([]string{key}, at...)
			}
		}
	}
	return nil
}
