package suggest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// A candidate is a term that may become a monitor.
type candidate struct {
	kind       Kind
	name, term string
	// about says in words what the term measures.
	about string
	goal  goal
	// weakest is the loosest threshold of a share that is worth a monitor.
	weakest float64
	// merit ranks it among those of its kind.
	merit float64
	// Of candidates of one kind that share a claim, only the best is kept.
	claims []any
	// among, if not zero, is from how many terms it was picked with the help of the measured part.
	among float64
	words []*seen
}

const (
	// sure is the share from which a step nearly always follows.
	sure = 0.95
	// fewest is how many trials a term needs in the surveyed part. The measured part has three times as many.
	fewest = 8
)

func (s *survey) candidates(yield func(candidate)) {
	if s.stream {
		return
	}
	for _, w := range s.words {
		switch {
		case w.source == rules.Route:
			s.route(w, yield)
		case w.ending == bad:
			s.failure(w, yield)
		}
		for _, next := range s.words {
			s.pair(w, next, yield)
		}
	}
	for _, n := range s.numbers {
		s.amount(n, yield)
	}
}

// route proposes the errors and the latency of a route.
func (s *survey) route(w *seen, yield func(candidate)) {
	// What callers wait for matters more than the calls beneath it.
	merit := math.Log(float64(w.in)) * (1 + float64(w.leads)/float64(w.in))
	// A call that has never failed is watched well enough through its caller.
	errorsMatter := s.joins || 2*w.leads > w.in || slices.ContainsFunc(s.words, func(o *seen) bool { return o.ending == bad && s.pairOf(w, o).together > 0 })
	for _, ok := range s.words {
		if p := s.pairOf(w, ok); errorsMatter && ok.source == rules.Status && ok.ending == good && 2*p.together > w.in {
			outcome := syntax.QuoteSymbol(ok.stem + "error")
			if p.adjacent < p.together {
				outcome = fmt.Sprintf("[^%s]* %s", ok, outcome)
			}
			yield(candidate{
				kind: Errors, name: ask.Name(w.short(), "errors"), term: fmt.Sprintf("P(%s | %s)", outcome, w), goal: lowShare, weakest: 0.25,
				about: "the share of requests to " + w.value + " that fail", merit: merit, claims: []any{w.sequences}, words: []*seen{w},
			})
			break
		}
	}
	for _, n := range s.numbers {
		if level := levelFor(w.times); n.seconds && n.ofEntries && level > 0 {
			yield(candidate{
				kind: Latency, name: ask.Name(w.short(), "latency"), goal: fewSeconds,
				term:  fmt.Sprintf("Q(%v, sum(%s) until . | %s)", level, syntax.Quote(n.name), w),
				about: fmt.Sprintf("the time that %v%% of requests to %s keep within", 100*level, w.value), merit: merit, claims: []any{w}, words: []*seen{w},
			})
		}
	}
}

// levelFor returns the highest quantile that will have an upper end, or zero.
func levelFor(trials int) float64 {
	for _, level := range []float64{0.99, 0.95, 0.9, 0.5} {
		if (1-level)*float64(trials) >= fewest {
			return level
		}
	}
	return 0
}

// failure proposes how often something fails, and how often trying again helps.
func (s *survey) failure(w *seen, yield func(candidate)) {
	merit := 2 * math.Log(float64(w.in))
	if !w.measures() || !s.has(rules.Route) {
		yield(candidate{
			kind: Errors, name: ask.Name(w.short(), "errors"), term: fmt.Sprintf("P(.* %s)", w), goal: lowShare, weakest: 0.25,
			about: "the share of sequences with " + w.text, merit: 2 * merit, claims: []any{w.sequences}, words: []*seen{w},
		})
	}
	for _, ok := range s.words {
		// A call that is made again whatever its result is no retry.
		if ok.ending != good || ok.stem != w.stem || w.measures() || w.repeatShare()-ok.repeatShare() < 0.3 || s.pairOf(w, ok).follows == 0 {
			continue
		}
		yield(candidate{
			kind: Retry, name: ask.Name(w.short(), "recovers"), term: fmt.Sprintf("P(.* %s | first %s)", ok, w), goal: highShare, weakest: 0.05,
			about: "how often " + w.subject() + " succeeds in the end, once it has failed", merit: merit, claims: []any{w}, words: []*seen{w, ok},
		})
		if w.times > w.in {
			yield(candidate{
				kind: Retry, name: ask.Name(w.short(), "retry works"), term: fmt.Sprintf("P([^%s]* %s | %[1]s)", w, ok), goal: highShare, weakest: 0.05,
				about: "how often a failure of " + w.subject() + " is followed by a retry that works", merit: merit / 2, claims: []any{ok}, words: []*seen{w, ok},
			})
		}
	}
}

