package nodetable

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/fleet"
	"github.com/muster/muster/allocate/internal/noderole"
	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/internal/reading/conditions"
	"github.com/muster/muster/internal/reading/csvtable"
	"github.com/muster/muster/internal/reading/document"
	"github.com/muster/muster/internal/secret"
	"github.com/muster/muster/profile"
	"github.com/muster/muster/traits"
)

// A Reader makes the nodes of one file.
type Reader struct {
	doc           *document.Document
	lines         map[string]int // of each name
	checkedTraits map[string]bool
}

// NewReader returns a reader that reports to a document.
func NewReader(doc *document.Document) *Reader {
	return &Reader{doc: doc, lines: map[string]int{}, checkedTraits: map[string]bool{}}
}

// CheckName refuses the name of a node if it is empty, or was checked before.
func (r *Reader) CheckName(node *allocate.Node) {
	if line, repeated := r.lines[node.Name]; node.Name == "" {
		r.doc.Errorf(node.Source, source.Missing, "this node has no name")
	} else if repeated {
		r.doc.Errorf(node.Source, source.Duplicate, "the node %s is already on line %d", prose.Name(node.Name), line)
	}
	r.lines[node.Name] = node.Source.Line
}

// A Row is a node being read.
type Row struct {
	*Reader
	node          allocate.Node
	properties    map[string]profile.Value
	labels        map[string]string
	held, running seatCount

	obstacle, use string // why its states make it unavailable, or in use
}

// NewRow starts a node.
func (r *Reader) NewRow() Row {
	return Row{Reader: r, properties: map[string]profile.Value{}, labels: map[string]string{}}
}

func (r *Row) finish() allocate.Node {
	r.node.Properties, r.node.Labels = profile.NewProperties(r.properties), profile.NewLabels(r.labels)
	r.countSeats(r.held, "role", &r.node.Role, &r.node.Held)
	r.countSeats(r.running, "previous", &r.node.Previous, &r.node.Running)
	slices.Sort(r.node.Taints)
	r.node.Taints = slices.Compact(r.node.Taints)
	if r.obstacle != "" {
		r.node.Unavailable, r.node.Reason = true, cmp.Or(r.node.Reason, r.obstacle)
	}
	return r.node
}

// Record returns what the cells have said of the node that has the name.
func (r *Row) Record(name csvtable.Cell) fleet.Record {
	record := fleet.Record{Node: r.finish()}
	record.Node.Name, record.Node.Source = name.Text, name.Position
	noderole.Adopt(&record.Node, &r.doc.Report)
	if r.use != "" {
		Occupy(&record, r.use)
	}
	return record
}

// Read takes a cell that is not empty.
func (r *Row) Read(c Column, cell csvtable.Cell) {
	var err error
	switch c.Kind {
	case Label:
		r.setLabel(cell, c.Key, cell.Text)
	case Property:
		r.properties[c.Key], err = r.propertyValue(c, cell)
	case Capacity:
		var value profile.Value
		value, err = r.propertyValue(c, cell)
		r.node.Capacity = r.node.Capacity.With(c.Key, value)
	case Seat:
		r.addSeat(c.Key, cell.Text)
	case Field:
		err = r.setField(c.Key, cell)
	default:
	}
	if err != nil {
		r.doc.Errorf(cell.Position, source.Invalid, "%s: %v", c.Key, err)
	}
}

func (r *Reader) propertyValue(c Column, cell csvtable.Cell) (profile.Value, error) {
	if slices.Contains([]string{"-", "?", "n/a", "#n/a", "na", "null", "none", "unknown"}, strings.ToLower(cell.Text)) {
		return profile.Value{}, nil
	}
	if c.Key == profile.Arch {
		return profile.ParseProperty(c.Key, strings.ToLower(cell.Text))
	}
	text, err := cell.Number()
	switch {
	case err != nil:
		return profile.Value{}, err
	case c.Key == profile.Memory || c.Key == profile.Storage || c.Unit != 0:
		return r.size(c, cell, text)
	}
	value, err := profile.ParseProperty(c.Key, text)
	if order, isNumber := value.Compare(profile.Number(0)); c.Key == profile.GPUs && (!isNumber || order < 0) {
		return profile.Value{}, fmt.Errorf(`%q is not a count; to keep it as a label, call it "labels.gpus"`, secret.Text(cell.Text))
	}
	if _, isText := value.Text(); isText {
		value = profile.Text(secret.Text(cell.Text))
	}
	if doubt := conditions.Doubt(c.Key, cell.Text, value); doubt != "" && r.doc.Once("doubt of "+c.Key) {
		r.doc.Warn(source.Diagnostic{Position: cell.Position, Kind: source.Suspect, Subjects: []string{c.Key}, Message: doubt})
	}
	return value, conditions.Explain(err, c.Key, cell.Text)
}

