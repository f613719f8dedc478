package otelmon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
)

const (
	stateFormat   = "otelmon-state"
	stateVersion  = 1
	maxStateBytes = 256 << 20
)

// stateEnvelope is the JSON of saved state.
type stateEnvelope struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Checksum is the CRC-32 of State without its white space. A changed digit
	// would otherwise be a valid state with wrong counts.
	Checksum uint32          `json:"crc32"`
	State    json.RawMessage `json:"state"`
}

type savedState struct {
	engine.State
	Model *baseline.Baseline `json:"model,omitempty"`
}

func writeState(w io.Writer, s *savedState) error {
	body, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if len(body) > maxStateBytes-1024 {
		return errStateSize
	}
	return json.NewEncoder(w).Encode(stateEnvelope{stateFormat, stateVersion, crc32.ChecksumIEEE(body), body})
}

var errStateSize = fmt.Errorf("saved state is larger than %d MiB", maxStateBytes>>20)

func readState(r io.Reader) (*savedState, error) {
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxStateBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading saved state: %w", err)
	}
	if len(data) > maxStateBytes {
		return nil, errStateSize
	}

	var envelope stateEnvelope
	switch err := json.Unmarshal(data, &envelope); {
	case envelope.Format == stateFormat && envelope.Version > stateVersion:
		return nil, fmt.Errorf("saved state has version %d, and this otelmon reads up to %d", envelope.Version, stateVersion)
	case err != nil:
		return nil, fmt.Errorf("saved state is damaged: %w", err)
	case envelope.Format != stateFormat || envelope.Version < 1:
		return nil, errors.New("this is not saved state of otelmon")
	}
	var body bytes.Buffer
	if err := json.Compact(&body, envelope.State); err != nil || crc32.ChecksumIEEE(body.Bytes()) != envelope.Checksum {
		return nil, errors.New("saved state is damaged: its checksum is wrong")
	}
	s := new(savedState)
	if err := json.Unmarshal(body.Bytes(), s); err != nil {
		return nil, fmt.Errorf("saved state is damaged: %w", err)
	}
	return s, nil
}
