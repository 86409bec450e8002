package nodecsv

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/allocate/internal/masking"
	"github.com/muster/muster/allocate/internal/nodetable"
	"github.com/muster/muster/internal/reading/csvtable"
	"github.com/muster/muster/profile"
)

// FormatTable returns nodes as CSV that [ReadTable] reads back, apart from their devices, and a property's
// text that looks like a number, which becomes one. Credentials are masked.
// A cell that a spreadsheet would run as a formula gets an apostrophe in front.
//
// The first column is the name. The others are those given, or else all that some node has a value for.
// "labels", "properties" and "capacity" stand for a column for each key, such as "labels.rack". A node
// with seats of several roles has a further row for each.
func FormatTable(nodes []allocate.Node, columns ...string) []byte {
	var rows []row
	filled := map[string]bool{}
	for i := range nodes {
		for _, r := range rowsOf(masking.Node(nodes[i])) {
			rows = append(rows, r)
			for heading := range r {
				filled[heading] = true
			}
		}
	}
	headings := chooseHeadings(slices.Sorted(maps.Keys(filled)), columns)
	var out bytes.Buffer
	write := func(cells []string) {
		for i, cell := range cells {
			if i > 0 {
				out.WriteByte(',')
			}
			if cell != "" {
				out.WriteString(csvtable.Quote(cell))
			}
		}
		out.WriteByte('\n')
	}
	write(headings)
	for i, r := range rows {
		cells := make([]string, len(headings))
		for k, heading := range headings {
			cells[k] = r[heading]
		}
		if isFurther := i > 0 && r["name"] == rows[i-1]["name"]; !isFurther || strings.Join(cells[1:], "") != "" {
			write(cells)
		}
	}
	return out.Bytes()
}

func chooseHeadings(filled, columns []string) []string {
	chosen := len(columns) > 0
	if !chosen {
		columns = []string{
			"cpus", "memory_mb", "local_gb", "gpus", "cpu_arch", "properties", "capacity", "traits", "taints", "cost",
			"role", "previous", "drain", "unavailable", "reason", "labels",
		}
	}
	headings, seen := []string{"name"}, map[string]bool{"name": true}
	for _, column := range columns {
		isFamily := column == "labels" || column == "properties" || column == "capacity"
		found := slices.DeleteFunc(slices.Clone(filled), func(heading string) bool {
			return heading != column && heading != column+"_seats" && (!isFamily || !strings.HasPrefix(heading, column+"."))
		})
		if len(found) == 0 && chosen && !isFamily {
			found = []string{column}
		}
		for _, heading := range found {
			if !seen[heading] {
				headings, seen[heading] = append(headings, heading), true
			}
		}
	}
	return headings
}

// A row has its cells by heading, and none that is empty.
type row map[string]string

func (r row) set(heading, text string) {
	if text != "" {
		r[heading] = text
	}
}

func rowsOf(node allocate.Node) []row {
	held, running := node.HeldSeats(), node.RunningSeats()
	if label, _ := node.Labels.Get(allocate.ProfileLabel); len(held) == 0 && label != "" && node.HoldsProfile {
		held = map[string]int{label: 1} // a table has no other way to say that it is taken
	}
	rows := []row{describe(&node)}
	for len(rows) < max(len(held), len(running)) {
		rows = append(rows, row{"name": node.Name})
	}
	for column, seats := range map[string]map[string]int{"role": held, "previous": running} {
		for i, role := range slices.Sorted(maps.Keys(seats)) {
			if rows[i][column] = role; len(seats) > 1 || seats[role] > 1 {
				rows[i][column+"_seats"] = strconv.Itoa(seats[role])
			}
		}
	}
	return rows
}

func describe(node *allocate.Node) row {
	r := row{"name": node.Name}
	for name, value := range node.Properties.All() {
		key, text, _ := profile.FormatProperty(name, value)
		if !slices.Contains([]string{profile.CPUs, profile.Memory, profile.Storage, profile.GPUs, profile.Arch}, name) {
			key = "properties." + key
		}
		r.set(key, text)
	}
	for name, value := range node.Capacity.All() {
		key, text, _ := profile.FormatProperty(name, value)
		r.set("capacity."+key, text)
	}
	var blank []string // an empty cell would be no label at all
	for key, value := range node.Labels.All() {
		if r.set("labels."+key, value); value == "" {
			blank = append(blank, key+"=")
		}
	}
	r.set("labels", strings.Join(blank, " "))
	r.set("traits", strings.Join(slices.Collect(node.Traits.All()), " "))
	if r.set("taints", strings.Join(node.Taints, " ")); !slices.Equal(nodetable.Taints(r["taints"]), node.Taints) {
		list, _ := json.Marshal(node.Taints) // texts cannot fail
		r["taints"] = string(list)
	}
	r.set("reason", node.Reason)
	if node.Cost != 0 {
		r["cost"] = strconv.FormatInt(node.Cost, 10)
	}
	if node.Drain {
		r["drain"] = "true"
	}
	if node.Unavailable {
		r["unavailable"] = "true"
	}
	return r
}
