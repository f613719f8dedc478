package page

import (
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Charts give places in percent and stretch only their shapes, so that they fill
// any width while their text and strokes keep their size.

// tone is the class that colours a verdict.
func tone(compares bool, v markov.Verdict) string {
	return either(compares, v.String(), "measured")
}

// band draws a result's interval over time, in the colour of its verdict at each time.
func (d *document) band(r *markov.Result, band []Point) {
	if len(band) < 2 {
		d.Put(`<p class="note unrecorded">No earlier interval is on record.</p>`)
		return
	}
	x, y := scale{float64(band[0].At), float64(band[len(band)-1].At)}, bandScale(r, band)
	estimate, lower, upper := figures(r)
	d.Put(`<div class="chart"><svg width="100%" height="168" overflow="visible" role="img" aria-label="The interval over time. It is now {} to {}, with the estimate {}.">`, lower, upper, estimate)
	values, decimals := y.ticks(5)
	for _, value := range values {
		d.Put(`<line class="grid" x2="100%" y1="{}%" y2="{}%"/><text x="-8" y="{}%" dy="4" text-anchor="end">{}</text>`,
			100-y.at(value), 100-y.at(value), 100-y.at(value), decimal(value, decimals))
	}
	d.Put(`<svg viewBox="0 0 100 100" preserveAspectRatio="none">`)
	// The segment that ends at i has a verdict only if both its ends do.
	verdict := func(i int) markov.Verdict {
		return either(band[i-1].Verdict == band[i].Verdict, band[i].Verdict, markov.Undecided)
	}
	for start, i := 0, 1; i < len(band); i++ {
		if i == len(band)-1 || verdict(i+1) != verdict(i) {
			d.stretch(band[start:i+1], tone(r.Compares, verdict(i)), x, y)
			start = i
		}
	}
	d.Put(`</svg>`)
	if r.Compares {
		level, above := 100-y.at(r.Threshold), strings.HasPrefix(r.Op, ">")
		d.Put(`<line class="threshold" stroke="currentColor" x2="100%" y1="{}%" y2="{}%"/>`, level, level)
		if finite(r.Estimate) { // on the side that the band leaves free
			above = r.Estimate < r.Threshold
		}
		d.Put(`<text class="goal" x="100%" y="{}%" dx="-6" dy="{}" text-anchor="end">goal {}</text>`, level, either(level < 88 && !above, 15, -6), comparison(r))
	}
	if at := x.at(float64(r.Since.UnixNano())); d.live && at > 0 && changed(r) {
		d.Put(`<line class="change" x1="{}%" x2="{}%" y2="100%"/><text class="goal" x="{}%" dx="{}" dy="10" text-anchor="{}">changed</text>`,
			at, at, at, either(at > 50, -5, 5), either(at > 50, "end", "start"))
	}
	if finite(r.Estimate) {
		d.Put(`<circle class="now {}" cx="100%" cy="{}%" r="3.5"/>`, tone(r.Compares, r.Verdict), 100-y.at(r.Estimate))
	}
	if x.high-x.low > 1 {
		for _, t := range either(d.live, timeTicks, symbolTicks)(x) {
			d.Put(`<text x="{}%" y="100%" dy="18" text-anchor="{}">{}</text>`, x.at(t.at), either(x.at(t.at) > 97, "end", "middle"), t.label)
		}
	}
	d.Put(`</svg></div>`)
}

// changed reports whether a result leaves out earlier trials, because they were at another rate.
func changed(r *markov.Result) bool {
	return r.Recent && r.Since.After(r.First)
}

// stretch draws a part of a band that has one verdict.
func (d *document) stretch(band []Point, class string, x, y scale) {
	vertex := func(command string, p Point, value, missing float64) {
		d.Put(`{}{} {}`, command, x.at(float64(p.At)), 100-y.at(either(math.IsNaN(value), missing, value)))
	}
	d.Put(`<g class="{}"><path class="area" fill="currentColor" fill-opacity=".2" d="`, class)
	for i, p := range band {
		vertex(either(i == 0, "M", "L"), p, p.Upper, y.high)
	}
	for _, p := range slices.Backward(band) {
		vertex("L", p, p.Lower, y.low)
	}
	d.Put(`z"/><path class="estimate" fill="none" stroke="currentColor" vector-effect="non-scaling-stroke" d="`)
	drawing := false
	for _, p := range band {
		visible := p.Estimate >= y.low && p.Estimate <= y.high
		if visible {
			vertex(either(drawing, "L", "M"), p, p.Estimate, 0)
		}
		drawing = visible
	}
	d.Put(`"/></g>`)
}

// intervalScale holds the results side by side. A few far wider intervals are cut off.
func intervalScale(results []markov.Result) scale {
	s, all := emptyScale(), emptyScale()
	var widths []float64
	for i := range results {
		r := &results[i]
		s.include(r.Estimate)
		all.include(r.Lower, r.Upper)
		if r.Compares {
			s.include(r.Threshold)
		}
		if finite(r.Upper - r.Lower) {
			widths = append(widths, r.Upper-r.Lower)
		}
	}

	if slices.Sort(widths); len(widths) > 0 && s.low <= s.high {
		room := max(s.high-s.low, 2*widths[len(widths)/2])
		all = scale{max(all.low, s.low-room), min(all.high, s.high+room)}
	}
	s.include(all.low, all.high)
	return s.withRoomFor(results...).padded()
}

// interval draws a result's interval as a bar.
func (d *document) interval(r *markov.Result, s scale) {
	lower, upper := either(math.IsNaN(r.Lower), 0, s.at(r.Lower)), either(math.IsNaN(r.Upper), 100, s.at(r.Upper))
	d.Put(`<svg class="bar {}" width="100%" height="20" aria-hidden="true"><line class="grid" x2="100%" y1="10" y2="10"/>`, tone(r.Compares, r.Verdict))
	d.Put(`<rect x="{}%" width="{}%" y="5" height="10" rx="2" fill="currentColor" fill-opacity=".3"/>`, lower, max(0, upper-lower))
	if r.Compares {
		d.Put(`<line class="threshold" stroke="currentColor" x1="{}%" x2="{}%" y2="20"/>`, s.at(r.Threshold), s.at(r.Threshold))
	}
	if finite(r.Estimate) {
		d.Put(`<circle cx="{}%" cy="10" r="3.5" fill="currentColor"/>`, s.at(r.Estimate))
	}
	d.Put(`</svg>`)
}

// meter draws a part of a whole.
func (d *document) meter(part float64) {
	d.Put(`<svg class="meter" width="100%" height="6" aria-hidden="true"><rect width="100%" height="6" rx="3" fill-opacity=".14"/>`)
	if part > 0 {
		d.Put(`<rect width="{}%" height="6" rx="3"/>`, 100*min(1, part))
	}
	d.Put(`</svg>`)
}
