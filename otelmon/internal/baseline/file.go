package baseline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// Version 2 added members, all of which may be missing. So a file of version 1
	// is one of version 2 with a single reference, and is judged as it always was.
	version = 2
	// maxUnits bounds the counts of units in a file, far above what Train writes.
	maxUnits = 1 << 30
	// maxSigns bounds the signs of one transition, or of one kind of surprise.
	maxSigns = 16
)

// list refuses to grow past what Train writes, so that a file of empty elements
// cannot take many times its size in memory.
type list[T entry | transition | sign | rank] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	limit := 2 * maxTransitions
	switch any(l).(type) {
	case *list[sign]:
		limit = maxSigns
	case *list[entry]:
		limit = maxEntries
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != nil && first != json.Delim('[') {
		return errors.New("a member of its baseline must be a list")
	}
	for *l = nil; decoder.More(); {
		if len(*l) == limit {
			return fmt.Errorf("a list in its baseline is longer than the limit of %d", limit)
		}
		*l = append(*l, *new(T))
		if err := decoder.Decode(&(*l)[len(*l)-1]); err != nil {
			return err
		}
	}
	return nil
}

// MarshalJSON returns the automaton's JSON object with one more member,
// "baseline", so that package pfsa can read it too.
func (b *Baseline) MarshalJSON() ([]byte, error) {
	automaton, err := json.Marshal(b.automaton)
	if err != nil {
		return nil, err
	}
	rest, err := json.Marshal(b.stored)
	if err != nil {
		return nil, err
	}
	data := fmt.Appendf(bytes.TrimSuffix(automaton, []byte("}")), `,"baseline":%s}`, rest)
	if len(data) >= pfsa.MaxModelBytes {
		return nil, fmt.Errorf("the model would be larger than the limit of %d MiB: use fewer or shorter symbols", pfsa.MaxModelBytes>>20)
	}
	return data, nil
}

// Write writes b as one line of JSON.
func (b *Baseline) Write(w io.Writer) error {
	data, err := b.MarshalJSON()
	if err != nil {
		return err
	}
	_, err = w.Write(append(data, '\n'))
	return err
}

// Load is [Read] for a file.
func Load(path string) (*Baseline, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	return Read(f)
}

