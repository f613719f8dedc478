package baseline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/pfsa"
)

// The reference is taken from at most this much of a corpus. By then its
// sampling error is small beside the tolerance.
const (
	referenceSequences     = 50_000
	referenceSymbols       = 1 << 21
	referenceStreamSymbols = 1 << 18
)

// Options are the settings of [Train]. The zero value is right for most uses.
type Options struct {
	// Learn is passed to [pfsa.Learn].
	Learn []pfsa.Option
	// Pause is called after every millisecond or so of work, and may sleep.
	Pause func()
	// Thrifty saves time where data is cheap: if a fifth of the corpus is enough
	// to calibrate on, the automaton is learned once, from the rest.
	Thrifty bool
	// Trained is the time of training, if the baseline should know it.
	Trained time.Time
	// Covers is how long the corpus took to come, if that is known.
	Covers time.Duration
	// Telemetry says that symbols come from spans and events, where an attribute
	// may come first only because its rule does.
	Telemetry bool
	// Ignored has the beginnings of the symbols that drift leaves out of a
	// sequence, such as those of durations where operations have their times judged.
	Ignored []string
	// Stage is [Frozen] if empty.
	Stage Stage
}

// Train learns a baseline from normal traffic, in the order of its arrival. It
// gives the same result for the same corpus, and returns the context's error
// soon after the context is done.
//
// Surprise is calibrated on data that the automaton has not seen. From a large
// corpus, a tenth or less is held out, and there is one call of [pfsa.Learn].
// A small one is cross-validated, and the automaton is then learned from all.
func Train(ctx context.Context, c *pfsa.Corpus, options Options) (*Baseline, error) {
	if c.Sequences() == 0 || c.Stream() && c.Len() == 0 {
		return nil, pfsa.ErrNoData
	}
	t := trainer{ctx: ctx, options: options, corpus: c, alphabet: slices.Clone(c.Alphabet())}
	b := &Baseline{stored: stored{Version: version, Alphabet: t.alphabet, Info: Info{
		Sequences: int64(c.Sequences()), Symbols: int64(c.Len()),
		Covers: options.Covers, Trained: options.Trained, Stage: cmp.Or(options.Stage, Frozen),
	}}}
	if !c.Stream() {
		b.Ignored = options.Ignored
	}
	for _, text := range t.alphabet {
		t.ignored = append(t.ignored, ignores(b.Ignored, text))
	}
	if err := t.learnAndMeasure(b); err != nil {
		return nil, err
	}
	if t.corpus = t.heeded(c); t.corpus != c {
		if err := t.replaceProbe(b); err != nil {
			return nil, err
		}
	}
	t.material.pieces = withBits(t.excerpt(), nil)
	t.describe(b, t.material)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return b, nil
}

type trainer struct {
	ctx      context.Context
	options  Options
	corpus   *pfsa.Corpus
	alphabet []string
	ignored  []bool // by symbol
	material material
	work     int
}

// worked notes that some steps were taken, pauses when it is time, and reports
// whether to go on. What is left half done is thrown away by Train.
func (t *trainer) worked(steps int) bool {
	const stepsBetweenPauses = 1 << 13
	if t.work += steps + 1; t.work < stepsBetweenPauses {
		return true
	}
	if t.ctx.Err() != nil {
		return false
	}
	if t.work = 0; t.options.Pause != nil {
		t.options.Pause()
	}
	return true
}

func (t *trainer) learn(c *pfsa.Corpus) (*pfsa.Automaton, error) {
	options := t.options.Learn
	if t.options.Pause != nil {
		options = append(slices.Clip(options), pfsa.WithPause(t.options.Pause))
	}
	return pfsa.Learn(t.ctx, c, options...)
}

func (t *trainer) excerpt() [][]pfsa.Symbol {
	if t.corpus.Stream() {
		return excerpt(t.corpus, referenceStreamSymbols, 0)
	}
	return excerpt(t.corpus, referenceSymbols, referenceSequences)
}

