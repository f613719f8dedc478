package page

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/suggest"
	"github.com/otelmon/otelmon-go/pfsa"
)

// Advice stands for this long, or while the observer has had few requests until those have doubled.
const adviceLife = time.Minute

// A desk answers questions and makes suggestions, each for one caller at a time. Nobody waits for it.
type desk struct {
	samples func() []*engine.Sample

	answering, advising sync.Mutex

	mu     sync.Mutex
	advice *advice
}

// advice is what can be asked, and what might be declared. It never changes.
type advice struct {
	made     time.Time
	requests int64
	declared []declaration

	// samples has the default sequences first, which the rest is about.
	samples     []ask.Basis
	known       ask.Known
	suggestions []suggestion
}

type suggestion struct {
	suggest.Suggestion
	ask.Declaration
}

func (d *desk) defaultFirst() []*engine.Sample {
	samples := d.samples()
	slices.SortStableFunc(samples, func(a, b *engine.Sample) int { return either(a.IsDefault, 0, 1) - either(b.IsDefault, 0, 1) })
	return samples
}

// answer asks the sample with a name, or the first for none. The status is that of HTTP.
func (d *desk) answer(expr, per string) (answer *ask.Answer, status int) {
	expr, fault := ask.Check(expr)
	if fault != nil {
		return &ask.Answer{Expr: expr, Fault: fault}, http.StatusOK
	}
	refusal := func(why string) *ask.Answer {
		return &ask.Answer{Expr: expr, Fault: &ask.Fault{Message: why, Offset: -1}}
	}
	if !d.answering.TryLock() {
		return refusal("another question is being answered; try again in a moment"), http.StatusTooManyRequests
	}
	defer d.answering.Unlock()
	for _, s := range d.defaultFirst() {
		if per == "" || per == ask.BasisOf(s).Per {
			return ask.Ask(s, expr), http.StatusOK
		}
	}
	return refusal("the observer has no such sequences now"), http.StatusNotFound
}

// advise returns advice that fits a view, or the last if new is being made or not needed.
func (d *desk) advise(v *View, needed bool) *advice {
	fresh := &advice{made: v.Time}
	if v.Intake != nil {
		fresh.requests = v.Intake.Requests
	}
	for _, m := range v.monitors() {
		fresh.declared = append(fresh.declared, declarationOf(&m[0]))
	}
	d.mu.Lock()
	last := d.advice
	d.mu.Unlock()
	if last != nil && v.Time.Sub(last.made).Abs() < adviceLife && fresh.requests <= 2*last.requests && slices.Equal(fresh.declared, last.declared) {
		return last
	}
	if !needed || !d.advising.TryLock() {
		return either(last != nil, last, fresh)
	}
	defer d.advising.Unlock()
	var model *pfsa.Automaton
	if v.Traffic != nil {
		model = v.Traffic.Automaton
	}
	fresh.gather(d.defaultFirst(), model)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.advice = fresh
	return fresh
}

func (a *advice) gather(samples []*engine.Sample, model *pfsa.Automaton) {
	for _, s := range samples {
		a.samples = append(a.samples, ask.BasisOf(s))
	}
	if len(samples) == 0 {
		return
	}
	s := samples[0]
	a.known = ask.KnownIn(s)
	for _, one := range suggest.From(s, model) {
		a.suggestions = append(a.suggestions, suggestion{one, ask.DeclareFor(s, one.Name, one.Expr)})
	}
}
