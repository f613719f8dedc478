package count

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Saved is the counts of one term of one monitor, or of a pair of its terms, or of its
// chain. It names symbols and terms by their text, so any process can restore it.
type Saved struct {
	Monitor string `json:"monitor"`
	// Sequences says what the counts are per. It is empty if that is not known, but
	// it was no stream.
	Sequences string `json:"sequences"`
	Of        string `json:"of"`
	// Claimed is when a monitor last had these counts, or zero if that is not known.
	Claimed symbol.Instant `json:"claimed,omitempty"`

	First   symbol.Instant `json:"first"`
	Since   symbol.Instant `json:"since"`
	Opened  activity       `json:"opened,omitzero"`
	Numbers presence       `json:"numbers,omitzero"`
	Seen    []string       `json:"seen,omitempty"` // the named symbols that have occurred
	Place   placement      `json:"place,omitzero"`
	Rows    []savedRow     `json:"rows,omitempty"`
}

// savedRow is one stratum of a row. Nothing in it is open.
type savedRow struct {
	rowName
	Seen    activity `json:"seen,omitzero"`
	Opened  activity `json:"opened,omitzero"`
	Numbers presence `json:"numbers,omitzero"`
	Busy    int64    `json:"busy,omitempty"`
	Sampled sampled  `json:"sampled,omitzero"`
	Trials  []byte   `json:"trials,omitempty"`
	Sums    []byte   `json:"sums,omitempty"`
	Amounts []byte   `json:"amounts,omitempty"`
}

type rowName struct {
	Kind  string `json:"kind"`
	Group string `json:"group,omitempty"`
	// From and To are as symbolText writes them.
	From    string  `json:"from,omitempty"`
	To      string  `json:"to,omitempty"`
	Stratum Stratum `json:"stratum,omitempty"`
}

// The kinds of row.
const (
	kindTrials     = "trials"
	kindShared     = "shared"
	kindRetired    = "retired"
	kindUngrouped  = "ungrouped"
	kindPair       = "pair"
	kindTransition = "transition"
)

// undated is the start of counts whose time is not known.
const undated = ancient + 1

// Save returns the counts of all monitors, restored ones included. Open trials and requests
// in flight are in them as lost, until [Program.Reopen] takes them up.
func (p *Program) Save() (all []Saved) {
	for _, m := range p.monitors {
		for _, t := range m.terms {
			all = append(all, t.saved())
		}
		for _, pair := range m.pairs {
			all = append(all, m.saved(pairText(pair.a.text, pair.b.text), pair.row.save(nil, rowName{Kind: kindPair})))
		}
		if m.AssumeMarkov {
			var rows []savedRow
			for key, r := range m.chain {
				rows = r.save(rows, rowName{Kind: kindTransition, From: p.symbolText(key.from), To: p.symbolText(key.to)})
			}
			slices.SortFunc(rows, compareRows)
			all = append(all, m.saved(chainText(m.tree), rows))
		}
	}
	return all
}

func (m *Monitor) saved(of string, rows []savedRow) Saved {
	p := m.program
	return Saved{Monitor: m.Name, Sequences: p.sequences(), Of: of, Claimed: p.now, First: m.first, Since: ancient, Rows: rows}
}

func (t *term) saved() Saved {
	s, alphabet := t.monitor.saved(t.savedAs, t.save()), t.monitor.program.alphabet
	s.Since, s.Opened, s.Numbers, s.Place = t.since, t.opened, t.numbers, t.place.placement
	for _, id := range slices.Concat(t.condition, t.outcome.symbols, t.amount.symbols()) {
		if id != anyGroup && id != symbol.Start && alphabet.Seen(id) {
			s.Seen = append(s.Seen, alphabet.Text(id))
		}
	}
	return s
}

// sequences names what the program's counts are per.
func (p *Program) sequences() string {
	switch c := &p.config; {
	case c.Stream:
		return "stream"
	case c.Idle == 0 && c.Key == "":
		return "request"
	default:
		return fmt.Sprintf("%s, idle %v", c.Key, c.Idle)
	}
}

func (t *term) save() (rows []savedRow) {
	for r := range t.rows {
		name := rowName{Kind: kindTrials}
		if r.group != nil {
			name.Group = r.group.value
		}
		rows = r.save(rows, name)
	}
	shared, p := *t.shared, t.monitor.program
	flights := p.flights.series(&t.monitor.timeline)
	for i := range flights {
		if p.config.Wait > 0 { // the request may settle a trial that goes on
			flights[i].counts.doubted = flights[i].counts.open
		}
	}
	flights.merge(shared.records[Recorded].trials)
	shared.records[Recorded].trials = flights
	rows = t.ungrouped.save(rows, rowName{Kind: kindUngrouped})
	return t.retired.save(shared.save(rows, rowName{Kind: kindShared}), rowName{Kind: kindRetired})
}

