package deltacloud

import (
	"fmt"
	"strings"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
)

const (
	countUnit = "count"
	labelUnit = "label"
)

func nativeName(wire string) string {
	switch wire {
	case "cpu":
		return profile.CPUs
	case "architecture":
		return profile.Arch
	}
	return wire
}

func wireName(native string) string {
	switch native {
	case profile.CPUs:
		return "cpu"
	case profile.Arch:
		return "architecture"
	}
	return native
}

// standardUnit returns the unit of a property whose name decides it, or "".
func standardUnit(name string) string {
	switch name {
	case profile.Memory:
		return "MB"
	case profile.Storage:
		return "GB"
	case profile.CPUs:
		return countUnit
	case profile.Arch:
		return labelUnit
	}
	return ""
}

func isStandard(name string) bool { return standardUnit(name) != "" }

// bytesIn returns 0 for a unit that is not one of size.
func bytesIn(unit string) profile.Unit {
	switch strings.Replace(strings.ToUpper(unit), "IB", "B", 1) {
	case "KB":
		return 1 << 10
	case "MB":
		return profile.MiB
	case "GB":
		return profile.GiB
	case "TB":
		return profile.TiB
	}
	return 0
}

// unitOf returns the unit in which a dimension's values are written.
func unitOf(d profile.Dimension) string {
	_, isSize := d.Default.Bytes()
	_, isText := d.Default.Text()
	switch {
	case isStandard(d.Name):
		return standardUnit(d.Name)
	case d.Unit != "":
		return d.Unit
	case isSize:
		return "MB"
	case isText:
		return labelUnit
	}
	return countUnit
}

// parseValue reads a value by its unit, or by its property's where it has none.
func parseValue(name, unit, text string) (profile.Value, error) {
	standard := standardUnit(name)
	if unit == "" {
		unit = standard
	} else if bytesIn(unit) == 0 {
		unit = strings.ToLower(unit)
	}
	switch {
	case standard != "" && !strings.EqualFold(unit, standard) && (bytesIn(unit) == 0 || bytesIn(standard) == 0):
		return profile.Value{}, fmt.Errorf("%w unit %q: it should be %s", source.Invalid, unit, standard)
	case text == "":
		return profile.Value{}, fmt.Errorf("%w value: it is empty", source.Invalid)
	case isStandard(name) && bytesIn(unit) == 0:
		return profile.ParseProperty(name, text)
	case unit == labelUnit:
		return profile.Text(text), nil
	}
	number, err := profile.ParseNumber(text)
	switch {
	case bytesIn(unit) != 0 && number.Known():
		return profile.ParseSize(text, bytesIn(unit))
	case bytesIn(unit) == 0 && unit != countUnit && !number.Known():
		number, err = profile.Text(text), nil
	}
	return number, err
}

// formatValue is the reverse of parseValue, and fails where that would read
// something else.
func formatValue(d profile.Dimension, value profile.Value) (string, error) {
	unit := unitOf(d)
	text, isSize := value.In(bytesIn(unit))
	if !isSize {
		_, text, _ = profile.FormatProperty("", value)
	}
	if read, err := parseValue(d.Name, unit, text); err != nil || !read.Equal(value) || nativeName(wireName(d.Name)) != d.Name {
		return "", fmt.Errorf("%w property %q: Deltacloud would not read %s in the unit %q back", source.Unsupported, d.Name, value, unit)
	}
	return text, nil
}
