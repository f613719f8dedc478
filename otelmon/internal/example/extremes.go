package example

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Amount is what a trial of an E or a Q has gathered.
type Amount struct {
	// Value is uncut. It is zero if Never is set, which is for a time whose symbol never came.
	Value float64 `json:"value"`
	Never bool    `json:"never,omitempty"`
	// Unfinished says that the trial was still gathering.
	Unfinished bool `json:"unfinished,omitempty"`

	weight float64 // how much it counts against the goal
}

func (a *Amount) String() string {
	text := fmt.Sprintf("%.4g", a.Value)
	if a.Value >= 1e4 && a.Value < 1e15 {
		text = fmt.Sprintf("%.0f", a.Value)
	}
	switch {
	case a.Never:
		return "never"
	case a.Unfinished:
		return "at least " + text
	}
	return text
}

func (a *Amount) heaviness() float64 {
	if a == nil {
		return 0
	}
	return a.weight
}

const (
	// period is how long amounts compete before the winners are kept for later.
	period = symbol.Instant(8 * time.Second)
	// maxEarlier bounds the winners of earlier periods.
	maxEarlier = 10 * Most
)

// Extremes keeps the trials with the largest amounts, or the smallest, from any time on: apart
// for those that can be looked up and those that cannot. The zero value is empty. It is safe
// for concurrent use.
type Extremes struct {
	mu          sync.Mutex
	open, other podium
}

type podium struct {
	period symbol.Instant
	// present has the winners of the period, and earlier those of earlier periods that fewer
	// than Most newer ones beat, the oldest first.
	present, earlier []weighed
}

type weighed struct {
	trial
	amount Amount
}

// Offer is a trial with its amount.
type Offer struct {
	Opened symbol.Instant
	Amount float64
	// Smallest says that small amounts count against the goal.
	Smallest bool
	// Unfinished says that the amount may grow, and Again that the trial has been offered so.
	Unfinished, Again bool
}

// Add keeps a trial of a story, if its amount is among the most extreme.
func (x *Extremes) Add(o Offer, s *Story) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if o.Again && !x.open.withdraw(o.Opened, s) {
		x.other.withdraw(o.Opened, s)
	}
	p, weight := &x.other, o.Amount
	if s.Origin().Opens() {
		p = &x.open
	}
	if o.Smallest {
		weight = -weight
	}
	if w := p.place(o.Opened, weight); w != nil {
		w.tell(o.Opened, s)
		w.amount = Amount{Value: o.Amount, Never: math.IsInf(o.Amount, 1), Unfinished: o.Unfinished, weight: weight}
		if w.amount.Never {
			w.amount.Value = 0
		}
	}
}

// withdraw forgets what a trial had while it was unfinished.
func (p *podium) withdraw(opened symbol.Instant, s *Story) bool {
	for _, list := range []*[]weighed{&p.present, &p.earlier} {
		if i := slices.IndexFunc(*list, func(w weighed) bool {
			first := &s.origins[0]
			return w.amount.Unfinished && w.opened == opened && w.origins[0].Trace == first.Trace && w.origins[0].Line == first.Line
		}); i >= 0 {
			*list = slices.Delete(*list, i, i+1)
			return true
		}
	}
	return false
}

// place returns where to keep a trial, or nil if it is not among the winners.
func (p *podium) place(opened symbol.Instant, weight float64) *weighed {
	if opened/period != p.period {
		// One that comes late must not push out newer ones, which may be all that a stretch has.
		if beaten(p.present, opened, weight)+beaten(p.earlier, opened, weight) >= Most {
			return nil
		}
		p.period = opened / period
		p.retire()
	}
	if len(p.present) < Most {
		p.present = append(p.present, weighed{})
		return &p.present[len(p.present)-1]
	}
	least := &p.present[0]
	for i := range p.present {
		if p.present[i].amount.weight < least.amount.weight {
			least = &p.present[i]
		}
	}
	if weight <= least.amount.weight {
		return nil
	}
	return least
}

// retire moves the winners of a period to the earlier ones.
func (p *podium) retire() {
	p.earlier, p.present = append(p.earlier, p.present...), p.present[:0]
	slices.SortStableFunc(p.earlier, func(a, b weighed) int { return cmp.Compare(a.opened, b.opened) })
	// Where there is no room, those go first that the most newer ones beat.
	for bar := Most; bar == Most || bar > 0 && len(p.earlier) > maxEarlier; bar-- {
		for i := len(p.earlier) - 1; i >= 0; i-- {
			if w := &p.earlier[i]; beaten(p.earlier[i+1:], w.opened, w.amount.weight) >= bar && (bar == Most || len(p.earlier) > maxEarlier) {
				p.earlier = slices.Delete(p.earlier, i, i+1)
			}
		}
	}
	if extra := len(p.earlier) - maxEarlier; extra > 0 { // the oldest are the most extreme, and the newest may be all that a stretch has
		p.earlier = slices.Delete(p.earlier, maxEarlier/2, maxEarlier/2+extra)
	}
}

// beaten returns how many winners are at least as new and as extreme as a trial.
func beaten(winners []weighed, opened symbol.Instant, weight float64) (n int) {
	for i := range winners {
		if winners[i].opened >= opened && winners[i].amount.weight >= weight {
			n++
		}
	}
	return n
}

// Since returns the most extreme trials that opened from a time on, in the order of [Best].
func (x *Extremes) Since(from symbol.Instant, term string, alphabet *symbol.Alphabet, ui TraceURL) (examples []Example) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, p := range []*podium{&x.open, &x.other} {
		kept := slices.DeleteFunc(slices.Concat(p.earlier, p.present), func(w weighed) bool { return w.opened < from })
		slices.SortStableFunc(kept, func(a, b weighed) int { return cmp.Compare(b.amount.weight, a.amount.weight) })
		for _, w := range kept[:min(len(kept), Most-len(examples))] {
			e := w.example(term, alphabet, ui)
			e.Amount = &w.amount
			examples = append(examples, e)
		}
	}
	return Best(examples)
}
