package learner

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// A run ends after runUnits units, or a fewestRuns-th of the buffer. There is
	// room for a run from each hour of a week.
	runUnits   = 256
	fewestRuns = 256
)

// A sample keeps some of each hour of the traffic that it was offered, within a
// limit. Traffic is cut into runs of neighbours, so that the sample shows how
// much neighbours are alike. Of each hour, every stride-th run is kept. When the
// buffer is full, the stride of the hour with the most doubles, so a quiet night
// is not lost among busy days.
type sample struct {
	limit   int
	runs    []*run
	hour    *hour // the present one
	full    bool  // whether the buffer has been
	count   int64 // units offered
	symbols int   // kept
	units   int   // kept

	// Of the run that is being offered:
	number       int64
	length, size int
}

type hour struct {
	first  int64 // the number of its first run
	stride int64
}

func (h *hour) keeps(run int64) bool { return (run-h.first)%h.stride == 0 }

type run struct {
	number  int64
	hour    *hour
	first   int64 // the sample's count before it
	symbols []symbol.ID
	units   []span
}

type span struct {
	end    int32
	joined bool // a block that directly follows the one before
}

func newSample(limit int) *sample { return &sample{limit: limit, hour: &hour{stride: 1}} }

// nextHour begins another hour.
func (s *sample) nextHour() {
	s.endRun()
	s.hour = &hour{first: s.number, stride: 1}
}

// thinned reports whether the buffer has been full.
func (s *sample) thinned() bool { return s.full }

func (s *sample) add(symbols []symbol.ID, joined bool) {
	if s.length == runUnits || s.size >= s.limit/fewestRuns {
		s.endRun()
	}
	if s.hour.keeps(s.number) {
		if s.length == 0 {
			s.runs = append(s.runs, &run{number: s.number, hour: s.hour, first: s.count})
		}
		r := s.runs[len(s.runs)-1]
		r.symbols = append(r.symbols, symbols...)
		r.units = append(r.units, span{int32(len(r.symbols)), joined})
		s.symbols += len(symbols)
		s.units++
	}
	s.count++
	s.length++
	s.size += len(symbols) + 1
}

func (s *sample) endRun() {
	s.number, s.length, s.size = s.number+1, 0, 0
	for s.symbols+s.units > s.limit && len(s.runs) > 1 {
		s.full = true
		s.thin()
		s.recount()
	}
}

// thin halves the hour with the most runs. If each has one, it takes out the run
// whose neighbours are closest together.
func (s *sample) thin() {
	var fullest *hour
	most, length := 1, 0
	for i, r := range s.runs {
		if length++; i == 0 || r.hour != s.runs[i-1].hour {
			length = 1
		}
		if length > most {
			fullest, most = r.hour, length
		}
	}
	if fullest != nil {
		fullest.stride *= 2
		s.runs = slices.DeleteFunc(s.runs, func(r *run) bool { return !r.hour.keeps(r.number) })
		return
	}
	closest := 0
	gap := func(i int) int64 { return s.runs[i+1].number - s.runs[i-1].number }
	for i := 1; i+1 < len(s.runs); i++ {
		if closest == 0 || gap(i) < gap(closest) {
			closest = i
		}
	}
	s.runs = slices.Delete(s.runs, closest, closest+1)
}

func (s *sample) recount() {
	s.symbols, s.units = 0, 0
	for _, r := range s.runs {
		s.symbols += len(r.symbols)
		s.units += len(r.units)
	}
}

// forget takes back the last n units that were offered.
func (s *sample) forget(n int64) {
	if n == 0 {
		return
	}
	s.count = max(0, s.count-n)
	s.runs = slices.DeleteFunc(s.runs, func(r *run) bool { return r.first >= s.count })
	if len(s.runs) == 0 {
		*s = *newSample(s.limit)
		return
	}
	r := s.runs[len(s.runs)-1]
	r.units = r.units[:min(int64(len(r.units)), s.count-r.first)]
	r.symbols = r.symbols[:r.units[len(r.units)-1].end]
	s.recount()
	s.number++ // what follows does not join the last run
	s.endRun()
}

// corpus copies every so many runs of the sample.
func (s *sample) corpus(alphabet *symbol.Alphabet, stream bool, every int) *pfsa.Corpus {
	c := pfsa.NewCorpus(stream)
	var numbers numbering
	var unit []pfsa.Symbol
	for i := 0; i < len(s.runs); i += every {
		r, begin := s.runs[i], int32(0)
		for k, u := range r.units {
			unit = unit[:0]
			for _, id := range r.symbols[begin:u.end] {
				unit = append(unit, numbers.of(id, alphabet, c.Intern))
			}
			if u.joined && (k > 0 || i > 0 && s.runs[i-every].number == r.number-1) {
				c.Extend(unit)
			} else {
				c.AddSymbols(unit)
			}
			begin = u.end
		}
	}
	return c
}
