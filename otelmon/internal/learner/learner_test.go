package learner

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

func TestBadConfig(t *testing.T) {
	s := newService(t, Config{}, nil)
	s.serve(normal, 300, time.Second)
	a := s.config.Alphabet
	for want, config := range map[string]Config{
		"alphabet": {}, "buffer": {Alphabet: a, BufferSymbols: 5}, "share": {Alphabet: a, CPUShare: math.NaN()},
		"anomaly rate": {Alphabet: a, AnomalyRate: 1}, "stream": {Alphabet: a, Stream: true, Model: s.Model()},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the %s", err, want)
		}
	}
}

func TestMostSurprising(t *testing.T) {
	s := newService(t, Config{Warmup: -1, Growth: -1}, nil)
	for range 300 {
		s.batch.Add(s.symbols(strings.Repeat("row ", s.random.IntN(100))), [16]byte{})
	}
	s.flush()
	for i := range 3 {
		s.batch.Add(s.symbols(strings.Repeat("row ", 150)+"END "+strings.Repeat("row ", 150)), [16]byte{byte(i + 1)})
	}
	for n := range 50 {
		s.batch.Add(s.symbols(strings.Repeat("row ", n)), [16]byte{})
	}
	list := s.flush().Surprising
	top := list[0]
	if len(list) != surprisingKept || list[1].Length > 100 || top.Count != 3 || top.Trace != [16]byte{3} || !top.Anomalous ||
		top.Length != 301 || top.Step != 150 || len(top.Symbols) != shownSymbols || top.Symbols[top.Step-top.Offset] != `"END"` {
		t.Fatalf("the most surprising of %d: %+v", len(list), top)
	}
	s.clock.Add(int64(2 * time.Hour))
	s.flush()
	s.serve(func(r *rand.Rand) string { return strings.Repeat("row ", r.IntN(60)) }, 100, time.Second)
	if top := s.Status().Surprising[0]; top.Length == 301 {
		t.Errorf("after two hours it is still %+v", top)
	}
}

// Under overload, long sequences are scored as often as they occur.
func TestSheddingIgnoresContent(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	long, short := make([]symbol.ID, 700), make([]symbol.ID, 1)
	b := Batch{shrink: maxShrink}
	var offered, taken, takenLong, shed int64
	for range 3000 {
		for range 40 {
			if offered++; r.Float64() < 0.3 {
				b.Add(long, [16]byte{})
			} else {
				b.Add(short, [16]byte{})
			}
		}
		taken, shed = taken+b.sequences(), shed+b.shed
		takenLong += int64(len(b.symbols) / len(long))
		if b.size() > batchSize>>maxShrink+len(long)+2*itemSize {
			t.Fatalf("a batch of size %d", b.size())
		}
		b.reset()
	}
	if share := float64(takenLong) / float64(taken); !(math.Abs(share-0.3) <= 0.01) || taken+shed != offered || shed < offered/2 {
		t.Errorf("%.3f of those taken are long, want 0.3; %d taken and %d shed of %d", share, taken, shed, offered)
	}
	if n := testing.AllocsPerRun(100, func() { b.Add(long, [16]byte{}); b.reset() }); n > 0 {
		t.Errorf("Add allocates %v times", n)
	}
}

func TestSampleIsEvenAndBounded(t *testing.T) {
	const limit, units = 1 << 14, 1_000_000
	s := newSample(limit)
	for i := range units {
		s.add([]symbol.ID{symbol.ID(i * 10 / units), 0, 0}, false)
		if i == units/2 {
			s.forget(5000)
		}
		if s.symbols+s.units > limit+limit/fewestRuns+4 {
			t.Fatalf("it keeps %d symbols", s.symbols)
		}
	}
	var tenths [10]int
	for _, r := range s.runs {
		tenths[r.symbols[0]]++
	}
	if s.symbols+s.units < limit/2-limit/fewestRuns || slices.Max(tenths[:])-slices.Min(tenths[:]) > 2 {
		t.Errorf("it keeps %d symbols, and from each tenth %v runs", s.symbols, tenths)
	}
}

func TestSampleKeepsQuietHours(t *testing.T) {
	for _, hours := range []int{7 * 24, 1000} {
		s := newSample(1 << 16)
		for h := range hours {
			for range 60 + 5000*min(1, h%24) {
				s.add([]symbol.ID{symbol.ID(min(1, h%24)), 0, 0}, false)
			}
			s.nextHour()
		}
		nights := 0
		for _, r := range s.runs {
			nights += 1 - int(r.symbols[0])
		}
		if s.symbols+s.units > s.limit || hours == 7*24 && nights != 7 {
			t.Errorf("of %d hours it keeps %d symbols, and %d nights", hours, s.symbols, nights)
		}
	}
}

// endless is training that never ends. Each slice of it takes a millisecond.
func endless(slices *atomic.Int64) trainFunc {
	return func(ctx context.Context, _ *pfsa.Corpus, o baseline.Options) (*baseline.Baseline, error) {
		for ctx.Err() == nil {
			time.Sleep(time.Millisecond)
			slices.Add(1)
			o.Pause()
		}
		return nil, ctx.Err()
	}
}

