package pfsa

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	formatName    = "pfsa"
	formatVersion = 1

	// MaxModelBytes is the size of the largest model file that is read.
	MaxModelBytes = 32 << 20
)

var errTooLarge = fmt.Errorf("pfsa: the model is larger than the limit of %d MiB", MaxModelBytes>>20)

type fileHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	fileHeader
	Stream   bool             `json:"stream"`
	Alphabet limited[string]  `json:"alphabet"`
	Arcs     limited[fileArc] `json:"arcs"`
}

type fileArc struct {
	From        int     `json:"from"`
	Symbol      Symbol  `json:"symbol"`
	To          int     `json:"to"`
	Probability float64 `json:"probability"`
	Count       int64   `json:"count"`
}

// limited is a list that refuses to grow past what any automaton can use, so
// that a file of empty elements cannot take many times its size in memory.
type limited[T any] []T

func (l *limited[T]) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); err != nil || open != json.Delim('[') {
		return errors.New("the alphabet and the arcs must be lists")
	}
	for *l = nil; dec.More(); {
		if len(*l) == maxArcs {
			return fmt.Errorf("a list is longer than the limit of %d", maxArcs)
		}
		var element T
		if err := dec.Decode(&element); err != nil {
			return err
		}
		*l = append(*l, element)
	}
	return nil
}

// MarshalJSON writes the automaton as one object, which states its version. It
// refuses to write more than can be read.
func (a *Automaton) MarshalJSON() ([]byte, error) {
	f := file{
		fileHeader: fileHeader{formatName, formatVersion},
		Stream:     a.stream,
		Alphabet:   append([]string{}, a.alphabet...),
	}
	for _, arc := range a.arcs {
		f.Arcs = append(f.Arcs, fileArc(arc))
	}
	data, err := json.Marshal(f)
	if len(data) > MaxModelBytes {
		return nil, errTooLarge
	}
	return data, err
}

// UnmarshalJSON reads what MarshalJSON wrote and checks it as [New] does. It
// ignores members that it does not know, and leaves a unchanged on an error.
func (a *Automaton) UnmarshalJSON(data []byte) error {
	if len(data) > MaxModelBytes {
		return errTooLarge
	}
	if err := checkHeader(data); err != nil {
		return err
	}
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return fmt.Errorf("pfsa: the model is damaged: %w", err)
	}
	arcs := make([]Arc, len(f.Arcs))
	for i, arc := range f.Arcs {
		arcs[i] = Arc(arc)
	}
	read, err := New(f.Stream, f.Alphabet, arcs)
	if err != nil {
		return err
	}
	*a = *read
	return nil
}

// checkHeader comes first, as a newer version may give members other types.
func checkHeader(data []byte) error {
	var h fileHeader
	if err := json.Unmarshal(data, &h); err != nil {
		return fmt.Errorf("pfsa: not a model: %w", err)
	}
	switch {
	case h.Format != formatName || h.Version < 1:
		return fmt.Errorf(`pfsa: not a model: it needs "format": %q and a "version"`, formatName)
	case h.Version > formatVersion:
		return fmt.Errorf("pfsa: the model has version %d, but this program reads only up to version %d: use a newer release",
			h.Version, formatVersion)
	}
	return nil
}

// Read reads a model of at most [MaxModelBytes], with or without the byte order
// mark that some editors add.
func Read(r io.Reader) (*Automaton, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxModelBytes+1))
	if err != nil {
		return nil, fmt.Errorf("pfsa: reading the model: %w", err)
	}
	if len(data) > MaxModelBytes {
		return nil, errTooLarge
	}
	a := new(Automaton)
	if err := a.UnmarshalJSON(bytes.TrimPrefix(data, []byte("\ufeff"))); err != nil {
		return nil, err
	}
	return a, nil
}
