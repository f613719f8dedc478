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

// A sequence that is torn in two gives a failure where it should give a success. The other
// half then shows as an outcome without its condition, or before it. This file watches for
// those, in the sequences of a key.

const (
	// An outcome from another clock that comes at most doubtedSkew before its condition puts
	// the trial in doubt. One within likelySkew counts towards taking the verdict away.
	doubtedSkew, likelySkew = 10 * time.Second, 5 * time.Minute
	// majorityEvidence is the log-likelihood ratio, against a half, that makes a majority.
	majorityEvidence = 6
	// Where results forget, so do the signs: they are halved at this many outcomes.
	rememberedOutcomes = 1000
	// A torn sequence leaves its condition somewhere. Far more lone outcomes than conditions
	// are something else, such as first attempts that succeed.
	mostAlonePerCondition = 3

	completeRemedy = "if the traffic is as it should be, say so with CompleteSequences (complete_sequences, --complete-sequences)"
)

// Halves counts the sequences of a monitor by what they had, in which order.
type Halves struct {
	Conditions int64 `json:"conditions"`
	Outcomes   int64 `json:"outcomes"`
	// Of those with the outcome, Alone have had no condition, and Reversed had it just after.
	Alone    int64 `json:"alone"`
	Reversed int64 `json:"reversed"`
}

func (h Halves) plus(b Halves) Halves {
	return Halves{h.Conditions + b.Conditions, h.Outcomes + b.Outcomes, h.Alone + b.Alone, h.Reversed + b.Reversed}
}

// tears is a monitor's signs of torn sequences.
type tears struct {
	// Early sequences began within an idle time of the start, and may have begun before it.
	early, later Halves
	links        linkSigns
	// keyless says that a request without the key had symbols that the monitor heeds.
	keyless bool
}

// progress is what one sequence has had of one monitor's symbols.
type progress struct {
	had count.Role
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
			if role := m.Role(p.forest.Symbols()); role != 0 && !m.complete {
				if len(s.progress) == 0 {
					s.progress, k.spareProgress = slices.Grow(k.spareProgress[:0], len(k.monitors))[:len(k.monitors)], nil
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
	h := &m.tears.later
	if early {
		h = &m.tears.early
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
	if news&count.Outcome != 0 {
		if h.Outcomes++; (q.had|role)&count.Condition == 0 {
			h.Alone++
		} else if q.had == count.Condition && q.at > at {
			reverse(time.Duration(q.at - at))
		}
	}
	if q.had&count.Condition == 0 {
		q.at, q.clock = at, p.clock
	}
	if q.had |= role; m.tears.later.Outcomes >= rememberedOutcomes && m.Forgets() {
		l := m.tears.later
		m.tears.early, m.tears.later = Halves{}, Halves{l.Conditions / 2, l.Outcomes / 2, l.Alone / 2, l.Reversed / 2}
	}
}

// majority returns the log-likelihood ratio by which k of n are more than half.
func majority(k, n int64) float64 {
	if 2*k <= n {
		return 0
	}
	part := func(k int64) float64 { return float64(k) * math.Log(2*float64(max(k, 1))/float64(n)) }
	return part(k) + part(max(0, n-k))
}

// torn returns why the monitor's sequences cannot be whole, or "".
func (m *monitor) torn() string {
	later, all := m.tears.later, m.tears.later.plus(m.tears.early)
	switch {
	case m.IsSafety() || !m.Crosses():
	case majority(all.Reversed, all.Outcomes) >= majorityEvidence:
		return "most keys with the outcome had it just before the condition, so clock skew between services is a likely cause: " +
			"set the clocks by NTP; " + completeRemedy
	case all.Alone > mostAlonePerCondition*all.Conditions:
	// Early sequences may add weight to what later ones show, but show nothing by themselves.
	case majority(later.Alone, later.Outcomes) >= majorityEvidence,
		later.Outcomes >= 10 && majority(later.Alone, later.Outcomes) >= majorityEvidence/2 && majority(all.Alone, all.Outcomes) >= majorityEvidence:
		return "most keys with the outcome never had the condition, as when a key's requests are spread over replicas, are sampled, " +
			"or pause for longer than the idle time: count them in one place, with the Collector connector; " + completeRemedy
	}
	return ""
}

// noteKeyless notes the symbols of a request without the key, while none has had it.
func (k *keyed) noteKeyless(symbols []symbol.ID) {
	for _, m := range k.monitors {
		m.tears.keyless = m.tears.keyless || !k.everKeyed && slices.ContainsFunc(symbols, m.Heeds)
	}
}

// missingKey returns what to say if the monitor's key has never come, or "".
func (m *monitor) missingKey() string {
	if !m.tears.keyless || m.set.keyed.everKeyed {
		return ""
	}
	return fmt.Sprintf("no request has had the key of its sequences (%v): check the name, and that a span, an event or the middleware's request carries it", m.set.Key)
}