// glimpse returns enough of a corpus to tell how its own automaton scores it.
func glimpse(c *pfsa.Corpus) [][]pfsa.Symbol {
	if c.Stream() {
		return excerpt(c, referenceStreamSymbols/8, 0)
	}
	return excerpt(c, referenceSymbols/16, heldSequences)
}

// learnAndMeasure learns the automaton, and measures all that needs held-out data.
func (t *trainer) learnAndMeasure(b *Baseline) error {
	var odd []oddness
	var gain gain
	s := newSplit(t.corpus)
	folds, once := s.plan(t.options.Thrifty)
	for fold := range folds {
		rest, held := s.holdOut(fold)
		if len(held) == 0 || rest.Sequences() == 0 {
			continue
		}
		a, err := t.learn(rest)
		if err != nil {
			return err
		}
		m := newMeter(a, t.alphabet)
		bits := t.measure(m, held)
		odd = append(odd, t.oddness(m, held, bits)...)
		gain.add(t, rest, held, bits)
		if b.Probe == nil {
			b.Probe = a
			seen := glimpse(rest)
			t.material.held, t.material.seen = withBits(held, bits), withBits(seen, t.measure(m, seen))
		}
	}
	b.Gain = gain.perStep()
	if once && b.Probe != nil {
		b.automaton, b.Probe = b.Probe, nil
		b.Calibration = calibrate(odd, nil)
		return nil
	}
	a, err := t.learn(t.corpus)
	if err != nil {
		return err
	}
	m, seen := newMeter(a, t.alphabet), glimpse(t.corpus)
	b.automaton, b.Calibration = a, calibrate(odd, t.oddness(m, seen, t.measure(m, seen)))
	return nil
}

// replaceProbe learns a probe from the corpus without its ignored symbols.
func (t *trainer) replaceProbe(b *Baseline) (err error) {
	t.material = material{}
	rest, held := newSplit(t.corpus).holdOut(0)
	if len(held) == 0 || rest.Sequences() == 0 {
		return nil
	}
	if b.Probe, err = t.learn(rest); err != nil {
		return err
	}
	m, seen := newMeter(b.Probe, t.alphabet), glimpse(rest)
	t.material.held, t.material.seen = withBits(held, t.measure(m, held)), withBits(seen, t.measure(m, seen))
	return nil
}

func withBits(pieces [][]pfsa.Symbol, bits [][]float64) []scored {
	all := make([]scored, len(pieces))
	for i := range pieces {
		if all[i].symbols = pieces[i]; bits != nil {
			all[i].bits = bits[i]
		}
	}
	return all
}

// measure returns the bits of every step of the pieces.
func (t *trainer) measure(m *meter, pieces [][]pfsa.Symbol) [][]float64 {
	bits, steps := make([][]float64, len(pieces)), len(pieces)
	for _, piece := range pieces {
		steps += len(piece)
	}
	room := make([]float64, steps)
	for i, piece := range pieces {
		if !t.worked(len(piece)) {
			break
		}
		m.scorer.Reset()
		bits[i], room = m.measure(room[:0:len(piece)+1], piece), room[len(piece)+1:]
	}
	return bits
}

// oddness returns that of each unit. A block of a stream is judged either
// at the start of a cut, from an unknown state, or within one. It gets the
// higher of the two results, so that the rate holds for both.
func (t *trainer) oddness(m *meter, pieces [][]pfsa.Symbol, bits [][]float64) (odd []oddness) {
	var fresh []float64
	for i, piece := range pieces {
		if !m.stream {
			odd = append(odd, summarize(bits[i]).oddness(false))
			continue
		}
		for at := 0; at < len(bits[i]) && t.worked(BlockLength); at += BlockLength {
			end := min(at+BlockLength, len(piece))
			m.scorer.Reset()
			fresh = m.measure(fresh[:0], piece[at:end])
			first, within := summarize(fresh).oddness(true), summarize(bits[i][at:end]).oddness(true)
			odd = append(odd, oddness{max(first.step, within.step), max(first.total, within.total)})
		}
	}
	return odd
}
