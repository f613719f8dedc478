package engine

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/compact"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Most open sequences are of visitors who have left, and only wait for their idle time to pass.
// So only those that were used last are awake. The others sleep, in a third of the memory.

// Sleeper is a [Follower] that is packed with its sequence. It is unpacked into a new one.
type Sleeper interface {
	Fields(*compact.Codec)
	// Recycle says that it has been packed, and is of no more use.
	Recycle()
}

// sleepers puts sequences to sleep and wakes them.
type sleepers struct {
	// lately is a ring of the sequences that were last used.
	lately []*sequence
	next   int
	codec  compact.Codec
	// The memory of sequences that have gone to sleep or ended.
	spareAwake *awake
	spareState *count.Sequence
}

// awakeShare is the part of the limit on sequences that stays awake, besides those with pieces.
const awakeShare = 128

// rest says that s has been used, and puts to sleep the one that was used longest ago.
func (k *keyed) rest(s *sequence) {
	if s.rests || k.engine.config.Recording { // for which time matters more than memory
		return
	}
	if s.rests = true; len(k.lately) <= k.engine.config.Limits.Sequences/awakeShare {
		k.lately = append(k.lately, s)
		return
	}
	old := k.lately[k.next]
	k.lately[k.next], k.next = s, (k.next+1)%len(k.lately)
	if old.rests = false; old.use.Listed() && len(old.pieces) == 0 && !old.waits {
		old.asleep = k.codec.Pack(old.last, k.fields(old))
		k.recycle(old)
	}
}

// wake gives s all its fields again, if it is asleep. Call rest after its use.
func (k *keyed) wake(s *sequence) {
	if s.awake == nil {
		k.unpack(s)
		s.asleep = compact.Packed{}
	}
}

// peek calls f while s has all its fields, none of which f may change.
func (k *keyed) peek(s *sequence, f func()) {
	if s.awake != nil {
		f()
		return
	}
	k.unpack(s)
	f()
	k.recycle(s)
}

func (k *keyed) unpack(s *sequence) {
	s.awake = k.newAwake()
	k.codec.Unpack(s.asleep, s.last, k.fields(s))
}

func (k *keyed) newAwake() *awake {
	a := k.spareAwake
	if k.spareAwake = nil; a == nil {
		a = new(awake)
	}
	*a = awake{passed: -symbol.Never, expired: -symbol.Never, latest: -symbol.Never, progress: a.progress[:0]}
	return a
}

func (k *keyed) newState() *count.Sequence {
	state := k.spareState
	if k.spareState = nil; state == nil {
		state = k.program.NewSequence()
	}
	return state
}

// recycle takes from s what has been packed.
func (k *keyed) recycle(s *sequence) {
	if s.state != nil {
		s.state.Clear()
		k.spareState = s.state
	}
	if follower, packed := s.follower.(Sleeper); packed {
		follower.Recycle()
	}
	k.spareAwake, s.awake = s.awake, nil
}

// fields lists those of a sequence without pieces.
func (k *keyed) fields(s *sequence) func(*compact.Codec) {
	return func(c *compact.Codec) {
		counting := s.state != nil
		_, packed := s.follower.(Sleeper)
		c.Flags(&counting, &packed, &s.lost, &s.unsampled, &s.chosen, &s.firstTraits, &s.early, &s.resumed)
		c.Times(&s.counted, &s.passed, &s.expired, &s.latest, &s.ended)
		compact.Int(c, &s.lag)
		compact.Int(c, &s.size)
		if !packed {
			compact.Pointer(c, &s.follower)
		} else if c.Unpacks() {
			s.follower = k.follow(Origin{})
		}
		if packed {
			s.follower.(Sleeper).Fields(c)
		}
		compact.Pointer(c, &s.kept)
		compact.Int(c, &s.lot)
		for i := range compact.Slice(c, &s.progress) {
			q := &s.progress[i]
			compact.Int(c, &q.had)
			compact.Int(c, &q.conditions)
			compact.Int(c, &q.clock)
			c.Times(&q.at)
		}
		if counting {
			if s.state == nil {
				s.state = k.newState()
			}
			s.state.Fields(c)
		}
	}
}
