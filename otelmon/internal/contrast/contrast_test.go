package contrast

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// attributes has 50 attributes of 2 to 10 values.
var attributes = func() (all [50][]symbol.Trait) {
	for i := range all {
		for value := range 2 + i%9 {
			all[i] = append(all[i], symbol.NewTrait(fmt.Sprint("a", i), strconv.Itoa(value)))
		}
	}
	return all
}()

// service counts requests in one table.
type service struct {
	*Book
	*rand.Rand
	table  Table
	set    Set
	traits []symbol.Trait
	now    symbol.Instant
}

func newService(seed int) *service {
	return &service{Book: NewBook(nil), Rand: rand.New(rand.NewPCG(uint64(seed), 13))}
}

// draw gives a request its attributes. The first six after a0 follow the value 0 of a0, which
// has a given share, in 90% down to 40% of requests.
func (s *service) draw(share float64) (marked bool) {
	marked = s.Float64() < share
	s.traits = s.traits[:0]
	for i, values := range attributes {
		value := s.IntN(len(values))
		if i <= 6 && s.Float64() < 1-0.1*float64(i) {
			if value = 0; !marked {
				value = 1 + s.IntN(len(values)-1)
			}
		}
		s.traits = append(s.traits, values[value])
	}
	return marked
}

func (s *service) count(t *Table, failed bool) {
	s.now = s.now.Add(50 * time.Millisecond)
	s.set.Reset()
	s.Read(&s.set, nil, s.traits, 0, false)
	s.Count(t, s.now, Sequence{Set: &s.set, Failed: failed, Times: 1, Origin: new(example.Origin)})
}

func (s *service) named(t *Table) (names []string) {
	differences, _ := s.Explain(t, Question{Outcome: []string{"status=error"}})
	for _, d := range differences {
		names = append(names, d.Feature)
	}
	return names
}

func TestTheGuiltyValueIsRankedFirst(t *testing.T) {
	runs := testenv.Sized(5, 20, 100)
	for _, c := range []struct {
		share, rate float64
		failures    int
	}{
		{0.02, 0.3, 50}, {0.1, 0.05, 50}, {0.1, 0.5, 50}, {0.3, 0.1, 50},
		{0.5, 0.1, 70}, // the rest then has so few failures that 50 are enough in only 9 of 10 runs
	} {
		first, alone, early := 0, 0, 0
		for run := range runs {
			s := newService(run)
			for guilty, all := 0, 0; guilty < c.failures; {
				marked := s.draw(c.share)
				failed := s.Float64() < c.rate/10 || marked && s.Float64() < 0.9*c.rate/(1-c.rate/10)
				if s.count(&s.table, failed); !failed {
					continue
				}
				if all++; all == 50 && slices.Index(s.named(&s.table), "a0=0") == 0 {
					early++
				}
				if marked {
					guilty++
				}
			}
			if names := s.named(&s.table); slices.Index(names, "a0=0") == 0 {
				if first++; len(names) == 1 {
					alone++
				}
			}
		}
		t.Logf("%+v: of %d runs, first in %d and alone in %d; first at 50 failures in all in %d", c, runs, first, alone, early)
		if float64(first) < 0.95*float64(runs)-1 || alone < first*9/10 {
			t.Errorf("%+v: first in %d of %d runs, and alone in %d", c, first, runs, alone)
		}
	}
}

func TestNothingIsNamedWithoutAGuiltyValue(t *testing.T) {
	runs := testenv.Sized(3, 8, 50)
	for name, at := range map[string]func(i int) (share, rate float64){
		"steady":         func(int) (float64, float64) { return 0.1, 0.05 },
		"half fail":      func(int) (float64, float64) { return 0.5, 0.5 },
		"bursts":         func(i int) (float64, float64) { return 0.1, []float64{0.01, 0.01, 0.6}[i/100%3] },
		"a changing mix": func(i int) (float64, float64) { return []float64{0.02, 0.7}[i/500%2], 0.05 },
	} {
		wrong, naive := 0, 0
		for run := range runs {
			s, named, tempted := newService(run), false, false
			for i := range 3000 {
				share, rate := at(i)
				s.draw(share)
				if s.count(&s.table, s.Float64() < rate); i%50 == 0 {
					named = named || len(s.named(&s.table)) > 0
					tempted = tempted || s.oneLookWouldName()
				}
			}
			if named {
				wrong++
			}
			if tempted {
				naive++
			}
		}
		t.Logf("%s: named in %d of %d runs; by a test for one look in %d", name, wrong, runs, naive)
		if wrong*20 > runs || naive*2 < runs {
			t.Errorf("%s: named in %d of %d runs, and by a test for one look in %d", name, wrong, runs, naive)
		}
	}
}

