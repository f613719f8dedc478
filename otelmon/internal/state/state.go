// Package state reads and writes saved state: counts, open sequences and the model.
package state

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
)

const (
	format   = "otelmon-state"
	version  = 2
	maxBytes = 256 << 20
)

var errSize = fmt.Errorf("saved state is larger than %d MiB", maxBytes>>20)

// State is all that a restart keeps.
type State struct {
	engine.State
	Model *baseline.Baseline `json:"model,omitempty"`
}

// envelope is the JSON around a state.
type envelope struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	State   json.RawMessage `json:"state"`
	// Checksum is the CRC-32 of State without its white space. A changed digit
	// would otherwise be a valid state with wrong counts.
	Checksum uint32 `json:"crc32"`
}

// Write writes s, a term at a time, so that its text is never in memory whole.
func (s *State) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	body := &bodyWriter{out: out}
	fmt.Fprintf(out, `{"format":%q,"version":%d,"state":`, format, version)
	body.member(`{"salt":`, s.Salt)
	body.member(`,"sampling":`, s.Sampling)
	body.text(`,"counts":[`)
	for i := range s.Counts {
		body.member(","[:min(i, 1)], &s.Counts[i])
	}
	body.member(`],"open":`, s.Open)
	body.member(`,"key_counts":`, s.KeyCounts)
	body.member(`,"model":`, s.Model)
	if body.text("}"); body.err != nil {
		return body.err
	}
	fmt.Fprintf(out, `,"crc32":%d}`+"\n", body.checksum)
	return out.Flush()
}

type bodyWriter struct {
	out      io.Writer
	checksum uint32
	size     int
	err      error
}

func (b *bodyWriter) text(s string) { _, _ = b.Write([]byte(s)) }

func (b *bodyWriter) member(before string, value any) {
	b.text(before)
	b.err = cmp.Or(json.NewEncoder(b).Encode(value), b.err)
}

// Write takes compact JSON, and remembers the first error.
func (b *bodyWriter) Write(p []byte) (int, error) {
	if b.size += len(p); b.size > maxBytes-1024 {
		b.err = errSize
	}
	if b.err == nil {
		b.checksum = crc32.Update(b.checksum, crc32.IEEETable, bytes.TrimSuffix(p, []byte("\n")))
		_, b.err = b.out.Write(p)
	}
	return len(p), b.err
}

// Read reads a state of any version so far, and checks it.
func Read(r io.Reader) (*State, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading saved state: %w", err)
	}
	if len(data) > maxBytes {
		return nil, errSize
	}
	var e envelope
	switch err := json.Unmarshal(data, &e); {
	case e.Format == format && e.Version > version:
		return nil, fmt.Errorf("saved state has version %d, and this otelmon reads up to %d", e.Version, version)
	case err != nil:
		return nil, fmt.Errorf("saved state is damaged: %w", err)
	case e.Format != format || e.Version < 1:
		return nil, errors.New("this is not saved state of otelmon")
	}
	body := bytes.NewBuffer(data[:0])
	if err := json.Compact(body, e.State); err != nil || crc32.ChecksumIEEE(body.Bytes()) != e.Checksum {
		return nil, errors.New("saved state is damaged: its checksum is wrong")
	}
	s := new(State)
	if e.Version == 1 {
		err = s.readVersion1(body.Bytes())
	} else if err = json.Unmarshal(body.Bytes(), s); err == nil {
		for i := 0; i < len(s.Counts) && err == nil; i++ {
			err = s.Counts[i].Validate()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("saved state is damaged: %w", err)
	}
	return s, nil
}

func (s *State) readVersion1(body []byte) error {
	var old struct {
		Counts            json.RawMessage
		Unsampled         json.RawMessage `json:"untraced_counts"`
		UnsampledRequests int64           `json:"untraced_requests"`
		Sampling          bool
		Model             *baseline.Baseline
	}
	if err := json.Unmarshal(body, &old); err != nil {
		return err
	}
	recorded, err := count.ReadVersion1(old.Counts, count.Recorded)
	if err != nil {
		return err
	}
	unsampled, err := count.ReadVersion1(old.Unsampled, count.Unsampled)
	if err == nil {
		s.Counts, err = count.Merge(append(recorded, unsampled...))
	}
	s.Sampling, s.Model = old.Sampling && old.UnsampledRequests > 0, old.Model
	return err
}

// Merge returns the exact sum of states. Models cannot be summed, and it has the first.
func Merge(states ...*State) (sum *State, err error) {
	sum = new(State)
	var counts []*engine.State
	for _, s := range states {
		counts, sum.Model = append(counts, &s.State), cmp.Or(sum.Model, s.Model)
	}
	sum.State, err = engine.Merge(counts...)
	return sum, err
}
