package contrast

import (
	"sync/atomic"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Reading traits costs about as much again as the rules do, so only some requests are read in
// detail: so many a second, or a share of all if that is more. What is not used is saved up, and
// there is more while a monitor is violated.
const (
	detailedCalm, detailedViolated = 100, 5000
	detailedShare                  = 128 // one in so many
	detailedSaved                  = 20_000
)

// Allowance chooses the requests or sequences that are contrasted. The zero value chooses none. Take and
// SetViolated are safe for concurrent use.
type Allowance struct {
	endless  bool
	left     atomic.Int64
	violated atomic.Bool

	on       bool
	filled   symbol.Instant
	requests int64 // since then
}

// Take says whether to read a request in detail. Ask as the request begins, so that how it
// goes has no say.
func (a *Allowance) Take() bool { return a.endless || a.left.Load() > 0 && a.left.Add(-1) >= 0 }

// Start opens the allowance. An endless one chooses every request.
func (a *Allowance) Start(endless bool) {
	a.on, a.endless = true, endless
	a.left.Store(detailedSaved)
}

// SetViolated says whether a monitor is violated.
func (a *Allowance) SetViolated(violated bool) { a.violated.Store(violated) }

// Note says that n requests have been counted.
func (a *Allowance) Note(n int64) { a.requests += n }

// Refill adds what has been earned since the last time.
func (a *Allowance) Refill(now symbol.Instant) {
	rate := time.Duration(detailedCalm)
	if a.violated.Load() {
		rate = detailedViolated
	}
	earned := int64(time.Duration(now-a.filled) / (time.Second / rate))
	if !a.on || earned == 0 && a.requests < detailedShare {
		return
	}
	a.left.Add(min(max(earned, a.requests/detailedShare), detailedSaved-a.left.Load()))
	a.filled, a.requests = now, 0
}
