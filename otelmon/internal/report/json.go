package report

import (
	"encoding/json"
	"math"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
)

// Number is null in JSON if it is NaN or infinite.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if x := float64(n); math.IsNaN(x) || math.IsInf(x, 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// ResultJSON is a result as the page and the command write it.
type ResultJSON struct {
	Monitor    string    `json:"monitor"`
	Group      string    `json:"group,omitempty"`
	Expr       string    `json:"expr"`
	Sentence   string    `json:"sentence"`
	Method     string    `json:"method"`
	Confidence float64   `json:"confidence"`
	Recent     bool      `json:"recent,omitempty"`
	Window     float64   `json:"window_seconds,omitempty"`
	Since      time.Time `json:"since,omitzero"`
	IntervalJSON
	*ComparisonJSON
	Silent   bool       `json:"silent,omitempty"`
	Withheld string     `json:"withheld,omitempty"`
	Misspelt string     `json:"misspelt,omitempty"`
	Worst    []string   `json:"worst,omitempty"`
	Terms    []TermJSON `json:"terms"`

	Differences []contrast.Difference `json:"differences,omitempty"`
	Exits       []contrast.Exit       `json:"exits,omitempty"`
	Examples    []example.Example     `json:"examples,omitempty"`
}

// IntervalJSON is an estimate with its interval and any verdict.
type IntervalJSON struct {
	Estimate Number `json:"estimate"`
	Lower    Number `json:"lower"`
	Upper    Number `json:"upper"`
	Verdict  string `json:"verdict,omitempty"`
}

// ComparisonJSON is what only a result that compares has.
type ComparisonJSON struct {
	Op         string `json:"op"`
	Threshold  Number `json:"threshold"`
	MoreTrials Number `json:"traffic_factor"`
	Waiting    string `json:"waiting,omitempty"`
}

// TermJSON is the counts of a term.
type TermJSON struct {
	Term      string `json:"term"`
	Group     string `json:"group,omitempty"`
	Trials    int64  `json:"trials"`
	Successes int64  `json:"successes"`
	Pending   int64  `json:"pending"`
	Lost      int64  `json:"lost"`
	Doubted   int64  `json:"doubted"`
	Used      int64  `json:"used"`
	*AmountsJSON
}

// AmountsJSON is what only an E or a Q has. It is as [count.Amounts].
type AmountsJSON struct {
	Value Number  `json:"value"`
	Limit Number  `json:"limit"`
	Cut   *Number `json:"cut,omitempty"`
	Uncut *Number `json:"uncut,omitempty"`
}

func amountsJSON(a count.Amounts) *AmountsJSON {
	if a.Func == "" {
		return nil
	}
	j := &AmountsJSON{Value: Number(a.Value), Limit: Number(a.Limit)}
	if a.Capped() {
		j.Cut, j.Uncut = new(Number(a.Cut)), new(Number(a.Uncut))
	}
	return j
}

// JSON returns a result for encoding.
func JSON(r *count.Result) ResultJSON {
	j := ResultJSON{
		Monitor: r.Monitor, Group: r.Group, Expr: r.Expr, Sentence: r.Sentence, Method: r.Method.String(), Confidence: r.Confidence,
		Recent: r.Recent, Window: r.Window.Seconds(), Since: r.Since.UTC(), Silent: r.Silent, Withheld: r.Withheld, Misspelt: r.Misspelt,
		IntervalJSON: IntervalJSON{Estimate: Number(r.Estimate), Lower: Number(r.Lower), Upper: Number(r.Upper)},
		Worst:        r.Worst, Terms: []TermJSON{}, Differences: r.Differences, Exits: r.Exits, Examples: r.Examples,
	}
	if r.Compares {
		j.Verdict, j.ComparisonJSON = r.Verdict.String(), &ComparisonJSON{r.Op, Number(r.Threshold), Number(r.MoreTrials), r.Waiting}
	}
	for _, t := range r.Terms {
		j.Terms = append(j.Terms, TermJSON{t.Term, t.Group, t.Successes + t.Failures, t.Successes, t.Pending, t.Lost, t.Doubted, t.Used.Successes + t.Used.Failures, amountsJSON(t.Amounts)})
	}
	return j
}
