package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// A sequence whose requests are counted in several places gives a failure where it should give a
// success. Its other part then shows as an outcome without its condition, or before it. This file
// watches for those, in the sequences of a key.

const (
	// An outcome from another clock that comes at most doubtedSkew before its condition puts
	// the trial in doubt. One within likelySkew counts towards taking the verdict away.
	doubtedSkew, likelySkew = 10 * time.Second, 5 * time.Minute
	// shareEvidence is the log-likelihood ratio by which a share counts as above its limit.
	shareEvidence = 6
	// mostAlone is the share of outcomes that may come without their condition. Below
	// fewAlone they are strays, which say nothing of how many conditions are missing.
	mostAlone, fewAlone = 1.0 / 3, 0.01
	// Where results forget, so do the signs: they are halved at this many outcomes.
	rememberedOutcomes = 1000
	// An incomplete sequence leaves its condition somewhere. Far more lone outcomes than conditions
	// are something else, such as first attempts that succeed.
	mostAlonePerCondition = 3

	aloneCause = "as when a key's requests are spread over replicas, are sampled, or pause for longer than the idle time: " +
		"count them in one place, with the Collector connector; " + completeRemedy
	completeRemedy = "if the traffic is as it should be, say so with CompleteSequences (complete_sequences, --complete-sequences)"
)

// KeyCounts counts the sequences of a monitor by what they had, in which order.
type KeyCounts struct {
	Conditions int64 `json:"conditions"`
	Outcomes   int64 `json:"outcomes"`
	// Of those with the outcome, Alone have had no condition, and Reversed had it just after.
	Alone    int64 `json:"alone"`
	Reversed int64 `json:"reversed"`
	// Once and Twice had the condition in so many requests before it.
	Once  int64 `json:"once"`
	Twice int64 `json:"twice"`
}

func (h KeyCounts) plus(b KeyCounts) KeyCounts {
	return KeyCounts{h.Conditions + b.Conditions, h.Outcomes + b.Outcomes, h.Alone + b.Alone, h.Reversed + b.Reversed, h.Once + b.Once, h.Twice + b.Twice}
}

// incompleteSigns is a monitor's signs of incomplete sequences.
type incompleteSigns struct {
	// Early sequences began within an idle time of the start, and may have begun before it.
	early, later KeyCounts
	links        linkSigns
	// keyless says that a request without the key had symbols that the monitor heeds.
	keyless bool
}

// progress is what one sequence has had of one monitor's symbols.
type progress struct {
	had count.Role
	// conditions counts the requests with the condition, up to three.
	conditions uint8
	// at is the timestamp of the first condition, and until then that of the latest outcome.
	at    symbol.Instant
	clock uint32
}

// watch notes the conditions and outcomes in a run of pieces.
func (k *keyed) watch(s *sequence, run []piece) {
	if !k.Key.IsSet() || k.Key.Trace || s.resumed {
		return
	}
	k.byTime = k.byTime[:0]
	for i := range run {
		if len(run[i].forest.Symbols()) > 0 {
			k.byTime = append(k.byTime, &run[i])
		}
	}
	slices.SortStableFunc(k.byTime, func(a, b *piece) int { return cmp.Compare(a.forest.Start(), b.forest.Start()) })
	for _, p := range k.byTime {
		for i, m := range k.monitors {
			if role := m.Role(p.forest.Symbols()); role != 0 && !m.complete && m.edition <= s.state.Edition {
				if len(s.progress) == 0 {
					s.progress = slices.Grow(s.progress, len(k.monitors))[:len(k.monitors)]
					clear(s.progress)
				}
				// What has had its condition is whole, whenever it began.
				whole := s.progress[i].had&count.Condition != 0 && !k.isEarly(p.began)
				m.note(&s.progress[i], role, p, s.early && !whole)
			}
		}
	}
}

// isEarly reports whether a request may continue a sequence from before the start.
func (k *keyed) isEarly(began symbol.Instant) bool {
	return k.Idle != NoIdle && began < k.engine.started.Add(k.Idle)
}

