package series

import (
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Exemplars has the series of the metric [Examples], which is there to carry exemplars. The
// zero value has none. It is not safe for concurrent use.
type Exemplars struct{ byResult map[[2]string]*Exemplar }

// Exemplar is a series of [Examples], with its newest trace.
type Exemplar struct {
	Point
	Trace trace.TraceID
	// Fresh says that the trace is new since the last call of Next, and has added 1 to the value.
	Fresh bool
}

// Next returns the series of the results that have had an example with a sampled trace. Like
// an SDK it forgets none, and so stops taking new ones at the limit.
func (x *Exemplars) Next(results []markov.Result, limit int) (list []Exemplar) {
	if x.byResult == nil {
		x.byResult = map[[2]string]*Exemplar{}
	}
	for i := range results {
		r := &results[i]
		var newest trace.TraceID
		if at := slices.IndexFunc(r.Examples, func(e markov.Example) bool { return e.TraceID != "" && !e.NotSampled }); at >= 0 {
			newest, _ = trace.TraceIDFromHex(r.Examples[at].TraceID) // it was written from one
		}
		key := [2]string{r.Monitor, r.Group}
		if x.byResult[key] == nil && newest.IsValid() && len(x.byResult) < limit {
			x.byResult[key] = &Exemplar{Point: Point{Metric: Examples, Attributes: identity(r)}}
		}
		if e := x.byResult[key]; e != nil {
			if e.Fresh = newest.IsValid() && newest != e.Trace; e.Fresh {
				e.Trace, e.Value = newest, e.Value+1
			}
			list = append(list, *e)
		}
	}
	return list
}
