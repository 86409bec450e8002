package readers

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/reading/document"
	"github.com/muster/muster/internal/testkit/testfiles"
)

// readAll walks every value of a file, and returns its documents as JSON.
func readAll(file source.File) (string, []source.Diagnostic, error) {
	d := document.Open(file)
	var texts []string
	for _, root := range d.Roots() {
		text, err := json.Marshal(root.Any())
		if err != nil {
			return "", nil, err
		}
		texts = append(texts, string(text))
	}
	return document.Finish(d, strings.Join(texts, " "))
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// Maps of these sizes lie on both sides of where Get starts to keep an index.
func TestGetFindsEachKeyOfMapsInTurn(t *testing.T) {
	sizes := []int{3, 127, 128, 500}
	var lists []string
	for _, size := range sizes {
		fields := make([]string, size)
		for i := range fields {
			fields[i] = fmt.Sprintf(`"k%d": %d`, i, 1000*size+i)
		}
		lists = append(lists, "{"+strings.Join(fields, ", ")+"}")
	}
	for _, start := range []string{"[", "# YAML\n["} {
		var maps []document.Value
		for m := range document.Open(testfiles.Text("f", start+strings.Join(lists, ", ")+"]")).Root().AsList("maps") {
			maps = append(maps, m)
		}
		for i := range 501 {
			for m, size := range sizes {
				v := maps[m].Get(fmt.Sprint("k", i))
				if got := v.AsInt("a value"); v.IsSet() != (i < size) || v.IsSet() && got != int64(1000*size+i) {
					t.Fatalf("after %q, key %d of %d is %d", start, i, size, got)
				}
			}
		}
	}
}

func TestWhatIsRead(t *testing.T) {
	for _, c := range []struct {
		text, want string
		warnings   int
	}{
		{text: "\ufeff{\"a\": 1}\r\n", want: `{"a":1}`},
		{text: inUTF16(binary.LittleEndian, "\ufeffa: é😀"), want: `{"a":"é😀"}`},
		{text: inUTF16(binary.BigEndian, "\ufeff"+`{"a": "😀"}`), want: `{"a":"😀"}`},
		{text: `{"a": 1}{"b": 2} [3]`, want: `{"a":1} {"b":2} [3]`},
		{text: `[] [{"a": "\ud83d\ude00\ud83d"}]`, want: `[] [{"a":"😀` + "\ufffd" + `"}]`},
		{text: "---\n" + `{"a": [{b: c},]} # one`, want: `{"a":[{"b":"c"}]}`},
		{text: `[{name: n}, {}]`, want: `[{"name":"n"},{}]`},
		{text: `{"a": [1], "a": [1]}`, want: `{"a":[1]}`, warnings: 1},
		{text: "a: &x {b: [1]}\na: *x\na: {b: [1]}", want: `{"a":{"b":[1]}}`, warnings: 2},
		{text: `{a: [b, "c"]}`, want: `{"a":["b","c"]}`},
		{text: "---\n---\na: 1\n---\nb: ~\n", want: `{"a":1} {"b":null}`},
		{text: "[010, 0x1F, 1.10, no, True, 2001-01-01, .inf]", want: `["010","0x1F",1.10,"no",true,"2001-01-01",".inf"]`},
		{text: "- &x {a: 1, b: 1}\n- {b: 2, <<: [*x, {a: 3, c: 3}]}", want: `[{"a":1,"b":1},{"a":1,"b":2,"c":3}]`},
	} {
		file := testfiles.Text("f", c.text)
		if got, warnings, err := readAll(file); got != c.want || len(warnings) != c.warnings || err != nil {
			t.Errorf("%q gives %s, %v, %v", c.text, got, warnings, err)
		}
		if string(file.Data) != c.text {
			t.Errorf("%q was changed", c.text)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for _, c := range []struct {
		text string
		kind source.Kind
		want string
	}{
		{"", source.WrongFormat, "f: the file is empty"},
		{"# nothing\n---\n", source.WrongFormat, "f: the file is empty"},
		{"ab: 1\nc: \x00", source.Syntax, "f:2:4: this is not a text file"},
		{"é: caf\xe9", source.Syntax, "f:1:7: the byte 0xE9 is not UTF-8"},
		{inUTF16(binary.LittleEndian, "\ufeffa: 😀")[:10], source.Syntax, "f:1:4: these bytes are no character"},
		{"{\"a\": 1\n \"b\": 2}", source.Syntax, "f:2:2: not valid JSON"},
		{`{"a": [,]}`, source.Syntax, "f:1:8: not valid JSON"},
		{`{"a": [1, ]}`, source.Syntax, "f:1:9: not valid JSON: it allows no comma before a closing bracket"},
		{"{\"a\": 1,\n}", source.Syntax, "f:1:8: not valid JSON: it allows no comma before a closing bracket"},
		{`{"a": [{b: c}]}`, source.Syntax, `f:1:9: not valid JSON: a word needs double quotes, unless it is true, false or null; if the file is YAML, put a line "---"`},
		{`{"a": 1} # one`, source.Syntax, "f:1:10: not valid JSON: it allows no comments; if the file is YAML"},
		{`{"a": "C:\dir"}`, source.Syntax, "f:1:10: not valid JSON: this is no escape"},
		{"{\"a\": \"b\n}", source.Syntax, "f:1:9: not valid JSON: a text is not closed"},
		{`{"a": 010}`, source.Syntax, "f:1:8: not valid JSON: a number cannot stand here"},
		{`{"a": 1}}`, source.Syntax, "f:1:9: not valid JSON"},
		{"a: [1]\na: [2]", source.Duplicate, `f:2:1: the key "a" is already given on line 1`},
		{"a: 1\na: '1'", source.Duplicate, `f:2:1: the key "a" is already given on line 1`},
		{`{"a": [1`, source.Syntax, "f:1:9: not valid JSON: the file ends too early"},
		{"// note\n{}", source.Syntax, "f:1:1: not valid JSON: it allows no comments"},
		{"a: 1\n\tb: 2", source.Syntax, "f:2:1: not valid YAML"},
		{"```yaml\na: 1\n```", source.Syntax, "f:1:1: not valid YAML: remove the Markdown fence"},
		{"a: 1\nb: 2\na: 3", source.Duplicate, `f:3:1: the key "a" is already given on line 1`},
		{`{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"\u0061":1}`, source.Duplicate, `f:1:50: the key "a"`},
		{"[a]: 1", source.Invalid, "f:1:1: a key must be text"},
		{"<<: 1", source.Invalid, `f:1:1: "<<" merges maps`},
		{"&a [*a]", source.Invalid, "f:1:5: this alias is inside its own anchor"},
		{strings.Repeat("a", 201), source.OverLimit, "f: the file has 201 bytes"},
		{`[[[[["a"]]]]]`, source.OverLimit, "f:1:5: lists and maps are nested more than 4 deep"},
		{"a: &a [[[x]]]\nb: [*a]", source.OverLimit, "f:2:5: lists and maps are nested more than 4 deep"},
		{"a: &a [x, x, x]\nb: &b [*a, *a, *a]\nc: [*b, *b]", source.OverLimit, "f:3:5: aliases expand to more than 20 values"},
	} {
		got, _, err := readAll(source.File{Name: "f", Data: []byte(c.text), Limits: source.Limits{Bytes: 200, Depth: 4, AliasValues: 20}})
		if got != "" || !errors.Is(err, c.kind) || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gives %s, %v", c.text, got, err)
		}
	}
}

func TestANamedEncoding(t *testing.T) {
	for _, c := range []struct{ encoding, data, want string }{
		{"windows-1250", "Plze\xf2", `"Plzeň"`},
		{"Shift_JIS", "\x93\x8c\x8b\x9e", `"東京"`},
		{"windows-1250", "\ufeffPlzeň", `"Plzeň"`},
		{"windows-1250", inUTF16(binary.BigEndian, "\ufeffPlzeň"), `"Plzeň"`},
		{"", "a\ufffd", "\"a\ufffd\""},
		{"windows-1250", "\ufeffa\ufffd", "\"a\ufffd\""},
		{"", "a\ufffd\xf2", "f:1:3: the byte 0xF2 is not UTF-8"},
		{"", "\ufeffab\xf2", "f:1:3: the byte 0xF2 is not UTF-8"},
		{"shift_jis", "ab\x93", "f:1:3: these bytes are no character"},
		{"klingon", "a", `"klingon" is not a known encoding`},
	} {
		got, warnings, err := readAll(source.File{Name: "f", Data: []byte(c.data), Encoding: c.encoding})
		if warnings != nil || got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q in %q gives %s, %v, %v", c.data, c.encoding, got, warnings, err)
		}
	}
}

func TestDefaultLimitsStopAnAliasBomb(t *testing.T) {
	text := "a0: &a0 [x, x]\n"
	for i := range 80 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if _, _, err := readAll(testfiles.Text("f", text)); !errors.Is(err, source.OverLimit) {
		t.Errorf("got %v", err)
	}
}

func TestRootRefusesASecondDocument(t *testing.T) {
	d := document.Open(testfiles.Text("f", "a: 1\n---\nb: 2"))
	if d.Root().IsSet() || !strings.HasPrefix(fmt.Sprint(d.Err()), "f:3:1: a second document") {
		t.Errorf("got %v", d.Err())
	}
}

func TestConversions(t *testing.T) {
	convert := map[string]func(document.Value) string{
		"int":     func(v document.Value) string { return fmt.Sprint(v.AsInt("it")) },
		"bool":    func(v document.Value) string { return fmt.Sprint(v.AsBool("it")) },
		"text":    func(v document.Value) string { return v.AsText("it") },
		"texts":   func(v document.Value) string { return fmt.Sprint(v.AsTexts("it")) },
		"require": func(v document.Value) string { return v.Get("x").Require("x").Text() },
		"keys":    func(v document.Value) string { v.OnlyKeys("it", "name", "count"); return "" },
	}
	for _, c := range [][3]string{
		{"int", `" 12 "`, "12"}, {"int", `-3.00`, "-3"}, {"int", `null`, "0"},
		{"int", `2.5`, `it must be a whole number, not "2.5"`},
		{"int", `1.0e3`, `it must be a whole number, not "1.0e3"`},
		{"int", `9223372036854775808`, "it does not fit in 64 bits"},
		{"bool", `"Yes"`, "true"}, {"bool", `"off"`, "false"},
		{"bool", `"` + strings.Repeat("x", 39) + `éé"`, `it must be true or false, not "` + strings.Repeat("x", 39) + `..."`},
		{"text", `1.10`, "1.10"}, {"text", `{}`, "it must be text, not a map"},
		{"texts", `"a"`, "[a]"}, {"texts", `["a", 1]`, "[a 1]"}, {"texts", `{}`, "it must be a list, not a map"},
		{"texts", `[null]`, "an item of it must be text, not nothing"},
		{"require", `{"x": 0}`, "0"}, {"require", `{"x": null}`, "x is missing"},
		{"keys", `{"nmae": 1}`, `unknown key "nmae" in it; did you mean "name"?`},
		{"keys", `{"size": 1}`, `unknown key "size" in it; the keys are name, count`},
		{"keys", `[]`, "it must be a map, not a list"},
	} {
		for _, text := range []string{"{\n\"v\": " + c[1] + "}", "\nv: " + c[1]} {
			d := document.Open(testfiles.Text("f", text))
			got := convert[c[0]](d.Root().Get("v"))
			if listed, ok := errors.AsType[*source.Error](d.Err()); ok && len(listed.Faults) == 1 && listed.Faults[0].Position.Line == 2 {
				got = listed.Faults[0].Message
			} else if ok {
				got = listed.Error()
			}
			if got != c[2] {
				t.Errorf("%s of %q: got %s, want %s", c[0], text, got, c[2])
			}
		}
	}
}

func TestAtAgreesWithCounting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"\n", "\r\n", "a", "é", strings.Repeat("😀x", 70)})).Draw(t, "pieces")
		d := document.Open(testfiles.Text("f", strings.Join(pieces, "")))
		for range 5 {
			before := strings.Join(pieces[:rapid.IntRange(0, len(pieces)).Draw(t, "at")], "")
			lines := strings.Split(before, "\n")
			want := source.Position{File: "f", Line: len(lines), Column: len([]rune(lines[len(lines)-1])) + 1}
			if got := d.At(len(before)); got != want {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func freeForm(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.StringOf(rapid.RuneFrom([]rune(`a\"{}[],: é`+"\n"))), rapid.Just(strings.Repeat("long", 1100)))
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.SampledFrom([]any{nil, true, false, json.Number("-1.50e3")})}
	if depth > 0 {
		inner := freeForm(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(text, inner, 0, 10).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestJSONReadsBackAsWritten(t *testing.T) {
	values := freeForm(4)
	rapid.Check(t, func(t *rapid.T) {
		want := []any{values.Draw(t, "first"), values.Draw(t, "second")}
		text, err := json.Marshal(want)
		if rapid.Bool().Draw(t, "indent") {
			text, err = json.MarshalIndent(want, "", "\t")
		}
		if diff := cmp.Diff(any(want), document.Open(source.File{Data: text}).Root().Any()); diff != "" || err != nil {
			t.Fatal(err, diff)
		}
	})
}

func FuzzDocument(f *testing.F) {
	for _, seed := range []string{`{"a": [1, "\\", {"b": null},]} 1 "x"`, `[1][2]3[4]`, `{"a":1}truefalse`, "a: &x [b]\nc: {<<: {d: *x}}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _, err := readAll(source.File{Data: data, Limits: source.Limits{AliasValues: 1000}})
		if _, listed := errors.AsType[*source.Error](err); err != nil && !listed {
			t.Fatalf("the error %v is not a list of faults", err)
		}
		if err != nil || !json.Valid(data) || !bytes.HasPrefix(data, []byte("[")) {
			return
		}
		var value any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&value)
		if want, _ := json.Marshal(value); got != string(want) || err != nil {
			t.Fatalf("got %s, want %s, %v", got, want, err)
		}
	})
}

func FuzzJSONAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`0, -0.5e+3, 1E2, "\u00e9\/", {"a": {}}, [], true, false, null`, `01`, `1.`, `-`, `"\x"`, `"\u12`, "\"\t\"", `1 2`, `1,`, `{"a" 1}`, `{1: 2}`, `tru`, `}`, "\f",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, items string) {
		text := `["", ` + items + "]"
		d := document.Open(testfiles.Text("f", text))
		if read := len(d.Roots()) == 1; read != json.Valid([]byte(text)) && utf8.ValidString(text) && !errors.Is(d.Err(), source.OverLimit) {
			t.Errorf("%q is taken for JSON: %t, %v", text, read, d.Err())
		}
	})
}

func TestAWordWithoutQuotesIsNamedInJSON(t *testing.T) {
	for _, word := range []string{"NaN", "Infinity", "None", "True", "nil", "nan"} {
		doc := document.Open(source.File{Name: "f.json", Data: []byte(`{"a": ` + word + `}`)})
		doc.Root()
		if err := doc.Err(); err == nil || !strings.Contains(err.Error(), "a word needs double quotes") {
			t.Errorf("%s gives %v", word, err)
		}
	}
}
