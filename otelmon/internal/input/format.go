package input

import (
	"bufio"
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Format is a kind of file.
type Format string

// The formats. OTLP stands for all that is read as spans and log records, from
// Jaeger, Zipkin, Tempo and stdouttrace too. The three before it are tables.
const (
	Lines     Format = "lines"
	CSV       Format = "csv"
	JSONLog   Format = "jsonlog"
	AccessLog Format = "accesslog"
	OTLP      Format = "otlp"
)

// Formats lists them all.
var Formats = []Format{Lines, CSV, JSONLog, AccessLog, OTLP}

// FormatNames lists them for a message.
const FormatNames = "lines, csv, jsonlog, accesslog or otlp"

var extensions = map[string]Format{
	".txt": Lines, ".csv": CSV, ".tsv": CSV, ".json": OTLP, ".jsonl": OTLP, ".ndjson": OTLP,
}

func formatOfName(name string) Format {
	name = strings.ToLower(name)
	return extensions[filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst"))]
}

func refuseByMagic(magic []byte) error {
	switch text := string(magic); {
	case text == "PAR1\x15":
		return errors.New(`this is Parquet; export a CSV, as with duckdb -c "COPY (FROM 'in.parquet') TO 'out.csv'"`)
	case strings.HasPrefix(text, "PK\x03\x04"):
		return errors.New("this is a spreadsheet (an Excel workbook or OpenDocument) or a zip archive; save the sheet as CSV, or unpack the archive")
	case strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		return errors.New("this is a spreadsheet (an Excel workbook); save the sheet as CSV")
	}
	return nil
}

var xes = regexp.MustCompile(`^\s*(<\?xml[^>]*>\s*)?(<!--(?s:.*?)-->\s*)*<log[\s>]`)

// recognize settles the format from the top of the text. Traces and logs may
// follow other output, except in a file that is named as lines or as CSV.
func (f *File) recognize(head []byte) error {
	if xes.Match(head) {
		return errors.New("this is an XES event log; export a CSV with a row for each event, as with pm4py.read_xes(path).to_csv(out), or from ProM or Disco")
	}
	if f.Format == CSV || f.Format == OTLP {
		return nil
	}
	named := formatOfName(f.Name)
	atTop := f.Format == "" && (named == Lines || named == CSV)
	if atTop {
		head = bytes.TrimSpace(head)
	}
	var found Format
	if at := accessLine.FindIndex(head[:min(len(head), 8<<10)]); at != nil && (at[0] == 0 || !atTop) && !bytes.HasPrefix(head, []byte("{")) {
		found = AccessLog
	} else if !atTop || beginsDocument(head) {
		found, f.Time = recognizeJSON(head)
	}
	switch {
	case f.Format != "":
	case found != "":
		f.Format = found
	case named != "":
		f.Format = named
	default:
		return errors.New("the name does not tell the format, and the content is no trace export, JSON log or access log; add --format lines or --format csv")
	}
	if f.Format == AccessLog {
		f.Time = "time"
	}
	return nil
}

// logTimes are what slog, zap, Logstash and nginx call a record's time.
var logTimes = []string{"time", "ts", "timestamp", "@timestamp", "time_iso8601", "time_local", "msec"}

// recognizeJSON returns OTLP if a document of head is telemetry, or else JSONLog
// and the name of its time if one has a member.
func recognizeJSON(head []byte) (format Format, time string) {
	s := newJSONStream(bufio.NewReader(bytes.NewReader(head)), len(head))
	_ = s.documents(func() error { // head may end anywhere, and faults are for the reader to report
		var paths []string
		err := memberPaths(s.Decoder, "", &paths)
		if isTelemetry(paths) {
			format = OTLP
			return errEmpty
		}
		if i := slices.IndexFunc(logTimes, func(name string) bool { return slices.Contains(paths, name) }); i >= 0 && time == "" {
			time = logTimes[i]
		}
		if len(paths) > 0 {
			format = JSONLog
		}
		return err
	})
	return format, time
}

// memberPaths lists the members of the next value to a depth of three, as a/b/c.
func memberPaths(d *jsontext.Decoder, prefix string, paths *[]string) error {
	switch kind := d.PeekKind(); {
	case kind == '[':
		return eachElement(d, func() error { return memberPaths(d, prefix, paths) })
	case kind == '{' && strings.Count(prefix, "/") < 3 && len(prefix) < 100:
		return eachMember(d, func(name []byte) error {
			path := prefix + string(name)
			*paths = append(*paths, path)
			return memberPaths(d, path+"/", paths)
		})
	}
	return d.SkipValue()
}

var telemetryPath = regexp.MustCompile(`^((trace/|result/)?resource_?(?i:spans|logs|metrics|profiles)` +
	`|batches/(resource|scopeSpans|instrumentationLibrarySpans)` +
	`|(data/)?spans/(spanID|operationName)|SpanContext/SpanID|binaryAnnotations)$`)

func isTelemetry(paths []string) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(names, path) })
	}
	return slices.ContainsFunc(paths, telemetryPath.MatchString) ||
		has("data") && has("errors") && has("total") || // Jaeger's answer without a trace
		has("traceId") && has("id") && has("localEndpoint", "kind", "duration", "name") && !has("msg", "message", "level")
}