func (r *row) save(rows []savedRow, name rowName) []savedRow {
	for name.Stratum = range r.strata() {
		from, saved := r.record(name.Stratum), savedRow{rowName: name}
		from.compact(&r.monitor.timeline)
		if name.Stratum == Recorded {
			if saved.Opened, saved.Numbers, saved.Sampled = r.opened, r.numbers, r.savedSample(); r.group != nil {
				saved.Seen, saved.Busy = r.group.seen, r.group.busy
			}
		}
		if saved.pack(from); len(saved.Trials)+len(saved.Sums) > 0 || saved.Seen.Known || saved.Sampled != (sampled{}) {
			rows = append(rows, saved)
		}
	}
	return rows
}

// symbolText writes an ordinary symbol in quotes, so that it is never taken for START,
// END or the dot that stands for any unnamed symbol.
func (p *Program) symbolText(id symbol.ID) string {
	for text, marker := range markers {
		if id == marker {
			return text
		}
	}
	return strconv.Quote(p.alphabet.Text(id))
}

var markers = map[string]symbol.ID{"START": symbol.Start, "END": symbol.End, ".": unnamed, "": nothing}

func (p *Program) parseSymbol(text string) symbol.ID {
	if id, ok := markers[text]; ok {
		return id
	}
	text, _ = strconv.Unquote(text) // validated
	return p.alphabet.Intern(text)
}

// maxSaved bounds the sum of the numbers in a Saved, so that live counts can be added to
// them without overflow.
const maxSaved = math.MaxInt64 / 4

// Validate refuses counts that no program could have saved.
func (s *Saved) Validate() error {
	room := int64(maxSaved)
	for i := range s.Rows {
		r := &s.Rows[i]
		counts, err := r.unpack()
		if !r.possible() {
			err = errors.New("it is of an impossible kind")
		}
		if err == nil {
			err = counts.validate(&room)
		}
		if err != nil {
			return fmt.Errorf("monitor %q, %s, row %d: %w", s.Monitor, s.Of, i+1, err)
		}
	}
	return nil
}

func (r *rowName) possible() bool {
	isSymbol := func(text string, markers ...string) bool {
		_, err := strconv.Unquote(text)
		return err == nil || slices.Contains(markers, text)
	}
	return r.Stratum <= Leveled(sampling.Levels) && (slices.Contains([]string{kindTrials, kindShared, kindRetired, kindUngrouped, kindPair}, r.Kind) ||
		r.Kind == kindTransition && isSymbol(r.From, "START") && isSymbol(r.To, "END", ".", ""))
}

// Merge returns the exact sum of valid saved counts, such as those of a service's
// replicas. It is an error if the sum is too large to hold.
func Merge(all []Saved) (sum []Saved, err error) {
	places := map[[3]string]int{}
	for _, s := range all {
		id := [3]string{s.Monitor, s.Sequences, s.Of}
		i, ok := places[id]
		if !ok {
			s.Seen, s.Rows = slices.Clone(s.Seen), slices.Clone(s.Rows)
			places[id], sum = len(sum), append(sum, s)
			continue
		}
		to := &sum[i]
		to.Claimed, to.First, to.Since = max(to.Claimed, s.Claimed), min(to.First, s.First), max(to.Since, s.Since)
		to.Opened.merge(s.Opened)
		to.Numbers.merge(s.Numbers)
		to.Place.merge(s.Place)
		to.Seen, to.Rows = append(to.Seen, s.Seen...), append(to.Rows, s.Rows...)
	}
	for i := range sum {
		if err := sum[i].Validate(); err != nil {
			return nil, err
		}
		sum[i].join()
	}
	return sum, nil
}

// join makes one row of those with one name.
func (s *Saved) join() {
	slices.Sort(s.Seen)
	s.Seen = slices.Compact(s.Seen)
	slices.SortFunc(s.Rows, compareRows)
	var joined []savedRow
	for rows := s.Rows; len(rows) > 0; {
		to, sum := savedRow{rowName: rows[0].rowName}, record{}
		for ; len(rows) > 0 && rows[0].rowName == to.rowName; rows = rows[1:] {
			counts, _ := rows[0].unpack() // validated
			sum.merge(&counts)
			to.Seen.merge(rows[0].Seen)
			to.Opened.merge(rows[0].Opened)
			to.Numbers.merge(rows[0].Numbers)
			to.Sampled.merge(&rows[0].Sampled)
			to.Busy += rows[0].Busy
		}
		to.pack(&sum)
		joined = append(joined, to)
	}
	s.Rows = joined
}

func compareRows(a, b savedRow) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.From, b.From),
		cmp.Compare(a.To, b.To), cmp.Compare(a.Stratum, b.Stratum))
}
