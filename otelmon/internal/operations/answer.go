package operations

// answer takes what the trace in hand says to the questions about p's calls.
func (w *Watcher) answer(p *position, trace *[16]byte) {
	learns, judges := w.learns(p), w.judging && p.traces >= fewestTraces
	if learns {
		p.freshTraces++
	}
	for s := range p.subjects() {
		asked := s.at.asked[s.kind]
		if s.kind == called {
			asked = p.asked[slow]
		}
		if asked == 0 {
			continue
		}
		yes, excess := float64(s.yes)/float64(asked), float64(s.excess)/float64(asked)
		s.yes, s.excess = 0, 0
		// The trace that shows a call puts its questions forward, and so does not count in them.
		if learns && (s.kind < unlisted || s.at.introduced) {
			if s.fresh.add(yes); s.level == 0 {
				s.at.freshLogTimes[s.kind] += float64(s.at.logTime[s.kind] / asked)
			}
		}
		if learns && s.kind == called && !s.at.op.pooled() {
			p.freshRuns.Add(s.trail.Follow(yes))
		}
		if judges && s.level == 0 {
			s.at.judged[s.kind]++
		}
		if !judges || !p.judges(s) {
			continue
		}
		if w.test(p, s, &s.rise, excess, trace); w.config.Record && s.kind.ofTime() {
			w.recordPlainly(p, s, yes, trace)
		}
		if s.kind == called && !s.at.passing() && !s.at.op.pooled() { // which loses the names that pass the gate
			w.test(p, s, &s.fall, 1-yes, trace)
		}
	}
}

// open returns the test in a slot, which is made at its first yes.
func (w *Watcher) open(p *position, s subject, slot **test) *test {
	if *slot == nil {
		*slot = new(test)
		w.setStandard(p, s, *slot)
		if before := (tally{count: count{Of: float64(s.at.judged[s.kind] - 1)}}); w.config.Record {
			(*slot).recorded = &record{all: before, plain: before}
		}
	}
	return *slot
}

func (w *Watcher) setStandard(p *position, s subject, t *test) {
	t.standard, t.changes = p.standard(s, t == s.fall, w.config.Tolerance, w.burstiness(p, s.kind)), w.changes
}

// recordPlainly notes an answer on time with no allowance for slower machines.
func (w *Watcher) recordPlainly(p *position, s subject, share float64, trace *[16]byte) {
	if share == 0 && s.rise == nil {
		return
	}
	r := w.open(p, s, &s.rise).recorded
	r.plain.note(s.describe(share), trace)
	r.all.Of = r.plain.Of
}

// test gives a share of yes to the test of one direction of a question.
func (w *Watcher) test(p *position, s subject, slot **test, share float64, trace *[16]byte) {
	t := *slot
	if share == 0 && (t == nil || !t.running() && t.recorded == nil) {
		return
	}
	if t = w.open(p, s, slot); !t.alarmed && t.changes != w.changes { // other positions may have shown bursts since
		w.setStandard(p, s, t)
	}
	if t.hopeless() && t.recorded == nil {
		return
	}
	var a answer
	if share > 0 {
		a = s.describe(share)
	}
	if t.recorded != nil {
		t.recorded.all.note(a, trace)
	}
	if t.hopeless() || share == 0 && !t.running() {
		return
	}
	if !t.running() {
		t.begin(w.time, bar(w.config.FalseDrift, s.at.share.index, s.at.share.spent+s.at.judged[s.kind]))
	}
	was := t.alarmed
	t.step(a, trace, w.time, min(persistence, w.covered/persistences))
	if t.alarmed {
		w.alarmed[t] = w.clock
	} else if was {
		delete(w.alarmed, t)
	}
}
