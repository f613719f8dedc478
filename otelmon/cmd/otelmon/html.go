package main

import (
	"context"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/page"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// htmlReport is a sink that gathers what --html shows, and passes all on to the
// sink that gives the run's other output.
type htmlReport struct {
	next    input.Sink
	src     *source
	counter *counter // its own, which looks when the history asks
	history *page.History
	sample  *sample
}

func newHTMLReport(src *source, next input.Sink) *htmlReport {
	h := &htmlReport{next: next, src: src, history: page.NewHistory(1, math.MaxInt64), sample: newSample(src, sampleSymbols)}
	h.counter = newCounter(src, 1, func(l look) error {
		h.history.Add(l.symbols, l.results)
		// A look can take milliseconds, and the history of a long file keeps few
		// of the early ones, so they are at least 2% apart.
		h.counter.nextReport = max(h.history.Next(), l.symbols+l.symbols/50)
		return nil
	})
	return h
}

func (h *htmlReport) Begin(origin *input.Origin) {
	h.counter.Begin(origin)
	h.sample.begin(origin)
	h.next.Begin(origin)
}

func (h *htmlReport) Steps(steps []symbol.Step) error {
	if err := h.counter.Steps(steps); err != nil {
		return err
	}
	h.sample.add(steps)
	return h.next.Steps(steps)
}

func (h *htmlReport) End() error {
	if err := h.counter.End(); err != nil {
		return err
	}
	return h.next.End()
}

// write learns a model of the sample, and writes the report with the last look.
func (h *htmlReport) write(ctx context.Context, path string, last look) error {
	traffic, warnings, err := h.sample.describe(ctx, h.src.con)
	if err != nil {
		return err
	}
	view := page.View{
		Results: last.results, Bands: h.history.Bands(last.symbols, last.results),
		Warnings: slices.Concat(h.src.con.warnings, warnings), Traffic: traffic,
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