// Time is simulated here: work is a sleep that the pacer does not know of.
func TestShareOfACore(t *testing.T) {
	for _, work := range []string{"learning", "scoring", "both"} {
		synctest.Test(t, func(t *testing.T) {
			var slices atomic.Int64
			config := Config{CPUShare: 0.1, Warmup: -1}
			if work != "learning" {
				config.Now = func() time.Time { // called after each slice of scoring
					time.Sleep(10 * time.Millisecond)
					slices.Add(10)
					return time.Time{}
				}
			}
			if work == "scoring" {
				first := newService(t, Config{Warmup: -1, Growth: -1}, nil)
				first.serve(normal, 300, time.Second)
				config.Model = first.Model().AtStage(baseline.Frozen)
			}
			s := newService(t, config, endless(&slices))
			const ticks, each = 120, 3000
			for range ticks {
				for range each {
					s.batch.Add(s.symbols(normal(s.random)), [16]byte{})
				}
				s.Submit(&s.batch)
				time.Sleep(tick)
			}
			if share := float64(slices.Load()) / float64((ticks * tick).Milliseconds()); share < 0.09 || share > 0.112 {
				t.Errorf("%s took %.3f of the time, want 0.1", work, share)
			}
			began := time.Now()
			check(t, s.Close(t.Context()))
			if took := time.Since(began); took > 50*time.Millisecond {
				t.Errorf("%s: Close took %v", work, took)
			}
			if status := s.latest.Load(); status.Sequences < 5*each || status.Sequences+s.shed.Load() != ticks*each {
				t.Errorf("%s: %d reached the worker and %d were shed, of %d", work, status.Sequences, s.shed.Load(), ticks*each)
			}
		})
	}
}

func TestFlushAndCloseDuringTraining(t *testing.T) {
	s := newService(t, Config{}, endless(new(atomic.Int64)))
	for range 300 {
		s.batch.Add(s.symbols("a"), [16]byte{})
	}
	s.Submit(&s.batch)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := s.Flush(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Flush: %v", err)
	}
	check(t, s.Close(t.Context()))
	s.batch.Add(s.symbols("a"), [16]byte{})
	s.Submit(&s.batch)
	s.Accept()
	if err, status := s.Flush(t.Context()), s.Status(); !errors.Is(err, ErrClosed) || status.Sequences+status.Shed != 301 || status.Errors > 0 {
		t.Errorf("after Close: %v, %+v", err, status)
	}
}

func TestSurvivesFailures(t *testing.T) {
	tries := 0
	s := newService(t, Config{Warmup: -1}, func(ctx context.Context, c *pfsa.Corpus, o baseline.Options) (*baseline.Baseline, error) {
		switch tries++; tries {
		case 1:
			panic("a bug")
		case 2:
			return nil, errors.New("no luck")
		}
		return baseline.Train(ctx, c, o)
	})
	if status := s.serve(normal, 300, time.Second); status.Errors != 1 || !strings.Contains(status.LastError, "a bug") {
		t.Fatalf("after a panic: %+v", status)
	}
	if status := s.serve(normal, 2000, time.Second); status.Errors != 2 || status.Automaton == nil {
		t.Fatalf("after an error: %+v", status)
	}
	s.stopped.Store(true)
	check(t, s.Flush(t.Context()))
	if status := s.serve(faulty, 500, time.Second); status.Errors != 3 || !status.Drift.On || status.Sequences != 2800 {
		t.Fatalf("after a panic in the worker: %+v", status)
	}
}

func TestConcurrentUse(t *testing.T) {
	s := newService(t, Config{Warmup: -1, CPUShare: 0.5}, nil)
	const senders, rounds, each = 4, 40, 200
	var wg sync.WaitGroup
	for seed := range uint64(senders) {
		wg.Go(func() {
			var b Batch
			r := rand.New(rand.NewPCG(seed, 0))
			for round := range rounds {
				for range each {
					b.Add(s.symbols(normal(r)), [16]byte{})
				}
				s.Submit(&b)
				switch _, _ = s.Status(), s.Model(); {
				case round == 10:
					s.Accept()
				case round%8 == 0:
					_ = s.Flush(t.Context())
				case round == 35:
					_ = s.Close(t.Context())
				}
			}
		})
	}
	wg.Wait()
	if status := s.Status(); status.Sequences+status.Shed != senders*rounds*each || status.Errors > 0 || status.Drift.Alarms > 0 {
		t.Errorf("%+v", status)
	}
}

func TestLearnsWithoutFlush(t *testing.T) {
	s := newService(t, Config{Now: time.Now}, nil)
	for range 500 {
		s.batch.Add(s.symbols(normal(s.random)), [16]byte{})
	}
	s.Submit(&s.batch)
	eventually(t, "a model and its scores", func() bool { return s.Status().States > 0 && s.Status().Sequences == 500 })
}

func heapInUse() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestMemoryIsFlat(t *testing.T) {
	rounds := 6
	if testing.Short() {
		rounds = 1
	}
	s := newService(t, Config{Warmup: -1, BufferSymbols: 1 << 12}, nil)
	noise := func(r *rand.Rand) string { return strconv.Itoa(r.IntN(200)) + " " + strconv.Itoa(r.Int()) }
	s.serve(normal, 1000, time.Second)
	s.serve(noise, 30_000, time.Second)
	before := heapInUse()
	for range rounds {
		s.serve(noise, 30_000, time.Second)
	}
	if grown := heapInUse() - before; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func BenchmarkAdd(b *testing.B) {
	var batch Batch
	symbols := make([]symbol.ID, 4)
	for i := 0; b.Loop(); i++ {
		if batch.Add(symbols, [16]byte{}); i%1024 == 0 {
			batch.reset()
		}
	}
}

// BenchmarkWorker is the whole cost of a sequence once the model is frozen.
func BenchmarkWorker(b *testing.B) {
	s := newService(b, Config{Warmup: -1}, nil)
	s.serve(normal, 30_000, 2*time.Hour)
	sequences := make([][]symbol.ID, 1<<13)
	for i := range sequences {
		sequences[i] = s.symbols(normal(s.random))
	}
	for i := 0; b.Loop(); i++ {
		if s.batch.Add(sequences[i%len(sequences)], [16]byte{}); i%len(sequences) == 0 {
			s.flush()
		}
	}
}