// oneLookWouldName is a likelihood-ratio test of each feature at 0.1%, which shows that the
// simulation can catch a bar that is too low.
func (s *service) oneLookWouldName() bool {
	sum := s.table.since(0)
	return slices.ContainsFunc(sum.with, func(with counts) bool {
		return 2*(bestFit(with)+bestFit(sum.all.minus(with))-bestFit(sum.all)) > 10.83
	})
}

func TestTwoCausesAreBothNamed(t *testing.T) {
	s := newService(1)
	for range 5000 {
		guilty := s.draw(0.1) || s.traits[17].Value == "3"
		s.count(&s.table, s.Float64() < 0.005 || guilty && s.Float64() < 0.3)
	}
	if names := s.named(&s.table); !slices.Equal(slices.Sorted(slices.Values(names)), []string{"a0=0", "a17=3"}) {
		t.Errorf("named %q", names)
	}
}

func TestIntervalsHoldAtEveryLook(t *testing.T) {
	random, missed, runs := rand.New(rand.NewPCG(1, 1)), 0, 200
	for range runs {
		for c := (counts{n: 1}); c.n < 3000; c.n++ {
			if random.Float64() < 0.1 {
				c.failed++
			}
			if c.n%25 != 0 {
				continue
			}
			if r := c.interval(); r.Lower > 0.1 || r.Upper < 0.1 {
				missed++
				break
			}
		}
	}
	if got := (counts{1000, 310}).interval().String(); missed*20 > runs || got != "31% [25, 37]" {
		t.Errorf("wrong in %d of %d runs; 310 of 1000 is %s", missed, runs, got)
	}
}

func TestUniqueValuesAndManyGroupsTakeBoundedMemory(t *testing.T) {
	s, tables := newService(1), make([]Table, 4*maxTables)
	late := &tables[len(tables)-1]
	for i := range 60_000 {
		s.traits = s.traits[:0]
		for key := range 10 {
			s.traits = append(s.traits, symbol.NewTrait(fmt.Sprint("id", key), fmt.Sprint(s.Uint64())))
		}
		// Each session is common for a moment, and the guilty version comes when the book is full.
		guilty := i > 50_000 && s.IntN(4) == 0
		s.traits = append(s.traits, symbol.NewTrait("session", fmt.Sprint(i/25)), symbol.NewTrait("version", fmt.Sprint(guilty)))
		if i > 50_000 && i%2 == 0 {
			s.count(late, guilty && s.IntN(2) == 0)
		} else {
			s.count(&tables[i%len(tables)], false)
		}
	}
	periods := 0
	for i := range tables {
		periods += len(tables[i].periods)
	}
	if len(s.features) > maxFeatures || len(s.perKey) > 12 || periods > maxTables*maxPeriods {
		t.Errorf("there are %d features and %d periods", len(s.features), periods)
	}
	if names := s.named(late); !slices.Equal(names, []string{"version=true"}) {
		t.Errorf("named %q", names)
	}
}

func TestAChangeKeepsItsEdge(t *testing.T) {
	s := newService(1)
	run := func(n int, gap time.Duration, rate float64) {
		for range n {
			s.now = s.now.Add(gap)
			s.count(&s.table, s.Float64() < rate)
		}
	}
	run(50_000, time.Minute, 0.001)
	broke := s.now
	run(5000, time.Second, 0.2)
	if got := s.table.since(broke).all; got.n < 4900 || got.n > 5100 {
		t.Errorf("of the 5000 since the change it has %d", got.n)
	}
}