// pair proposes that b comes some time after a: nearly always, or as the next stage of a funnel.
func (s *survey) pair(a, b *seen, yield func(candidate)) {
	p := s.pairOf(a, b)
	if a == b || p.follows < fewest || a.measures() || b.measures() || b.ending == bad || a.ending == bad && (a.isCall() || a.stem == b.stem) {
		return
	}
	// A route and its span's name, or a city and its country, are one fact told twice.
	if p.together == a.in || a.subject() == b.subject() && a.isCall() {
		return
	}
	c := candidate{term: fmt.Sprintf("P(.* %s | first %s)", b, a), goal: highShare, words: []*seen{a, b}}
	share, steps := float64(p.follows)/float64(a.in), float64(p.distance)/float64(p.follows)
	// A later step vouches for those before it.
	c.merit = math.Log(float64(p.follows)) * (1 + math.Log(steps)/4)
	switch {
	case share >= sure && a.in >= 2*fewest:
		c.kind, c.weakest, c.claims = Follows, 0.75, []any{a.sequences, b.sequences}
		c.name, c.about = ask.Name(a.short(), "then", b.short()), fmt.Sprintf("how often %s is followed by %s", a.text, b.text)
		// A step that every sequence has tells little of a.
		c.merit *= 0.5 + min(3, math.Log2(float64(s.sequences)/float64(b.in)))
		if a.isCall() && (a.short() == b.short() || !s.joins && b.source == rules.Route) { // the two ends of one call, or a call without its result
			c.merit /= 4
		}
		if a.source == rules.Route {
			c.merit *= 1.5
		}
		yield(c)
		s.wait(a, b, c.merit, yield)
	// Which calls a request makes depends on what was asked for, and is no funnel.
	case share < sure && float64(p.follows) >= 0.8*float64(b.in) && (s.joins || !b.isCall()):
		c.kind, c.weakest, c.claims = Funnel, 0.01, []any{b.sequences}
		c.name, c.about = ask.Name(a.short(), "to", b.short()), fmt.Sprintf("the share of sequences with %s that go on to %s", a.text, b.text)
		c.merit *= 1.5 - share
		yield(c)
	}
}

// wait proposes how long a step of a later request takes to come.
func (s *survey) wait(a, b *seen, merit float64, yield func(candidate)) {
	if p, level := s.pairOf(a, b), min(0.9, levelFor(a.in)); s.joins && level > 0 && 2*p.later > p.follows && b.source != rules.Result {
		yield(candidate{
			kind: Latency, name: ask.Name(a.short(), "to", b.short(), "time"), term: fmt.Sprintf("Q(%v, time until %s | first %s)", level, b, a), goal: fewSeconds,
			about: fmt.Sprintf("the time within which %s follows %s in %v%% of sequences", b.text, a.text, 100*level),
			merit: math.Log(merit), claims: []any{a.sequences, b.sequences}, words: []*seen{a, b},
		})
	}
}

// amount proposes a bound on a number that no route has.
func (s *survey) amount(n number, yield func(candidate)) {
	level := levelFor(s.sequences)
	if level == 0 || n.seconds && s.has(rules.Route) {
		return
	}
	c := candidate{
		kind: Amount, name: ask.Name(n.name), term: fmt.Sprintf("Q(%v, sum(%s))", level, syntax.Quote(n.name)), goal: smallAmount,
		about: fmt.Sprintf("the sum of %s that %v%% of sequences keep within", n.name, 100*level), merit: math.Log(float64(s.sequences)),
	}
	if n.seconds {
		c.kind, c.goal = Latency, fewSeconds
	}
	yield(c)
}

func texts(words []*seen, text func(word) string) string {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = text(w.word)
	}
	return strings.Join(parts, " ")
}
