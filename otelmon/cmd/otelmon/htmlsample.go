package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/page"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// sampleSymbols is after how many symbols and ends a report's sample takes
	// no further sequence. One that goes on to twice as many is cut.
	sampleSymbols = 2_000_000

	surprisingShown, firstShown = 10, 5
	symbolsShown                = 64 // of one sequence
)

// A sample is the start of the input, from which a report learns its model.
type sample struct {
	translator
	corpus  *pfsa.Corpus
	origins []input.Origin
	piece   []pfsa.Symbol
	limit   int
	full    bool
}

func newSample(src *source, limit int) *sample {
	corpus := pfsa.NewCorpus(src.stream)
	return &sample{corpus: corpus, limit: limit, translator: translator{alphabet: src.alphabet, intern: corpus.Intern}}
}

func (s *sample) Begin(origin *input.Origin) {
	if s.full = s.full || s.corpus.Len()+s.corpus.Sequences() >= s.limit; !s.full {
		s.corpus.AddSymbols(nil)
		s.origins = append(s.origins, *origin)
	}
}

func (s *sample) Steps(steps []symbol.Step) error {
	if s.full {
		return nil
	}
	s.piece = s.append(s.piece[:0], steps)
	room := 2*s.limit - s.corpus.Len()
	if s.distinct > maxDistinct {
		room = 0
	}
	s.full = len(s.piece) > room
	s.corpus.Extend(s.piece[:min(room, len(s.piece))])
	return nil
}

func (*sample) End() error { return nil }

// describe returns the sample's chain, model and examples. That no model can be
// learned is only a warning, since the rest of a report stands without one.
func (s *sample) describe(ctx context.Context, con *console) (t *page.Traffic, warnings []string, err error) {
	t = &page.Traffic{Status: learner.Status{Sequences: int64(s.corpus.Sequences()), Chain: s.chain()}}
	if s.full {
		warnings = append(warnings, fmt.Sprintf("the chain, the model and the sequences are of the first %d symbols alone; the monitors count all", s.corpus.Len()))
	}
	if s.corpus.Len() == 0 {
		return t, warnings, nil
	}
	var judge *baseline.Judge
	model, err := baseline.Train(ctx, s.corpus, baseline.Options{Pause: func() { con.progress(func() string { return "learning" }) }})
	if err == nil {
		a := model.Automaton()
		t.Automaton, t.States, t.EntropyRate, t.Gain, t.ModelSymbols = a, a.States(), a.EntropyRate(), model.Gain, model.Symbols
		judge, err = model.NewJudge(baseline.Rates{})
	}
	if err != nil {
		warnings = append(warnings, "learning failed: "+err.Error())
	}
	t.Surprising, t.Recent = s.examples(judge)
	return t, warnings, ctx.Err()
}

func (s *sample) label(symbol pfsa.Symbol, end string) string {
	if symbol == pfsa.End {
		return end
	}
	return baseline.Label(s.corpus.Alphabet()[symbol])
}

// chain counts neighbouring symbols, the most frequent pair first.
func (s *sample) chain() (chain []learner.Transition) {
	counts := map[[2]pfsa.Symbol]int64{}
	for i := range s.corpus.Sequences() {
		last := pfsa.End // which stands for START too
		for j, symbol := range s.corpus.Sequence(i) {
			if j > 0 || !s.corpus.Stream() {
				counts[[2]pfsa.Symbol{last, symbol}]++
			}
			last = symbol
		}
		if !s.corpus.Stream() {
			counts[[2]pfsa.Symbol{last, pfsa.End}]++
		}
	}
	for pair, n := range counts {
		chain = append(chain, learner.Transition{From: s.label(pair[0], "START"), To: s.label(pair[1], "END"), Count: n})
	}
	slices.SortFunc(chain, func(a, b learner.Transition) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.From, b.From), strings.Compare(a.To, b.To))
	})
	return chain
}

// A unit is a sequence, or a block of a stream, and how it was judged.
type unit struct {
	symbols          []pfsa.Symbol
	sequence, offset int
	count            int64
	score            baseline.Score
}

// units yields the sample in order, with scores if there is a judge.
func (s *sample) units(judge *baseline.Judge, yield func(unit)) {
	var ids, translated []pfsa.Symbol
	if judge != nil {
		for _, text := range s.corpus.Alphabet() {
			ids = append(ids, judge.Symbol(text))
		}
	}
	for i := range s.corpus.Sequences() {
		parts := [][]pfsa.Symbol{s.corpus.Sequence(i)}
		if s.corpus.Stream() {
			parts = slices.Collect(slices.Chunk(parts[0], baseline.BlockLength))
		}
		for j, part := range parts {
			u := unit{symbols: part, sequence: i, offset: j * baseline.BlockLength, count: 1}
			if judge != nil {
				translated = translated[:0]
				for _, symbol := range part {
					translated = append(translated, ids[symbol])
				}
				if j == 0 {
					u.score = judge.Score(translated)
				} else {
					u.score = judge.Continue(translated)
				}
			}
			yield(u)
		}
	}
}

// examples returns the most surprising distinct units, and the first few.
func (s *sample) examples(judge *baseline.Judge) (surprising, first []page.Example) {
	var top []unit
	s.units(judge, func(u unit) {
		if len(first) < firstShown {
			first = append(first, s.example(u, judge != nil))
		}
		if i := slices.IndexFunc(top, func(other unit) bool { return slices.Equal(other.symbols, u.symbols) }); i >= 0 {
			top[i].count++
		} else if judge != nil && (len(top) < surprisingShown || u.score.Bits > top[len(top)-1].score.Bits) {
			top = append(top[:min(len(top), surprisingShown-1)], u)
			slices.SortStableFunc(top, func(a, b unit) int { return cmp.Compare(b.score.Bits, a.score.Bits) })
		}
	})
	for _, u := range top {
		surprising = append(surprising, s.example(u, true))
	}
	return surprising, first
}

func (s *sample) example(u unit, scored bool) page.Example {
	origin := s.origins[u.sequence]
	origin.File = filepath.Base(origin.File)
	e := page.Example{Source: place(&origin)}
	if origin.IsTrace {
		e.Source = origin.Key
	}
	if s.corpus.Stream() {
		e.Source += ", from symbol " + whole(u.offset+1)
	}
	// The model has seen this very unit, so its anomaly rate does not hold for it.
	u.score.Anomalous = false
	e.Length, e.Count, e.Scored, e.Score = len(u.symbols), u.count, scored, u.score
	e.Offset = max(0, min(u.score.Step-symbolsShown/2, e.Length-symbolsShown))
	for _, symbol := range u.symbols[e.Offset:min(e.Length, e.Offset+symbolsShown)] {
		e.Symbols = append(e.Symbols, s.label(symbol, ""))
	}
	return e
}
