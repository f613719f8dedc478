package live

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/compact"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// teacher gathers the sequences that the engine puts together, for the learner.
type teacher struct {
	lessons learner.Batch
	stream  bool
	// longest bounds the symbols of one open sequence, and room those of all.
	longest, room int
	dropped       *report.Counter
	spare         *lesson
}

// lesson is the symbols so far of one sequence.
type lesson struct {
	teacher *teacher
	trace   [16]byte
	symbols []symbol.ID
	partial bool
}

func (t *teacher) follow(origin engine.Origin) engine.Follower {
	l := t.spare
	if t.spare = nil; l == nil {
		l = new(lesson)
	}
	*l = lesson{teacher: t, trace: origin.Trace, symbols: l.symbols[:0]}
	return l
}

func (l *lesson) Steps(steps []symbol.Step) {
	t := l.teacher
	if l.partial {
		return
	}
	var complete bool
	l.symbols, complete = appendSymbols(l.symbols, steps)
	switch t.room -= len(steps); {
	case t.stream:
		if !complete {
			t.lessons.Gap()
		}
		t.lessons.Add(slices.DeleteFunc(l.symbols, func(id symbol.ID) bool { return id == symbol.Gap }), [16]byte{})
		l.symbols, t.room = l.symbols[:0], t.room+len(steps)
	case !complete || len(l.symbols) > t.longest || t.room < 0:
		l.symbols, l.partial, t.room = nil, true, t.room+len(l.symbols)
		t.dropped.Add(report.DropLearner, 1)
	}
}

func (l *lesson) End(ended bool) {
	t := l.teacher
	if ended && !l.partial && !t.stream {
		t.lessons.Add(l.symbols, l.trace)
	}
	t.room += len(l.symbols)
	l.Recycle()
}

func (l *lesson) Fields(c *compact.Codec) {
	c.Flags(&l.partial)
	c.Trace(&l.trace)
	c.Symbols(&l.symbols)
}

func (l *lesson) Recycle() {
	if cap(l.symbols) <= 64 {
		l.teacher.spare = l
	}
}

// appendSymbols appends the symbols of steps, and reports whether none is a gap.
func appendSymbols(to []symbol.ID, steps []symbol.Step) (_ []symbol.ID, complete bool) {
	complete = true
	for _, step := range steps {
		to, complete = append(to, step.Symbol), complete && step.Symbol != symbol.Gap
	}
	return to, complete
}
