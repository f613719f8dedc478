package learner

import (
	"context"
	"time"
)

// burst is how much unused time the worker may save up.
const burst = 200 * time.Millisecond

// A pacer holds a goroutine to a share of a core, with a token bucket. All the
// time that the goroutine is not in wait counts as work, also when it is
// preempted, so on a busy machine it gets less than its share.
type pacer struct {
	share  float64
	credit time.Duration
	since  time.Time
	timer  *time.Timer
}

// newPacer starts with nothing saved up, as a host that is starting has no time to spare, unless
// traffic is replayed, faster than time could be earned.
func newPacer(share float64, replayed bool) *pacer {
	p := &pacer{share: share, since: time.Now(), timer: time.NewTimer(0)}
	if replayed {
		p.credit = burst
	}
	return p
}

// account books the time since the last call as work or as rest.
func (p *pacer) account(worked bool) time.Duration {
	now := time.Now()
	elapsed, rate := now.Sub(p.since), p.share
	if worked {
		rate--
	}
	p.credit, p.since = min(burst, p.credit+time.Duration(rate*float64(elapsed))), now
	return elapsed
}

// wait rests for d, or until woken or done.
func (p *pacer) wait(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	p.account(true)
	p.timer.Reset(d)
	select {
	case <-p.timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	p.account(false)
}

// debt returns how long the goroutine must rest before it works again.
func (p *pacer) debt() time.Duration {
	const longest = float64(time.Minute)
	return time.Duration(min(longest, max(0, -float64(p.credit)/p.share)))
}
