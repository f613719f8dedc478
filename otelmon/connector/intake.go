package connector

import (
	"encoding/binary"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
)

// intake finds the trace of each span or log record of one batch. Neighbours mostly
// share a trace, so it works by runs of one id.
type intake struct {
	*assembler
	converter *otlp.Converter
	now       time.Time
	at        time.Duration // now, as traces have it
	arrival   *live.Arrival

	// The current run holds the lock of shard, and goes to one of trace and stray.
	id    trace.TraceID
	shard *shard
	trace *openTrace
	stray *stray

	strays []*stray
	byID   map[trace.TraceID]*stray
}

// stray is what one batch has of a trace that is not open, and will not be.
type stray struct {
	otlp.Trace
	past
	id          trace.TraceID
	fingerprint uint64
	// refused says that the trace is new, and found no room.
	refused bool
	// remembered says that the history has a refused one.
	remembered bool
}

func (s *stray) outcome() outcome {
	if s.fate == lost {
		return shed
	}
	return late
}

func (a *assembler) addSpans(batch ptrace.Traces) error {
	return a.take(func(in *intake) {
		if n := in.converter.Spans(batch, in.span); n > 0 {
			a.invalid.Add(int64(n))
			a.source.Dropped.Add(report.DropNoRequest, int64(n))
		}
	})
}

func (a *assembler) addRecords(batch plog.Logs) error {
	return a.take(func(in *intake) { in.converter.Logs(batch, in.record) })
}

func (a *assembler) take(read func(*intake)) error {
	a.running.RLock()
	defer a.running.RUnlock()
	if a.closed {
		return errNotRunning
	}
	in := &intake{assembler: a, converter: a.converters.Get().(*otlp.Converter), now: time.Now(), arrival: a.source.Arrive()}
	defer in.arrival.Done()
	in.at = in.now.Sub(a.began)
	read(in)
	in.endRun()
	for _, s := range in.strays {
		in.account(s)
	}
	a.converters.Put(in.converter)
	return nil
}

// span returns where a span goes, or nil for a repeat of one that has been counted.
func (in *intake) span(span ptrace.Span) *otlp.Trace {
	in.seek(trace.TraceID(span.TraceID()))
	if t := in.trace; t != nil {
		t.hasRoot = t.hasRoot || span.ParentSpanID().IsEmpty()
		return &t.Trace
	}
	if id := span.SpanID(); !in.isNew(in.stray, spanKey(binary.BigEndian.Uint64(id[:]), trace.SpanKind(span.Kind()))) {
		in.shard.spans[repeated]++
		return nil
	}
	in.shard.spans[in.stray.outcome()]++
	return &in.stray.Trace
}

// isNew reports whether a stray's span is not known to be a repeat.
func (in *intake) isNew(s *stray, span uint64) bool {
	if s.has(span) {
		return false
	}
	if s.fate == faded {
		// It may be a false match. To remember its spans would make more of those.
		return true
	}
	surely, maybe := in.shard.history.addSpan(s.fingerprint, span, in.now)
	if !surely && maybe && s.fate != lost {
		s.fate = faded
	}
	return !surely
}

func (in *intake) record(id trace.TraceID) *otlp.Trace {
	in.seek(id)
	if in.trace != nil {
		in.shard.records[accepted]++
		return &in.trace.Trace
	}
	in.shard.records[in.stray.outcome()]++
	return &in.stray.Trace
}

// seek makes id's the current run.
func (in *intake) seek(id trace.TraceID) {
	if id == in.id && id.IsValid() {
		return
	}
	in.endRun()
	fingerprint := in.fingerprint(id)
	in.id, in.shard = id, &in.shards[fingerprint%shards]
	in.shard.mu.Lock()
	if in.trace = in.shard.open[fingerprint]; in.trace != nil {
		return
	}
	if in.stray = in.byID[id]; in.stray != nil {
		return
	}

	var p past
	if id.IsValid() {
		p = in.shard.history.recall(fingerprint, in.now)
	}
	switch {
	case p.fate != unknown:
		in.addStray(&stray{past: p, id: id, fingerprint: fingerprint})
	case in.hasRoom():
		in.trace = newOpenTrace(id, fingerprint, in.at)
		in.trace.Timed = in.source.WantsTrace()
	default:
		in.addStray(&stray{past: past{fate: lost}, id: id, fingerprint: fingerprint, refused: true})
	}
}

func (in *intake) addStray(s *stray) {
	in.stray, in.strays = s, append(in.strays, s)
	if in.byID == nil {
		in.byID = map[trace.TraceID]*stray{}
	}
	if s.id.IsValid() {
		in.byID[s.id] = s
	}
}

// settle restarts the wait of a trace that has grown, or sheds it at a limit.
func (in *intake) settle(t *openTrace) {
	s, size := in.shard, t.Size()
	grown := size - t.size
	if !t.link.Listed() {
		grown += traceCost
		in.opened.Add(1)
		if t.id.IsValid() {
			s.open[t.fingerprint] = t
		}
	}
	if t.ticket == (live.Ticket{}) && t.Begun() {
		t.ticket = in.arrival.Hold()
	}
	t.size, t.last = size, in.at
	if t.hasRoot || !t.id.IsValid() {
		s.rooted.PushBack(t, &t.link)
	} else {
		s.rootless.PushBack(t, &t.link)
	}

	var why report.Reason
	switch held, limits := in.held.Add(int64(grown)), &in.cfg.Limits; {
	case size > limits.Length:
		why = report.DropLength
	case in.at-t.first > limits.Age.Std():
		why = report.DropAge
	case held > int64(limits.Held):
		why = report.DropMemory
	default:
		return
	}
	s.shed(t, in.converter.Finish(&t.Trace), in.now, why)
}

func (in *intake) endRun() {
	switch t := in.trace; {
	case t == nil:
	case t.Size() > t.size:
		in.settle(t)
	case t.size == 0:
		t.recycle() // no rule reads its log records
	}
	// Log records that give nothing must not cost their trace its place.
	if s := in.stray; s != nil && s.refused && !s.remembered && s.Size() > 0 && s.id.IsValid() {
		in.shard.history.add(s.fingerprint, s.past, in.now)
		s.remembered = true
	}
	if in.shard != nil {
		in.shard.mu.Unlock()
	}
	in.shard, in.trace, in.stray = nil, nil, nil
}

// account widens the intervals by what a stray could have changed. With a key, or in
// a stream, a late part that is sure to be new joins its sequence instead.
func (in *intake) account(s *stray) {
	switch f, e := in.converter.FinishLate(&s.Trace), in.source; {
	case f.Len() == 0:
	case s.refused:
		e.Lose(in.arrival.Hold(), f, report.DropMemory)
	case s.fate == lost:
		e.LoseRest(f)
	case s.fate == faded:
		e.DeliverLate(in.arrival.Hold(), f, s.id, &engine.Late{Unsure: true})
	default:
		e.DeliverLate(in.arrival.Hold(), f, s.id, &engine.Late{Rest: &s.summary})
	}
}
