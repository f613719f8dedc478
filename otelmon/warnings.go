package otelmon

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
)

// warningPatience is how long a monitor has warnings before they are logged. A
// service's first requests often lack a symbol that is soon seen.
const warningPatience = time.Minute

// warningLog tells OTel's error handler of each monitor's warnings, once.
type warningLog struct {
	mu     sync.Mutex
	since  map[string]time.Time
	logged map[string]bool
}

func (w *warningLog) log(rep *report.Report) {
	for _, err := range w.due(rep) {
		otel.Handle(err)
	}
}

func (w *warningLog) due(rep *report.Report) (errs []error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.logged == nil {
		w.logged = map[string]bool{}
	}
	since := map[string]time.Time{}
	for _, r := range rep.Results {
		if len(r.Warnings) == 0 || w.logged[r.Monitor] {
			continue
		}
		first, ok := w.since[r.Monitor]
		if !ok {
			first = rep.Time
		}
		if since[r.Monitor] = first; rep.Time.Sub(first) >= warningPatience {
			w.logged[r.Monitor] = true
			errs = append(errs, fmt.Errorf("otelmon: monitor %q: %s", r.Monitor, strings.Join(r.Warnings, "; ")))
		}
	}
	w.since = since
	return errs
}
