// Package document is the reading code that every format shares. It turns the
// bytes of a file into clean UTF-8, and JSON or YAML into values that know their
// position and keep the text they were written with.
package document

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/muster/muster/config/source"
)

const (
	defaultBytes       = 2 << 30
	defaultDepth       = 200
	defaultAliasValues = 20_000_000
)

// A Document is one file being read, with the report of what is wrong in it.
// It is not safe for concurrent use.
type Document struct {
	source.Report

	// LastKeyWins makes a repeated key a warning instead of a fault, for formats
	// whose own tools accept one. Set it before asking for values.
	LastKeyWins bool

	name   string
	text   []byte
	limits source.Limits
	marks  []mark      // see At
	ends   map[int]int // where the large JSON containers end
	words  *wordCache

	valueFaults int
}

// Open decodes a file to UTF-8. If it cannot, the report says why and the
// document has no text and no values.
func Open(file source.File) *Document {
	d := &Document{name: file.Name, limits: source.Limits{
		Bytes:       cmp.Or(file.Limits.Bytes, defaultBytes),
		Depth:       cmp.Or(file.Limits.Depth, defaultDepth),
		AliasValues: cmp.Or(file.Limits.AliasValues, defaultAliasValues),
	}}
	if int64(len(file.Data)) > d.limits.Bytes {
		d.Errorf(d.Whole(), source.OverLimit, "the file has %d bytes, and the limit is %d", len(file.Data), d.limits.Bytes)
		return d
	}
	d.text = file.Data
	if order := utf16Order(d.text); order != nil {
		d.decodeUTF16(order)
	}
	d.text = bytes.TrimPrefix(d.text, []byte("\ufeff"))
	d.checkText()
	if d.Failed() {
		d.text = nil
	}
	return d
}

// Text returns the file as UTF-8 without a byte-order mark, for formats other
// than JSON and YAML. Callers must not change it.
func (d *Document) Text() []byte { return d.text }

// Whole is the position of the file as a whole.
func (d *Document) Whole() source.Position { return source.Position{File: d.name} }

// Roots parses the text as JSON or YAML and returns each document in it. It
// reports a file that holds none.
func (d *Document) Roots() []Value {
	if d.Failed() {
		return nil
	}
	roots, isJSON := d.parseJSON()
	if !isJSON {
		roots = d.parseYAML()
	}
	if d.Failed() {
		return nil
	}
	if len(roots) == 0 {
		d.Errorf(d.Whole(), source.WrongFormat, "the file is empty")
	}
	return roots
}

// Root is Roots for a format that has one document to a file. After a fault it
// returns an absent value.
func (d *Document) Root() Value {
	roots := d.Roots()
	if len(roots) > 1 {
		roots[1].Errorf(source.WrongFormat, "a second document starts here, but this format has one to a file")
	}
	if len(roots) != 1 {
		return Value{doc: d}
	}
	return roots[0]
}

// Finish returns what every reader returns: the result unless there was a
// fault, the warnings, and the faults.
func Finish[T any](d *Document, result T) (T, []source.Diagnostic, error) {
	if d.Failed() {
		var none T
		result = none
	}
	return result, d.Warnings(), d.Err()
}

// utf16Order recognises UTF-16 by its byte-order mark, or by the zero half of a
// first character that is ASCII.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

func (d *Document) decodeUTF16(order binary.ByteOrder) {
	data := d.text
	d.text = make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); r == utf8.RuneError {
				break
			}
			data = data[2:]
		}
		d.text = utf8.AppendRune(d.text, r)
	}
	if len(data) > 0 {
		d.Errorf(d.At(len(d.text)), source.Syntax, "the file starts as UTF-16, but is damaged or cut off here")
	}
}

func (d *Document) checkText() {
	if at := bytes.IndexByte(d.text, 0); at >= 0 {
		d.Errorf(d.At(at), source.Syntax, "this is not a text file: it holds a zero byte")
		return
	}
	if utf8.Valid(d.text) {
		return
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(d.text[at:])
		if r == utf8.RuneError && size == 1 {
			d.Errorf(d.At(at), source.Syntax, "byte 0x%02X is not UTF-8; save the file as UTF-8 or UTF-16", d.text[at])
			return
		}
		at += size
	}
}

// A mark is the line and column at a multiple of markEvery bytes. Marks keep At
// cheap even where a large file is a single line.
type mark struct{ line, column int }

const markEvery = 256

// At returns the position of a byte offset in Text.
func (d *Document) At(offset int) source.Position {
	offset = max(0, min(offset, len(d.text)))
	if d.marks == nil {
		d.marks = []mark{{1, 1}}
	}
	for n := len(d.marks); n <= offset/markEvery; n++ {
		d.marks = append(d.marks, d.marks[n-1].after(d.text[(n-1)*markEvery:n*markEvery]))
	}
	m := d.marks[offset/markEvery].after(d.text[offset-offset%markEvery : offset])
	return source.Position{File: d.name, Line: m.line, Column: m.column}
}

func (m mark) after(text []byte) mark {
	if lines := bytes.Count(text, []byte{'\n'}); lines > 0 {
		m = mark{m.line + lines, 1}
		text = text[bytes.LastIndexByte(text, '\n')+1:]
	}
	for _, b := range text {
		if utf8.RuneStart(b) {
			m.column++
		}
	}
	return m
}
