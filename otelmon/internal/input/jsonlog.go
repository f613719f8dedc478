package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonLog reads JSON objects as rows. The field a.b is the member "a.b", or the
// member b of the object a.
type jsonLog struct {
	*table
	stream *jsonStream
	// places has the cells of each field, and none for an object on the way to one.
	places   map[string][]int
	path     []byte
	texts    [][]byte // hold the cells
	cells    [][]byte
	inNumber bool // the last value was a number in use, which may have gone on

	found  []bool          // some record has the field
	others map[string]bool // the first other fields, for a message
	cut    occurrences
}

func (t *table) readJSONLog(text *bufio.Reader) error {
	// A client's stray bytes in a field that is not in use stop nothing.
	j := &jsonLog{
		table: t, stream: newJSONStream(text, MaxRowBytes, jsontext.AllowInvalidUTF8(true)),
		places: map[string][]int{}, others: map[string]bool{},
		texts: make([][]byte, len(t.fields)), cells: make([][]byte, len(t.fields)), found: make([]bool, len(t.fields)),
	}
	for i, field := range t.fields {
		j.places[field] = append(j.places[field], i)
		for at, c := range field {
			if c == '.' && j.places[field[:at]] == nil {
				j.places[field[:at]] = []int{}
			}
		}
	}
	if err := j.stream.documents(j.record); err != nil {
		return err
	}
	t.noteAll(j.stream.otherText, "left out a line that is not JSON")
	t.noteAll(j.cut, "read a line that is cut off after the fields in use")
	return j.checkFields()
}

func (j *jsonLog) record() error {
	clear(j.cells)
	j.path = j.path[:0]
	line := j.stream.start
	err := eachMember(j.stream.Decoder, j.member)
	if errors.Is(err, io.ErrUnexpectedEOF) && j.isComplete() {
		j.cut.add(line)
		if err = j.take(line, j.cells); err == nil {
			err = io.EOF
		}
		return err
	}
	if err != nil {
		return err
	}
	if len(j.columns) == 0 {
		return errorAt(line, "say which fields give symbols, with --symbol; %s", j.fieldList())
	}
	return j.take(line, j.cells)
}

func (j *jsonLog) member(name []byte) error {
	outer := len(j.path)
	j.path = append(j.path, name...)
	err := j.value()
	j.path = j.path[:outer]
	return err
}

func (j *jsonLog) value() error {
	const listed = 100
	places, wanted := j.places[string(j.path)]
	listing := j.rows < listed && len(j.others) < listed && len(j.path) < listed
	if len(places) == 0 && (wanted || listing) && j.stream.PeekKind() == '{' {
		j.path = append(j.path, '.')
		return eachMember(j.stream.Decoder, j.member)
	}
	text, err := j.stream.ReadValue()
	if listing {
		j.others[string(j.path)] = true
	}
	if j.inNumber = len(places) > 0 && text.Kind() == '0'; err != nil || len(places) == 0 {
		return err
	}
	cell := cellOf(text)
	for _, i := range places {
		if j.cells[i] != nil && !bytes.Equal(j.cells[i], cell) {
			return errorAt(j.stream.start, "the field %s is there twice, as %s and %s; rename one where it is logged", excerpt(string(j.path)), excerpt(string(j.cells[i])), excerpt(string(cell)))
		}
		j.texts[i] = append(j.texts[i][:0], cell...)
		if j.cells[i], j.found[i] = j.texts[i], true; j.cells[i] == nil {
			j.cells[i] = []byte{}
		}
	}
	return nil
}

// cellOf returns the text of a string, nothing for null, and else the JSON.
func cellOf(v jsontext.Value) []byte {
	switch kind := v.Kind(); {
	case kind == 'n':
		return nil
	case kind == '"' && utf8.Valid(v):
		return bytes.TrimSpace(unquoted(v))
	case kind == '{' || kind == '[':
		v = v.Clone()
		_ = v.Compact() // it is valid
	}
	return v
}

// isComplete reports whether the record so far has all fields in use.
func (j *jsonLog) isComplete() bool {
	return !j.inNumber && !slices.ContainsFunc(j.cells, func(cell []byte) bool { return cell == nil })
}

// checkFields refuses a log that lacks the key, or all fields that give symbols.
func (j *jsonLog) checkFields() error {
	if j.rows == 0 {
		return errors.New("the file has no JSON record")
	}
	symbols := len(j.fields) - len(j.columns)
	for i, field := range j.fields {
		if !j.found[i] && (i < symbols || !slices.Contains(j.found[symbols:], true)) {
			return errorAt(0, "no record has the field %q; %s", field, j.fieldList())
		}
	}
	return nil
}

func (j *jsonLog) fieldList() string {
	return "the first records have " + listOf(slices.SortedFunc(maps.Keys(j.others), strings.Compare))
}
