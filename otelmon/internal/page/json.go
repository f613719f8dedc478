package page

import (
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/suggest"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/pfsa"
)

type number = report.Number

type viewJSON struct {
	Version  int              `json:"version"`
	Time     time.Time        `json:"time"`
	Monitors []resultJSON     `json:"monitors"`
	Warnings []string         `json:"warnings"`
	Dropped  map[string]int64 `json:"dropped"`
	Learner  *trafficJSON     `json:"learner"`
	Config   *configJSON      `json:"config,omitempty"`
}

type configJSON struct {
	Path   string    `json:"path"`
	Loaded time.Time `json:"loaded"`
	Error  string    `json:"error,omitempty"`
	Unused []string  `json:"unused"`
}

type answerJSON struct {
	Version int          `json:"version"`
	Expr    string       `json:"expr"`
	Error   *ask.Fault   `json:"error,omitempty"`
	Sample  ask.Basis    `json:"sample,omitzero"`
	Results []resultJSON `json:"results"`
	ask.Declaration
}

type adviceJSON struct {
	Version int         `json:"version"`
	Samples []ask.Basis `json:"samples"`
	ask.Known
	Suggestions []suggest.JSON `json:"suggestions"`
}

type resultJSON struct {
	report.ResultJSON
	Warnings []string    `json:"warnings"`
	History  []pointJSON `json:"history"`
}

type pointJSON struct {
	Time time.Time `json:"time"`
	report.IntervalJSON
}

type trafficJSON struct {
	Stage       string           `json:"stage"`
	Sequences   int64            `json:"sequences"`
	Scored      int64            `json:"scored"`
	Anomalies   int64            `json:"anomalies"`
	Shed        int64            `json:"shed"`
	BitsPerStep number           `json:"bits_per_step"`
	Model       *modelJSON       `json:"model"`
	Drift       driftJSON        `json:"drift"`
	Chain       []transitionJSON `json:"chain"`
	Surprising  []exampleJSON    `json:"surprising"`
	Recent      []exampleJSON    `json:"recent"`
}

type modelJSON struct {
	States      int             `json:"states"`
	EntropyRate number          `json:"entropy_rate"`
	Gain        number          `json:"gain"`
	Age         float64         `json:"age_seconds"`
	Symbols     int64           `json:"symbols"`
	AnomalyRate number          `json:"anomaly_rate"`
	Automaton   *pfsa.Automaton `json:"automaton"`
}

type driftJSON struct {
	On        bool                 `json:"on"`
	Alarms    int64                `json:"alarms"`
	Sequences int64                `json:"sequences"`
	Changes   []changeJSON         `json:"changes"`
	Suspects  []operations.Suspect `json:"suspects"`
}

type changeJSON struct {
	From   []string `json:"from"`
	To     string   `json:"to"`
	Before number   `json:"before"`
	Now    number   `json:"now"`
	Count  int64    `json:"count"`
}

type transitionJSON struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Count int64  `json:"count"`
}

type exampleJSON struct {
	Symbols []string  `json:"symbols"`
	Offset  int       `json:"offset"`
	Length  int       `json:"length"`
	Trace   string    `json:"trace_id,omitempty"`
	Time    time.Time `json:"time"`
	Count   int64     `json:"count"`
	*scoreJSON
}

type scoreJSON struct {
	Bits      number `json:"bits"`
	Step      int    `json:"step"`
	StepBits  number `json:"step_bits"`
	Anomalous bool   `json:"anomalous"`
}

// list is never nil, so that an empty one is [] in JSON.
func list[From, To any](from []From, convert func(*From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(&from[i])
	}
	return to
}

func texts(from []string) []string { return append([]string{}, from...) }

func (v *View) json() viewJSON {
	out := viewJSON{Version: 1, Time: v.Time.UTC(), Monitors: list(v.Results, v.resultJSON), Warnings: texts(v.Warnings), Dropped: v.Dropped}
	if v.Traffic != nil {
		out.Learner = v.Traffic.json()
	}
	if c := v.Config; c != nil {
		out.Config = &configJSON{c.Path, c.Loaded.UTC(), c.Error, texts(c.Unused)}
	}
	return out
}

func answerJSONOf(a *ask.Answer) answerJSON {
	return answerJSON{1, a.Expr, a.Fault, a.Sample, list(a.Results, func(r *markov.Result) resultJSON { return new(View).resultJSON(r) }), a.Declaration}
}

func (a *advice) json() adviceJSON {
	return adviceJSON{1, append([]ask.Basis{}, a.samples...), a.known, list(a.suggestions, func(s *suggestion) suggest.JSON { return s.JSON(s.Declaration) })}
}

func (v *View) resultJSON(r *markov.Result) resultJSON {
	return resultJSON{report.JSON(r), texts(r.Warnings), list(v.Bands[seriesOf(r)], func(p *Point) pointJSON {
		out := report.IntervalJSON{Estimate: number(p.Estimate), Lower: number(p.Lower), Upper: number(p.Upper)}
		if r.Compares {
			out.Verdict = p.Verdict.String()
		}
		return pointJSON{time.Unix(0, p.At).UTC(), out}
	})}
}

func (t *Traffic) json() *trafficJSON {
	out := &trafficJSON{
		Stage: string(t.Stage), Sequences: t.Sequences, Scored: t.Scored, Anomalies: t.Anomalies, Shed: t.Shed, BitsPerStep: number(t.Surprise),
		Drift: driftJSON{t.Drift.On, t.Drift.Alarms, t.Drift.Sequences, list(t.Drift.Changes, func(c *baseline.Change) changeJSON {
			return changeJSON{c.From, c.To, number(c.Before), number(c.Now), c.Count}
		}), append([]operations.Suspect{}, t.Suspects...)},
		Chain:      list(t.Chain, func(t *learner.Transition) transitionJSON { return transitionJSON{t.From, t.To, t.Count} }),
		Surprising: list(t.Surprising, (*Example).json),
		Recent:     list(t.Recent, (*Example).json),
	}
	if t.Automaton != nil {
		out.Model = &modelJSON{t.States, number(t.EntropyRate), number(t.Gain), t.ModelAge.Seconds(), t.ModelSymbols, number(t.AnomalyRate), t.Automaton}
	}
	return out
}

func (e *Example) json() exampleJSON {
	out := exampleJSON{Symbols: texts(e.Symbols), Offset: e.Offset, Length: e.Length, Trace: e.Source, Time: e.Time.UTC(), Count: e.Count}
	if e.Scored {
		out.scoreJSON = &scoreJSON{number(e.Bits), e.Step, number(e.StepBits), e.Anomalous}
	}
	return out
}
