package main

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

type resultJSON struct {
	Monitor  string     `json:"monitor"`
	Group    string     `json:"group,omitempty"`
	Symbols  int64      `json:"symbols"`
	Estimate number     `json:"estimate"`
	Lower    number     `json:"lower"`
	Upper    number     `json:"upper"`
	Verdict  string     `json:"verdict,omitempty"`
	Worst    []string   `json:"worst,omitempty"`
	Terms    []termJSON `json:"terms"`
	Final    bool       `json:"final"`
	Warnings []string   `json:"warnings,omitempty"`
}

type termJSON struct {
	Term      string `json:"term"`
	Trials    int64  `json:"trials"`
	Successes int64  `json:"successes"`
	Pending   int64  `json:"pending"`
	Lost      int64  `json:"lost"`
}

func newTermJSON(t *markov.TermResult) termJSON {
	return termJSON{t.Term, t.Successes + t.Failures, t.Successes, t.Pending, t.Lost}
}

func writeResultsJSON(out *bufio.Writer, l look) error {
	for _, r := range l.results {
		object := resultJSON{
			Monitor: r.Monitor, Group: r.Group, Symbols: l.symbols, Final: l.final,
			Estimate: number(r.Estimate), Lower: number(r.Lower), Upper: number(r.Upper),
			Verdict: verdict(&r), Worst: r.Worst, Terms: []termJSON{},
		}
		for _, t := range r.Terms {
			object.Terms = append(object.Terms, newTermJSON(&t))
		}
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
		t.writeTerms(l.results)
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
	if r.Compares && r.Verdict == markov.Undecided && r.MoreTrials > 1 && r.MoreTrials < 1000 {
		list = append(list, fmt.Sprintf("a verdict needs about %.1f times as much data", r.MoreTrials))
	}
	return list
}

func (t *resultTable) writeTerms(results []markov.Result) {
	fmt.Fprintln(t.out)
	terms := &table{t.out, []int{9, 8, 8, 8}}
	_ = terms.row("SUCCESSES", "TRIALS", "PENDING", "LOST", "TERM") // out keeps its error
	shown := map[termJSON]bool{}
	for _, r := range results {
		for _, term := range r.Terms {
			row := newTermJSON(&term)
			if !shown[row] {
				shown[row] = true
				_ = terms.row(whole(row.Successes), whole(row.Trials), whole(row.Pending), whole(row.Lost), row.Term)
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
