// Package input feeds files to an engine: text, tables, logs and traces.
//
// A file as people really save it gives the same counts as a clean one. Where
// it is ambiguous, reading stops with an [Error] that names the line and the
// cause, and whatever is left out is reported through Options.Note.
//
// Each line, row or trace is a request. The engine puts those together into
// sequences, which end with their file.
//
// The rest of this comment has the detail that docs/command.md leaves out.
//
// # Order
//
// Rows and traces are counted in order of time. Ties keep the file's order, or its
// reverse if the file has the newest row first, throughout or within each key. A row or
// trace without the key counts for eval as in a service, with a warning. The other
// commands leave it out, and take sequences in the order in which they first appear.
//
// # Text
//
// Any line end will do, and blank lines are skipped. Except in traces, accents are
// composed (NFC) and a no-break space is a space. The lines format reads a symbol that
// is quoted as in an expression as one word; any other quote is an ordinary character.
//
// # Logs
//
// Where times are needed, the time is by default the first of time, ts, timestamp,
// @timestamp, time_iso8601, time_local and msec that the log has. A JSON null and an
// access log's - are absent. Lines of other output, such as a panic, are left out with
// a warning. A line of an access log, or the last of a JSON log, that is cut off after
// the fields in use is read with a warning; one that is cut off sooner is an error.
//
// # Numbers
//
// Buckets, counts and times take 1234.5, 1,234.5, 1.234,5, 1 234,5 and 1'234.5. A cell
// such as 1,234 or 1.234 is read as the other cells of its column show. If none does,
// 1.234 is taken for a decimal only in logs, and in a table with commas between its
// cells.
//
// An empty amount adds nothing, and one that is negative or no number loses its trial.
// A column that mixes bare numbers and durations is refused, and so is a cell that is
// no number under buckets, unless the rule maps the value invalid. A row stands as
// often as its count towards the limit on what is held, except in eval without a key,
// where counts may add up to 10¹⁵.
//
// # Traces
//
//   - The Collector's file exporter: traces and log records, as JSON or protobuf, plain
//     or with either kind of zstd. Where it writes no lines, a batch's number stands
//     for the line.
//   - Tempo: any version, also with batches, instrumentationLibrarySpans and base64
//     ids.
//   - Jaeger: the JSON of its UI and its APIs. A span's parent is its first CHILD_OF in
//     the trace, or else its first FOLLOWS_FROM.
//   - Zipkin: JSON of version 2. A server that shares its client's id becomes its
//     child, and the parts of a span are merged.
//   - The Go SDK's stdouttrace, also among a program's other output.
//
// JSON may be one object a line, pretty-printed, or in arrays. Tags are attributes,
// logs and annotations are events, and the tags error and otel.status_code give the
// status. An entry span is a server or consumer span, one with no parent id, or one
// whose flags say that its parent is remote. It takes an attribute that it lacks from
// its resource. Metrics and unknown fields are left out, each with a warning.
package input
