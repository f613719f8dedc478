package demo

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const (
	rowFormat = "%4s %*s %10s %8s  %-14s  %-9s  %s\n"
	barWidth  = 21
	// changesShown is how many of drift's changed transitions are printed.
	changesShown = 4
)

type printer struct {
	out     io.Writer
	sim     *Simulation
	verdict markov.Verdict
	drift   bool
}

func (p *printer) begin(url string, duration time.Duration) {
	fmt.Fprintf(p.out, "%s\n\n  live page  %s/debug/otelmon/\n  metrics    %[2]s/metrics\n\n", p.sim.Intro, url)
	if duration > 0 {
		fmt.Fprintf(p.out, "Running for %v. With -duration 0 it runs until Ctrl-C.\n\n", duration)
	} else {
		fmt.Fprint(p.out, "Running until Ctrl-C.\n\n")
	}
	first := p.sim.Truths[0].result(p.sim.Observer.Snapshot())
	fmt.Fprintf(p.out, "%s: %s\n\n", first.Monitor, first.Expr)
	fmt.Fprintf(p.out, rowFormat, "time", len(p.sim.Unit), p.sim.Unit, "truth", "estimate", "95% interval", "verdict", "* truth  | threshold")
}

func (p *printer) row(seconds int, elapsed time.Duration) {
	snapshot, truth := p.sim.Observer.Snapshot(), p.sim.Truths[0]
	r := truth.result(snapshot)
	fmt.Fprintf(p.out, rowFormat, fmt.Sprintf("%.0fs", elapsed.Seconds()), len(p.sim.Unit), p.sim.Progress(),
		truth.text(r), number(r.Estimate), interval(r), r.Verdict, bar(r, truth, p.sim.Scale))
	if r.Verdict != p.verdict && r.Verdict != markov.Undecided {
		fmt.Fprintf(p.out, "     >> %s: %v, by the trials of the last %v.\n", r.Monitor, r.Verdict, snapshot.Time.Sub(r.Since).Round(time.Second))
	}
	p.verdict = r.Verdict
	p.noteDrift(snapshot.Model)
	if p.sim.AfterRow != nil {
		if note := p.sim.AfterRow(seconds, snapshot); note != "" {
			fmt.Fprintf(p.out, "     >> %s\n", note)
		}
	}
}

func (p *printer) noteDrift(m otelmon.Model) {
	switch {
	case m.Drift && !p.drift:
		fmt.Fprintln(p.out, "     >> Drift is on: traffic differs from what was learned.")
		p.changes(m)
	case !m.Drift && p.drift:
		fmt.Fprintln(p.out, "     >> Drift is off again.")
	}
	p.drift = m.Drift
}

func (p *printer) changes(m otelmon.Model) {
	for _, c := range m.Changes[:min(len(m.Changes), changesShown)] {
		fmt.Fprintf(p.out, "        %-36s was %.2f, now %.2f\n", strings.Join(c.From, " ")+" -> "+c.To, c.Before, c.Now)
	}
}

// end prints every monitor, and what the learner makes of the traffic.
func (p *printer) end() {
	snapshot := p.sim.Observer.Snapshot()
	warnings := snapshot.Warnings
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nmonitor\ttruth\testimate\t95% interval\tverdict\tcomparison\n")
	for _, truth := range p.sim.Truths {
		r := truth.result(snapshot)
		name := strings.TrimSpace(truth.Monitor + " " + truth.Group)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s %v\n", name, truth.text(r), number(r.Estimate), interval(r), r.Verdict, r.Op, r.Threshold)
		for _, w := range r.Warnings {
			warnings = append(warnings, name+": "+w)
		}
	}
	_ = table.Flush() // there is nowhere left to report that the output is closed
	for _, w := range warnings {
		fmt.Fprintln(p.out, "warning:", w)
	}
	p.model(snapshot.Model)
}

func (p *printer) model(m otelmon.Model) {
	if m.Automaton == nil {
		return
	}
	fmt.Fprintf(p.out, "\nThe learned automaton has %d states and %.2f bits a step. ", m.States, m.EntropyRate)
	switch {
	case m.Drift:
		fmt.Fprintln(p.out, "Drift is on:")
		p.changes(m)
	case m.Watching:
		fmt.Fprintln(p.out, "There is no drift.")
	default:
		fmt.Fprintln(p.out, "Drift is not judged yet.")
	}
}

func number(x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf("%.3f", x)
}

func interval(r markov.Result) string { return "[" + number(r.Lower) + ", " + number(r.Upper) + "]" }

// bar draws an interval, with its threshold and the truth.
func bar(r markov.Result, truth Truth, scale [2]float64) string {
	cell := func(x float64) int {
		share := (x - scale[0]) / (scale[1] - scale[0])
		return int(math.Round(min(max(share, 0), 1) * (barWidth - 1)))
	}
	cells := []byte(strings.Repeat(" ", barWidth))
	for i := cell(r.Lower); i <= cell(r.Upper); i++ {
		cells[i] = '='
	}
	cells[cell(r.Threshold)] = '|'
	if low, high := truth.Value(r.Since); low == high {
		cells[cell(low)] = '*'
	}
	return strings.TrimRight(string(cells), " ")
}
