package count

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// monitorV1 is a monitor's counts in version 1 of saved state.
type monitorV1 struct {
	Name         string        `json:"name"`
	Expression   string        `json:"expression"`
	Stream       bool          `json:"stream"`
	AssumeMarkov bool          `json:"assume_markov"`
	Window       time.Duration `json:"window_ns"`
	Seen         []string      `json:"seen"`
	Records      []recordV1    `json:"records"`
}

// recordV1 has successes, failures, zero and lost trials; for the kind "term" the failures
// are doubts; for "pair" it has the sums, where Lag says how many steps of the window the
// other trial lay back. A and B are terms, symbols, or the key of a group.
type recordV1 struct {
	Kind, A, B, Group string
	Bucket, Lag       int64
	Counts            [4]int64
}

// ReadVersion1 converts the counts of version 1, which were of the stratum Recorded or Unsampled.
func ReadVersion1(data []byte, st Stratum) (all []Saved, err error) {
	var file struct {
		Version  int
		Monitors []monitorV1
	}
	if err = json.Unmarshal(data, &file); err == nil && file.Version != 1 {
		err = errors.New("there is no valid version")
	}
	for i := 0; i < len(file.Monitors) && err == nil; i++ {
		all, err = file.Monitors[i].convert(all, st)
	}
	if err != nil {
		return nil, err
	}
	return Merge(all)
}

func (m *monitorV1) convert(all []Saved, st Stratum) ([]Saved, error) {
	tree, err := syntax.Parse(m.Expression)
	if err != nil {
		return nil, fmt.Errorf("monitor %q: %w", m.Name, err)
	}
	// The terms tell which of them each kind of loss reached.
	alphabet, _ := symbol.NewAlphabet(symbol.Limits{})
	p, err := Compile(alphabet, Config{Stream: m.Stream}, Spec{Name: m.Name, Expr: m.Expression, AssumeMarkov: m.AssumeMarkov, Window: m.Window})
	if err != nil {
		return nil, err
	}
	sequences := ""
	if m.Stream {
		sequences = "stream"
	}
	// A monitor with keys had no trial among the unsampled requests, only doubts.
	if st == Unsampled && !slices.ContainsFunc(m.Records, func(r recordV1) bool { return r.Kind != "term" }) {
		st = Holes
	}
	for i, r := range m.Records {
		at := undated
		if m.Window > 0 {
			step := symbol.Instant(m.Window/60>>26+1) << 26
			at = symbol.Instant(r.Bucket)*step + step/2
		}
		add := func(of string, name rowName, t trials, s sums) {
			name.Stratum = st
			row, when := savedRow{rowName: name}, happened(at)
			row.pack(&record{trials: series[trials]{{at, t}}, sums: series[sums]{{at, s}}})
			saved := Saved{Monitor: m.Name, Sequences: sequences, Of: of, First: at, Since: ancient, Seen: m.Seen}
			if name.Kind == kindTrials {
				row.Seen, row.Opened, saved.Opened = when, when, when
			}
			saved.Rows = []savedRow{row}
			all = append(all, saved)
		}
		if slices.Min(r.Counts[:]) < 0 || !r.convert(p.monitors[0], chainText(tree), add) {
			return nil, fmt.Errorf("monitor %q: record %d, of kind %s, is impossible, or of a term that it does not have", m.Name, i+1, strconv.Quote(r.Kind))
		}
	}
	return all, nil
}

func (r *recordV1) convert(m *Monitor, chain string, add func(of string, name rowName, t trials, s sums)) bool {
	c, a := r.Counts, m.term(r.A)
	counts, own, shared := trials{successes: c[0], failures: c[1], lost: c[3]}, rowName{Kind: kindTrials, Group: r.Group}, rowName{Kind: kindShared}
	switch pairs := (sums{ss: c[0], sn: c[1], ns: c[2], nn: c[3]}); {
	case r.Kind == "pair" && a != nil && r.A == r.B:
		add(r.A, own, trials{}, pairs)
	case r.Kind == "pair" && a != nil && m.term(r.B) != nil:
		if r.A > r.B {
			pairs.sn, pairs.ns = pairs.ns, pairs.sn
		}
		add(pairText(r.A, r.B), rowName{Kind: kindPair}, trials{}, pairs)
	case c[2] != 0:
		return false
	case r.Kind == "trials" && a != nil:
		add(r.A, own, counts, sums{})
	case r.Kind == "row" || r.Kind == "transition":
		add(chain, rowName{Kind: kindTransition, From: r.A, To: r.B}, counts, sums{})
	case r.Kind == "term" && a != nil:
		add(r.A, shared, trials{doubted: c[1], lost: c[3]}, sums{})
	case r.Kind == "term" && r.A == "", r.Kind == "requests", r.Kind == "group":
		for _, t := range m.terms {
			reached := r.B == "" || r.B == "between" && t.moved[Anywhere] || r.B == "before_end" && t.moved[Last]
			switch {
			case r.Kind == "group" && t.grouping != nil && t.grouping.key == r.A:
				add(t.text, own, trials{}, sums{})
			case r.Kind == "requests":
				add(t.text, shared, trials{lost: c[3]}, sums{})
			case r.Kind == "term" && reached && t.eventful: // what it has as lost are dropped events
				add(t.text, shared, trials{doubted: c[1], lost: c[3]}, sums{})
			case r.Kind == "term" && reached:
				add(t.text, shared, trials{doubted: c[1]}, sums{})
			}
		}
	default:
		return false
	}
	return true
}
