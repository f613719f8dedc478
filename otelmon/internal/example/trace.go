package example

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
)

// Origin says where a request came from.
type Origin struct {
	Trace [16]byte
	// Place is for the source's own use.
	Place any
	// File is the name of a file, if it came from one, and Line its place there.
	File *string
	Line int32
	// NotSampled says that no backend has the trace.
	NotSampled bool
}

// Opens reports whether the origin can be looked up.
func (o *Origin) Opens() bool { return o.File != nil || o.Trace != [16]byte{} && !o.NotSampled }

// Source is an [Origin] as results give it. Any part may be empty.
type Source struct {
	// TraceID is in hex. NotSampled says that no backend has the trace.
	TraceID    string `json:"trace_id,omitempty"`
	NotSampled bool   `json:"not_sampled,omitempty"`
	// URL opens a sampled trace, if the address of the tracing UI is known.
	URL string `json:"url,omitempty"`
	// Place is a file and a line.
	Place string `json:"place,omitempty"`
}

// Source describes the origin.
func (o *Origin) Source(ui TraceURL) (s Source) {
	if o.Trace != [16]byte{} {
		if s.TraceID, s.NotSampled = hex.EncodeToString(o.Trace[:]), o.NotSampled; !o.NotSampled {
			s.URL = ui.Link(s.TraceID)
		}
	}
	if o.File != nil {
		s.Place = fmt.Sprintf("%s:%d", *o.File, o.Line)
	}
	return s
}

// TraceURL is the address of a trace in a tracing UI, with {trace_id} for its id.
type TraceURL string

const placeholder = "{trace_id}"

// Link returns the address of the trace with an id in hex, or "" if u is empty.
func (u TraceURL) Link(id string) string { return strings.ReplaceAll(string(u), placeholder, id) }

// Check returns an error unless u is empty or gives links to the web.
func (u TraceURL) Check() error {
	link, err := url.Parse(u.Link("0"))
	if u == "" || err == nil && (link.Scheme == "http" || link.Scheme == "https") && link.Host != "" && strings.Contains(string(u), placeholder) {
		return nil
	}
	return fmt.Errorf("the trace URL %q must begin with http:// or https:// and have %s, as in https://jaeger.example.com/trace/%[2]s", string(u), placeholder)
}
