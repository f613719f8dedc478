package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
)

// accessLine is how a line of the common and the combined log format begins.
var accessLine = regexp.MustCompile(`(?m)^[\w.:,%-]+ \S+ .{1,200} \[\d\d/\w{3}/\d{4}(:\d\d){3} [-+]\d{4}\] "`)

// The fields of an access log, in their order on a line.
const (
	accessClient = iota
	accessUser
	accessTime
	accessMethod
	accessPath
	accessQuery
	accessProtocol
	accessStatus
	accessBytes
	accessReferer
	accessAgent
)

var accessFields = []string{"client", "user", "time", "method", "path", "query", "protocol", "status", "bytes", "referer", "agent"}

func (t *table) readAccessLog(text *bufio.Reader) error {
	if len(t.columns) == 0 {
		return errorAt(0, "say which fields give symbols, with --symbol; an access log has %s", listOf(accessFields))
	}
	places := make([]int, len(t.fields))
	for i, field := range t.fields {
		if places[i] = slices.Index(accessFields, field); places[i] < 0 {
			return errorAt(0, "an access log has no field %q, but %s", field, listOf(accessFields))
		}
	}
	var (
		lines          = newRowReader(text, ' ')
		cells          = make([][]byte, len(places))
		fields         accessRecord
		cut, otherText occurrences
	)
	for last := slices.Max(places); ; {
		lines.start = lines.line + 1
		line, err := lines.nextLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		switch whole := fields.split(bytes.TrimLeft(line, " \t\ufeff")); {
		case whole == 0:
			if len(bytes.TrimSpace(line)) > 0 {
				otherText.add(lines.line)
			}
			continue
		case whole <= last:
			return errorAt(lines.line, "the line is cut off or damaged before its field %q", accessFields[last])
		case whole < len(accessFields):
			cut.add(lines.line)
		}
		for i, place := range places {
			if cells[i] = fields[place]; string(cells[i]) == "-" {
				cells[i] = nil
			}
		}
		if err := t.take(lines.line, cells); err != nil {
			return err
		}
	}
	if t.rows == 0 {
		return errors.New("the file has no line in the common or the combined log format")
	}
	t.noteAll(otherText, "left out a line that is not in the common or the combined log format")
	t.noteAll(cut, "read a line that is cut off after the fields in use")
	return nil
}

type accessRecord [accessAgent + 1][]byte

// split reads a line such as
//
//	192.0.2.1 - ann [31/Jan/2024:13:45:00 +0100] "GET /a?b HTTP/1.1" 200 31 "referer" "agent"
//
// and returns how many fields are whole, or 0 if it is other text. The common
// format lacks the last two, which are then empty. Anything may follow them.
func (f *accessRecord) split(line []byte) (whole int) {
	clear(f[:])
	open := bytes.Index(line, []byte(" ["))
	if open < 0 {
		return 0
	}
	client, rest, _ := cutAt(line[:open], ' ')
	ident, user, ok := cutAt(rest, ' ')
	if after, found := bytes.CutPrefix(user, []byte("- ")); found { // Apache's vhost_combined begins with the host
		client, user = ident, after
	}
	time, rest, closed := cutAt(line[open+2:], ']')
	if !ok || len(time) > len("31/Jan/2024:13:45:00 +0100") || len(time) > 6 && (time[2] != '/' || time[6] != '/') || closed && len(time) <= 6 {
		return 0
	}
	f[accessClient], f[accessUser], f[accessTime] = client, user, time
	if !closed {
		return accessTime
	}

	request, rest, closed := cutQuoted(rest)
	if method, target, ok := cutAt(request, ' '); ok { // else the client sent no HTTP
		if end := bytes.LastIndexByte(target, ' '); end >= 0 {
			target, f[accessProtocol] = target[:end], target[end+1:]
		}
		f[accessMethod] = method
		f[accessPath], f[accessQuery], _ = cutAt(target, '?')
	}
	switch {
	case !closed && f[accessProtocol] != nil:
		return accessProtocol
	case !closed && f[accessQuery] != nil:
		return accessQuery
	case !closed && f[accessMethod] != nil:
		return accessPath
	case !closed:
		return accessMethod
	}

	f[accessStatus], rest, _ = cutAt(bytes.TrimLeft(rest, " "), ' ')
	if len(f[accessStatus]) != 3 && string(f[accessStatus]) != "-" {
		return accessStatus
	}
	if f[accessBytes], rest, _ = cutAt(rest, ' '); len(f[accessBytes]) == 0 {
		return accessBytes
	}
	if !bytes.HasPrefix(rest, []byte{'"'}) {
		return len(f)
	}
	for i := accessReferer; i < len(f); i++ {
		if f[i], rest, closed = cutQuoted(rest); !closed {
			return i
		}
	}
	return len(f)
}

func cutAt(b []byte, c byte) (before, after []byte, found bool) {
	if i := bytes.IndexByte(b, c); i >= 0 {
		return b[:i], b[i+1:], true
	}
	return b, nil, false
}

// cutQuoted returns the text in the quotes with which b begins, with its escapes
// as they stand.
func cutQuoted(b []byte) (text, rest []byte, closed bool) {
	b, ok := bytes.CutPrefix(bytes.TrimLeft(b, " "), []byte{'"'})
	if !ok {
		return nil, nil, false
	}
	for i := 0; i < len(b); i++ {
		switch b[i] {
		case '"':
			return b[:i], b[i+1:], true
		case '\\':
			i++
		}
	}
	return b, nil, false
}