func (m *monitor) note(q *progress, role count.Role, p *piece, early bool) {
	h := &m.signs.later
	if early {
		h = &m.signs.early
	}
	news, at := role&^q.had, p.forest.Start()
	// reverse notes an outcome whose timestamp is this much before that of the condition.
	reverse := func(by time.Duration) {
		if by < 0 || by > likelySkew || p.clock == 0 || q.clock == 0 {
			return
		}
		if h.Reversed++; by <= doubtedSkew && p.clock != q.clock {
			m.Doubt(p.began)
		}
	}
	if news&count.Condition != 0 {
		if h.Conditions++; q.had == count.Outcome {
			h.Alone = max(0, h.Alone-1)
			reverse(time.Duration(at - q.at))
		}
	}
	if role&count.Condition != 0 {
		q.conditions = min(3, q.conditions+1)
	}
	if news&count.Outcome != 0 {
		switch q.conditions {
		case 1:
			h.Once++
		case 2:
			h.Twice++
		}
		if h.Outcomes++; (q.had|role)&count.Condition == 0 {
			h.Alone++
		} else if q.had == count.Condition && q.at > at {
			reverse(time.Duration(q.at - at))
		}
	}
	if q.had&count.Condition == 0 {
		q.at, q.clock = at, p.clock
	}
	if q.had |= role; m.signs.later.Outcomes >= rememberedOutcomes && m.Forgets() {
		l := m.signs.later
		m.signs.early, m.signs.later = KeyCounts{}, KeyCounts{l.Conditions / 2, l.Outcomes / 2, l.Alone / 2, l.Reversed / 2, l.Once / 2, l.Twice / 2}
	}
}

// above returns the log-likelihood ratio by which k of n are more than a share.
func above(share float64, k, n int64) float64 {
	if float64(k) <= share*float64(n) {
		return 0
	}
	part := func(k int64, share float64) float64 {
		return float64(k) * math.Log(float64(max(k, 1))/float64(n)/share)
	}
	return part(k, share) + part(max(0, n-k), 1-share)
}

// incomplete returns why the monitor's sequences cannot be whole, or "".
func (m *monitor) incomplete() string {
	later, all := m.signs.later, m.signs.later.plus(m.signs.early)
	switch {
	case m.IsSafety() || !m.Crosses():
	case above(0.5, all.Reversed, all.Outcomes) >= shareEvidence:
		return "most keys with the outcome had it just before the condition, so clock skew between services is a likely cause: " +
			"set the clocks by NTP; " + completeRemedy
	case all.Alone > mostAlonePerCondition*all.Conditions:
	// Early sequences may add weight to what later ones show, but show nothing by themselves.
	case above(mostAlone, later.Alone, later.Outcomes) >= shareEvidence,
		later.Outcomes >= 10 && above(0.5, later.Alone, later.Outcomes) >= shareEvidence/2 && above(0.5, all.Alone, all.Outcomes) >= shareEvidence:
		return "over a third of the keys with the outcome never had the condition, " + aloneCause
	}
	return ""
}

// replicas returns over how many places a key's requests may be spread, for all that its outcomes
// show. A rate of outcomes may be that many times too low. docs/intervals.md has the argument.
func (m *monitor) replicas() float64 {
	h, all := m.signs.later, m.signs.later.plus(m.signs.early)
	if h.Alone == 0 || m.IsSafety() || !m.Crosses() || all.Alone > mostAlonePerCondition*all.Conditions {
		return 1
	}
	// moved returns a count that is some pairs of standard deviations away.
	moved := func(n int64, pairs float64) float64 {
		root := max(0, math.Sqrt(float64(n))+pairs)
		return root * root
	}
	alone, once := moved(h.Alone, 1), moved(h.Once, -1)
	// Spreading that leaves few keys without a condition leaves more with just one.
	if float64(h.Alone) < fewAlone*float64(h.Outcomes) || 2*h.Once < h.Alone && 3*h.Alone <= h.Outcomes {
		return float64(h.Outcomes) / float64(h.Outcomes-h.Alone)
	}
	if once == 0 {
		return math.Inf(1)
	}
	return 1 + 1/max(0, once/alone-2*float64(h.Twice)/once)
}

// allowFor widens a result for keys that may be spread over some replicas. It returns why the result
// must have no verdict instead, or "".
func (m *monitor) allowFor(replicas float64, r *count.Result) string {
	const why = "so many keys with the outcome never had the condition that the verdict may be wrong, " + aloneCause
	switch {
	case replicas == 1:
	case m.IsProbability():
		if verdict := r.Verdict; m.Raise(r, replicas) != verdict {
			return why
		}
	case r.Verdict != count.Undecided && (replicas >= 2 || m.MayCross(r, replicas)):
		return why
	}
	return ""
}

// noteKeyless notes the symbols of a request without the key, while none has had it.
func (k *keyed) noteKeyless(symbols []symbol.ID) {
	for _, m := range k.monitors {
		m.signs.keyless = m.signs.keyless || !k.everKeyed && slices.ContainsFunc(symbols, m.Heeds)
	}
}

// missingKey returns what to say if the monitor's key has never come, or "".
func (m *monitor) missingKey() string {
	if !m.signs.keyless || m.set.keyed.everKeyed {
		return ""
	}
	return fmt.Sprintf("no request has had the key of its sequences (%v): check the name, and that a span, an event or the middleware's request carries it", m.set.Key)
}
