package genesess

import "slices"

// Stop follows every sequence on a tape. Among sequences it is their end, a
// symbol like any other. In a stream it only marks a cut, and is never counted.
const Stop = 0

// Tape is the data to learn from.
type Tape struct {
	Symbols []uint16 // each below Width; the last is Stop
	Width   int
	Stream  bool
}

// counted reports whether a symbol is an event of the process.
func (t Tape) counted(symbol uint16) bool { return symbol != Stop || !t.Stream }

// sample returns about limit symbols, in pieces spread evenly over the tape.
// Sequences stay whole unless one alone passes the limit.
func (t Tape) sample(limit int) Tape {
	const piece = 4096
	all := t.Symbols
	if len(all) <= limit {
		return t
	}
	rate := float64(limit) / float64(len(all))
	t.Symbols = make([]uint16, 0, limit+piece)
	for begin, end := 0, 0; begin < len(all); begin = end {
		end = min(begin+piece, len(all))
		if !t.Stream {
			end += slices.Index(all[end-1:], Stop)
		}
		if float64(len(t.Symbols)) > rate*float64(begin) {
			continue
		}
		t.Symbols = append(t.Symbols, all[begin:min(end, begin+limit)]...)
		if t.Symbols[len(t.Symbols)-1] != Stop {
			t.Symbols = append(t.Symbols, Stop)
		}
	}
	return t
}

// starts returns the position of each sequence's first symbol.
func (t Tape) starts() []int32 {
	starts := []int32{0}
	for i, s := range t.Symbols[:len(t.Symbols)-1] {
		if s == Stop {
			starts = append(starts, int32(i+1))
		}
	}
	return starts
}

// heads returns about limit symbols, from the beginning of each sequence alike.
func (t Tape) heads(limit int) Tape {
	all, starts := t.Symbols, t.starts()
	if len(all) <= limit {
		return t
	}
	t.Symbols = nil
	for _, begin := range starts {
		length := min(slices.Index(all[begin:], Stop), limit/len(starts))
		t.Symbols = append(append(t.Symbols, all[begin:][:length]...), Stop)
	}
	return t
}
