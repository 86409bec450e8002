package readers

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/reading/csvtable"
	"github.com/muster/muster/internal/reading/document"
)

func readRows(data []byte) ([][]string, error) {
	doc := document.Open(source.File{Name: "f.csv", Data: data})
	layout, found := csvtable.Find(doc, csvtable.IsNodeHeading)
	if !found {
		return nil, errors.New("no heading")
	}
	_, rows := layout.Rows(doc)
	var texts [][]string
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, cell.Text)
		}
		texts = append(texts, cells)
	}
	return texts, doc.Err()
}

func TestEveryWayOfSavingGivesTheSameTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.SampledFrom([]string{"010", "1.10", "no", "a,b", "a;b", `19" rack`, "two\nlines", "é", "x|y", "#7", "a\n# b"})
		want := append([][]string{{"Name", "Rack"}}, rapid.SliceOfN(rapid.SliceOfN(cell, 2, 2), 0, 4).Draw(t, "rows")...)
		separator := rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator")
		var out bytes.Buffer
		out.WriteString(rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark"))
		out.WriteString(rapid.SampledFrom([]string{"", "Fleet, as of May\n\n", "sep=;\n", "Node\n", "# name,rack\n"}).Draw(t, "title"))
		writer := csv.NewWriter(&out)
		writer.Comma = separator
		for _, row := range want {
			if err := writer.WriteAll([][]string{row}); err != nil {
				t.Fatal(err)
			}
			out.WriteString(rapid.SampledFrom([]string{"", "\n", string(separator) + "\n", " \n"}).Draw(t, "gap"))
		}
		text := strings.ReplaceAll(out.String(), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending"))
		data := []byte(text)
		if rapid.Bool().Draw(t, "UTF-16") {
			data, _ = binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.TrimPrefix(text, "\ufeff"))))
		}
		got, err := readRows(data)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%q: %v\n%s", text, err, diff)
		}
	})
}

func TestQuotes(t *testing.T) {
	got, err := readRows([]byte("name,rack\n=\"010\", 19\" wide\n"))
	if diff := cmp.Diff([][]string{{"name", "rack"}, {"010", `19" wide`}}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, text := range []string{"name,rack\nn1,\"r1\nn2,r2\n", "name,rack\nn1,\"r1\n"} {
		if _, err := readRows([]byte(text)); !errors.Is(err, source.Syntax) || !strings.HasPrefix(err.Error(), "f.csv:2:4:") {
			t.Errorf("%q: an open quote gave %v", text, err)
		}
	}
}

func TestALineThatStartsWithAHash(t *testing.T) {
	for text, want := range map[string]string{
		"name,rack\n#7,r1\n#8\n\"#a\",r2\n": "[[name rack] [#7 r1] [#8] [#a r2]]",
		"name\n#7\n":                        "[[name] [#7]]",
		"#,name\n1,a\n":                     "[[# name] [1 a]]",
		"#\tname\n1\ta\n":                   "[[# name] [1 a]]",
		"#old,name\nname,rack\n# a,r1\n#note\n##b,r1\n#\nc,r2\n#": "[[name rack] [c r2]]",
		"name,rack\n# the 19\" rack\na,\"r\n1\"\n":                "[[name rack] [a r\n1]]",
		"name,rack\n#a,r1\n":                                      "f.csv:2:1: this line could be a row or a comment",
		"name,rack\n# a,\"r1\nb,r2\n":                             "f.csv:2:5: not valid CSV: the quote",
	} {
		if got, err := readRows([]byte(text)); err == nil && fmt.Sprint(got) != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestNumber(t *testing.T) {
	for _, c := range []struct {
		text     string
		european bool
		want     string
	}{
		{"65,536", false, "65536"}, {"1,048,576.5", false, "1048576.5"}, {"65 536", true, "65536"}, {"65'536", true, "65536"},
		{"1.048.576", true, "1048576"}, {"1.024,5", true, "1024.5"}, {"1,92 TB", true, "1.92TB"}, {"1.920", false, "1.920"},
		{"0,125", true, "0.125"}, {"x86_64", false, "x86_64"}, {"010", false, "010"},
		{"65.536", true, ""}, {"65,536", true, ""},
	} {
		if got, err := (csvtable.Cell{Text: c.text, European: c.european}).Number(); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