func (r *Reader) size(c Column, cell csvtable.Cell, text string) (profile.Value, error) {
	if strings.HasPrefix(text, "/dev/") {
		return profile.Value{}, fmt.Errorf(`%q is a device, not a size; to keep it as a label, head the column "labels.disk". `+
			"EKS Anywhere's CSV needs all of the columns %s", text, strings.Join(csvtable.EKSAnywhereColumns(), ", "))
	}
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	binary, isDecimal := map[string]profile.Unit{"mb": profile.MiB, "gb": profile.GiB, "tb": profile.TiB}[strings.ToLower(text[len(number):])]
	if isDecimal && binary == c.Unit && number != "" {
		text = number // the cell only repeats its heading
	} else if isDecimal && c.Key == profile.Memory && r.doc.Once("decimal memory") {
		r.doc.Warnf(cell.Position, source.Suspect, "%s is a decimal size, but memory is usually sold in MiB or GiB", cell.Text)
	}
	return profile.ParseSize(text, c.Unit)
}

func (r *Row) setField(key string, cell csvtable.Cell) (err error) {
	switch key {
	case "role":
		r.node.Role = cell.Text
	case "previous":
		r.node.Previous = cell.Text
	case RoleSeats:
		r.held, err = readSeatCount(cell)
	case previousSeats:
		r.running, err = readSeatCount(cell)
	case "reason":
		r.node.Reason = cell.Text
	case "traits":
		r.setTraits(cell)
	case "taints":
		r.node.Taints = append(r.node.Taints, Taints(cell.Text)...)
	case "cost":
		r.node.Cost, err = wholeNumber(cell)
	case "drain":
		r.node.Drain, err = trueOrFalse(cell)
	case "unavailable":
		r.node.Unavailable, err = trueOrFalse(cell)
	default:
		r.setLabels(cell)
	}
	return err
}

func trueOrFalse(cell csvtable.Cell) (bool, error) {
	value, isFlag := flag(strings.ToLower(cell.Text))
	if !isFlag {
		return false, fmt.Errorf("%q is neither true nor false", cell.Text)
	}
	return value, nil
}

func wholeNumber(cell csvtable.Cell) (int64, error) {
	text, err := cell.Number()
	if err != nil {
		return 0, err
	}
	value, _ := profile.ParseNumber(text) // unknown, and so not whole, if it is no number
	n, whole := value.Int()
	if !whole {
		return 0, fmt.Errorf("%q is not a whole number", cell.Text)
	}
	return n, nil
}

// Items splits a cell that holds a list.
func Items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) })
}

func (r *Row) setTraits(cell csvtable.Cell) {
	names := Items(cell.Text)
	for _, name := range names {
		if r.checkedTraits[name] {
			continue
		}
		warning, err := traits.CheckName(name)
		r.checkedTraits[name] = err == nil
		if err != nil {
			r.doc.Errorf(cell.Position, source.Invalid, "%v", err)
		} else if warning != "" {
			r.doc.Warnf(cell.Position, source.Suspect, "%s", warning)
		}
	}
	r.node.Traits = r.node.Traits.Union(traits.NewSet(names...))
}

// Taints reads a list of key or key=value, which may end in an effect as kubectl writes it. Those
// in a JSON list are taken as they are.
func Taints(list string) (taints []string) {
	var verbatim []string
	if strings.HasPrefix(list, "[") && json.Unmarshal([]byte(list), &verbatim) == nil {
		return verbatim
	}
	for _, item := range Items(list) {
		taint := strings.TrimSuffix(strings.TrimSuffix(item, ":NoSchedule"), ":NoExecute")
		isNone := slices.Contains([]string{"-", "none", "<none>", "n/a"}, strings.ToLower(item))
		if !isNone && !strings.HasSuffix(item, ":PreferNoSchedule") {
			taints = append(taints, strings.TrimSuffix(taint, "="))
		}
	}
	return taints
}

// setLabels reads a list of key=value, or of key:value as Ironic writes it.
func (r *Row) setLabels(cell csvtable.Cell) {
	for n, item := range Items(cell.Text) {
		switch i := strings.IndexAny(item, ":="); {
		case i <= 0 || item[i:] == ":": // Kubernetes allows "key="
			r.doc.Errorf(cell.Position, source.Invalid, "item %d of this list is not key=value or key:value, without spaces", n+1)
		case secret.IsSureKey(item[:i]):
			r.doc.Warnf(cell.Position, source.Ignored, "the label %q is left out: its name is that of a credential", item[:i])
		default:
			r.setLabel(cell, item[:i], item[i+1:])
		}
	}
}

func (r *Row) setLabel(cell csvtable.Cell, key, value string) {
	value = secret.Text(value)
	if old, given := r.labels[key]; given && old != value {
		r.doc.Errorf(cell.Position, source.Conflict, "the label %s is both %q and %q", prose.Name(key), secret.Value(key, old), secret.Value(key, value))
	}
	r.labels[key] = value
}
