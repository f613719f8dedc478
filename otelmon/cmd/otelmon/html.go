package main

import (
	"context"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/page"
)

// htmlReport gathers what --html shows.
type htmlReport struct {
	src        *source
	history    *page.History
	sample     *sample
	operations func() (*operations.Model, error)
}

func newHTMLReport(ctx context.Context, src *source) *htmlReport {
	h := &htmlReport{src: src, history: page.NewHistory(1, math.MaxInt64), sample: newSample(src, sampleSymbols), operations: trainOperations(ctx, src)}
	src.reader.Watch(1, func() (int64, error) {
		l := src.look()
		h.history.Add(l.symbols, l.results)
		// A look can take milliseconds, and the history of a long file keeps few
		// of the early ones, so they are at least 2% apart.
		return max(h.history.Next(), l.symbols+l.symbols/50), nil
	})
	return h
}

// write learns a model of the sample, and writes the report with the last look.
func (h *htmlReport) write(ctx context.Context, path string, last look) error {
	traffic, warnings, err := h.sample.describe(ctx, h.src.con)
	if err != nil {
		return err
	}
	ops, err := h.operations()
	if err != nil {
		return err
	}
	traffic.Graph = ops.Graph()
	view := page.View{
		Results: last.results, Bands: h.history.Bands(last.symbols, last.results),
		Warnings: slices.Concat(h.src.con.warnings, warnings), Traffic: traffic, TraceURL: h.src.traceURL,
	}
	return writeBytes(path, func() []byte { return page.Report(&view, filesTitle(h.src.files), last.sequences, last.symbols) })
}

// filesTitle names files without their directories, which are nothing to a reader elsewhere.
func filesTitle(files []string) string {
	const most = 3
	var names []string
	for _, name := range files[:min(most, len(files))] {
		names = append(names, displayName(filepath.Base(name)))
	}
	return strings.Join(names, ", ") + either(len(files) > most, " and "+whole(len(files)-most)+" more", "")
}

// writeBytes is writeOutput for content that is made whole.
func writeBytes(path string, content func() []byte) error {
	return writeOutput(path, func(w io.Writer) error {
		_, err := w.Write(content())
		return err
	})
}
