package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// look is the state of all monitors at one point of the input.
type look struct {
	symbols, sequences int64
	final              bool
	results            []markov.Result
}

func (s *source) look() look {
	e := s.reader.Engine
	l := look{symbols: s.reader.Symbols, sequences: e.Sequences(), results: e.Look().Report().Results}
	for i := 0; i < len(l.results) && !s.reader.Clocked; i++ {
		l.results[i].Since = time.Time{}
	}
	return l
}

type resultJSON struct {
	report.ResultJSON
	Symbols  int64    `json:"symbols"`
	Final    bool     `json:"final"`
	Warnings []string `json:"warnings,omitempty"`
}

func writeResultsJSON(out *bufio.Writer, l look) error {
	for _, r := range l.results {
		object := resultJSON{ResultJSON: report.JSON(&r), Symbols: l.symbols, Final: l.final}
		if l.final {
			object.Warnings = r.Warnings
		}
		if err := writeJSON(out, object); err != nil {
			return err
		}
	}
	return nil
}

func verdict(r *markov.Result) string {
	if !r.Compares {
		return ""
	}
	return r.Verdict.String()
}

// resultTable writes a row for each result, and at the end the counts behind them.
type resultTable struct {
	out  *bufio.Writer
	rows *table
}

func (t *resultTable) write(l look) (err error) {
	if t.rows == nil {
		t.rows = &table{t.out, []int{9, 8, 8, 8, -9}}
		err = t.rows.row("SYMBOLS", "ESTIMATE", "LOWER", "UPPER", "VERDICT", "MONITOR")
	}
	for _, r := range l.results {
		err = t.rows.row(whole(l.symbols), decimal(r.Estimate), decimal(r.Lower), decimal(r.Upper), verdict(&r), title(&r))
		if l.final {
			for _, remark := range remarks(&r) {
				err = t.rows.row("", "", "", "", "", "  "+remark)
			}
		}
	}
	if l.final {
		t.writeSentences(l.results)
		t.writeTerms(l.results)
		writeWhy(t.out, l.results)
		t.writeFooter(l)
	}
	return err
}

func title(r *markov.Result) string {
	name := strings.ReplaceAll(strings.TrimSpace(r.Monitor), "\n", " ")
	if r.Group != "" {
		return markov.Quote(r.Group) + ": " + name
	}
	return name
}

func remarks(r *markov.Result) (list []string) {
	if len(r.Worst) > 0 {
		var groups []string
		for _, g := range r.Worst {
			groups = append(groups, markov.Quote(g))
		}
		list = append(list, "attained by "+strings.Join(groups, " and "))
	}
	if cut := r.Cut(); cut > 0 {
		list = append(list, fmt.Sprintf("the cap cut %.2g%% of the amounts", 100*cut))
	}
	if r.Recent && !r.Since.IsZero() {
		list = append(list, "since "+r.Since.UTC().Format(time.RFC3339))
	}
	if why := cmp.Or(r.Withheld, r.Waiting); why != "" {
		list = append(list, why)
	}
	return list
}

func (t *resultTable) writeSentences(results []markov.Result) {
	fmt.Fprintln(t.out)
	for i := range results {
		fmt.Fprintln(t.out, printable(results[i].Sentence))
	}
}

func (t *resultTable) writeTerms(results []markov.Result) {
	fmt.Fprintln(t.out)
	terms := &table{t.out, []int{9, 8, 8, 8}}
	_ = terms.row("SUCCESSES", "TRIALS", "PENDING", "LOST", "TERM") // out keeps its error
	shown := map[report.TermJSON]bool{}
	for _, r := range results {
		for _, row := range report.JSON(&r).Terms {
			successes := whole(row.Successes)
			if a := row.AmountsJSON; a != nil {
				if successes = "-"; !math.IsInf(float64(a.Limit), 1) {
					successes, row.Term = whole(row.Successes), fmt.Sprintf("%s, where a success is up to %.6g", row.Term, a.Limit)
				}
			}
			row.Used, row.Doubted, row.AmountsJSON = 0, 0, nil // which are not shown
			if !shown[row] {
				shown[row] = true
				_ = terms.row(successes, whole(row.Trials), whole(row.Pending), whole(row.Lost), row.Term)
			}
		}
	}
}

func (t *resultTable) writeFooter(l look) {
	var kinds []string
	seen := map[string]bool{}
	for _, r := range l.results {
		if kind := fmt.Sprintf("%.10g%% %s", 100*r.Confidence, r.Method); !seen[kind] {
			seen[kind], kinds = true, append(kinds, kind)
		}
	}
	fmt.Fprintf(t.out, "\nSequences: %d. Intervals: %s.\n", l.sequences, strings.Join(kinds, ", "))
}