// Read reads and checks what [Baseline.Write] wrote, up to [pfsa.MaxModelBytes].
func Read(r io.Reader) (*Baseline, error) {
	data, err := io.ReadAll(io.LimitReader(r, pfsa.MaxModelBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	if len(data) <= pfsa.MaxModelBytes {
		data = bytes.TrimPrefix(data, []byte("\ufeff"))
	}
	b := new(Baseline)
	if err := b.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	return b, nil
}

// UnmarshalJSON reads and checks a model. It leaves b unchanged on an error.
func (b *Baseline) UnmarshalJSON(data []byte) error {
	read := Baseline{automaton: new(pfsa.Automaton)}
	if err := read.automaton.UnmarshalJSON(data); err != nil {
		return err
	}
	// The version comes first, as a newer one may give members other types.
	var header struct{ Baseline *struct{ Version int } }
	if err := json.Unmarshal(data, &header); err != nil {
		return damaged(err)
	}
	if header.Baseline == nil {
		return errors.New(`the model is a bare automaton, with no "baseline" to judge anomalies and drift by: make one with otelmon learn`)
	}
	if v := header.Baseline.Version; v > version {
		return fmt.Errorf("the model's baseline has version %d, but this program reads only up to version %d: use a newer release", v, version)
	}
	if err := json.Unmarshal(data, &struct{ Baseline *stored }{&read.stored}); err != nil {
		return damaged(err)
	}
	if err := read.check(); err != nil {
		return damaged(err)
	}
	*b = read
	b.Version = version
	return nil
}

func damaged(err error) error { return fmt.Errorf("the model is damaged: %w", err) }

func (b *Baseline) check() error {
	switch {
	case b.Version < 1:
		return errors.New("its baseline has no version")
	case b.Stage != Warming && b.Stage != Growing && b.Stage != Frozen:
		return fmt.Errorf("its stage %.100q is unknown", b.Stage)
	case b.Sequences < 1 || b.Symbols < 0 || b.Covers < 0:
		return errors.New("the size of its training data is impossible")
	case b.Probe != nil && b.Probe.Stream() != b.Stream():
		return errors.New("only one of its automata is of a stream")
	}
	listed := make(map[string]bool, len(b.Alphabet))
	for _, text := range b.Alphabet {
		if listed[text] {
			return fmt.Errorf("the symbol %.100q is listed twice", text)
		}
		listed[text] = true
	}
	for _, text := range b.automaton.Alphabet() {
		if !listed[text] {
			return fmt.Errorf("the symbol %.100q is missing from its baseline", text)
		}
	}
	return errors.Join(b.Calibration.check(), b.Reference.check(b.Stream(), len(b.Alphabet)), b.checkEntries())
}

func (b *Baseline) checkEntries() error {
	const mostIgnored = 1024
	if len(b.Ignored) > mostIgnored || b.Stream() && len(b.Entries)+len(b.Ignored) > 0 || !possible([]sign{b.Headless}, b.Reference.Units) {
		return errors.New("its entries are impossible")
	}
	listed, units, transitions := map[pfsa.Symbol]bool{}, 0, 0
	for i := range b.Entries {
		e := &b.Entries[i]
		units, transitions = units+e.Units, transitions+len(e.Transitions)
		if e.Symbol < 0 || int(e.Symbol) >= len(b.Alphabet) || listed[e.Symbol] || e.Units < 1 || units > b.Reference.Units || transitions > 8*maxTransitions {
			return fmt.Errorf("its entry %d is impossible", i)
		}
		if err := e.check(false, len(b.Alphabet)); err != nil {
			return err
		}
		listed[e.Symbol] = true
	}
	return nil
}

func (c *calibration) check() error {
	least := [2]float64{-64, 0} // a step is less log₂ of a length
	for kind, top := range [2][]rank{c.Step, c.Total} {
		if c.Units > maxUnits || len(top) == 0 || top[0].Rank != 1 {
			return errors.New("its calibration is incomplete")
		}
		previous := rank{0, 1e15}
		for _, r := range top {
			if r.Rank <= previous.Rank || r.Rank > c.Units || r.Bits > previous.Bits || r.Bits < least[kind] {
				return errors.New("its calibration is out of order")
			}
			previous = r
		}
	}
	return nil
}

func (r *reference) check(stream bool, symbols int) error {
	if min(r.Units, r.Held) < 0 || max(r.Units, r.Held) > maxUnits || r.Bits < 0 ||
		r.Candidates < float64(r.Units) || r.Candidates > maxUnits*maxUnits {
		return errors.New("the size of its reference is impossible")
	}
	c := newCounter(stream, symbols)
	for i, t := range r.Transitions {
		if !c.fits(t.Path) || c.entryOf(t.Path) >= 0 ||
			c.sizes[t.Path.order()] == maxTransitions || t.Count < 0 || !possible(t.Signs, r.Units) {
			return fmt.Errorf("transition %d of its reference is impossible", i)
		}
		c.insert(t.Path)
	}
	if !possible(r.Novel[:], r.Units-r.Units/2) || !possible(r.Mean, r.Held) || !possible(r.Peak, r.Held) {
		return errors.New("the counts of its reference are impossible")
	}
	return nil
}

func possible(signs []sign, units int) bool {
	for _, s := range signs {
		if s.Hits < 0 || s.Hits > units || s.Level < 0 || s.Shift < -1 || s.Shift > 1 || min(s.Above, s.Below) < 0 ||
			min(s.Clumping, s.Swing) < 0 || max(s.Clumping, s.Swing) > maxUnits {
			return false
		}
	}
	return true
}
