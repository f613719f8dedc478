package otelmon

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Symbol writes key=value as an expression needs it, with quotes where they
// matter, or a bare word if key is "". Use it to put any text in an expression.
func Symbol(key, value string) string {
	if key == "" {
		return markov.Quote(value)
	}
	return markov.Quote(key) + "=" + markov.Quote(value)
}

// Conversion holds if at least this share of the sequences that show the symbol
// from later show to. Each counts once, however often it shows from; with
// [Per], that is once a visitor. Write the symbols as in an expression: see
// [Symbol].
func Conversion(name, from, to string, share float64, opts ...MonitorOption) Option {
	return WithMonitor(name, fmt.Sprintf("P(.* %s | first %s) >= %s", to, from, number(share)), opts...)
}

// Objective marks a monitor as a service level objective. It must compare one term
// with a share, as "P(status=error | route=$g) <= 0.001" does. The shipped alerts
// then go by how fast it burns its error budget on all replicas together, and not
// by each replica's verdict.
func Objective() MonitorOption { return func(m *monitorConfig) { m.Objective = true } }

// ErrorObjective is an [Objective] with a result for each route, which holds if at
// least this share of its requests, such as 0.999, end without an error. It adds
// [Entry] if there is no rule, else [Route] if none gives the key route, and a rule with
// the key request_status and the values ok and error.
func ErrorObjective(name string, share float64, opts ...MonitorOption) Option {
	status := rules.Rule{Source: rules.Status, EntryOnly: true, Key: "request_status"}
	return routeObjective(name, status, "ok", "error", share, opts)
}

// LatencyObjective is an [Objective] with a result for each route, which holds if at
// least this share of its requests take no longer than limit. It adds the route as
// [ErrorObjective] does, and a rule with a key such as latency_250ms and the values met
// and missed.
func LatencyObjective(name string, limit time.Duration, share float64, opts ...MonitorOption) Option {
	if limit <= 0 {
		return func(c *config) { c.fail(errors.New("LatencyObjective: the limit must be positive")) }
	}
	latency := rules.Rule{Source: rules.Duration, EntryOnly: true, Bounds: []float64{float64(limit)}}
	labels := latency.Labels()
	latency.Key = "latency_" + strings.TrimPrefix(labels[0], "upto-")
	latency.Map = map[string]string{labels[0]: "met", labels[1]: "missed"}
	return routeObjective(name, latency, "met", "missed", share, opts)
}

// routeObjective wants a rule to give the value good in a share of each route's requests.
func routeObjective(name string, rule rules.Rule, good, bad string, share float64, opts []MonitorOption) Option {
	// The trial ends at this request's own symbol, whatever other rules give before it.
	expr := fmt.Sprintf("P([^%s]* %s | route=$g) >= %s", Symbol(rule.Key, bad), Symbol(rule.Key, good), number(share))
	return ready(name, expr, append(perRequest(opts), Objective()), rules.Rule{Source: rules.Route}, rule)
}

// RetrySuccess holds if at least this share of retries succeed. A retry is an
// attempt that follows a failed one in its request, so a failure after which the
// caller gives up does not count against it. key is that of a rule such as
// Result("Charge").As("pay"), whose values are ok and error.
func RetrySuccess(name, key string, share float64, opts ...MonitorOption) Option {
	ok, failed := Symbol(key, "ok"), Symbol(key, "error")
	return WithMonitor(name, fmt.Sprintf("P([^%[2]s]* %[1]s | %[2]s) / P(.* [%[1]s %[2]s] | %[2]s) >= %[3]s", ok, failed, number(share)), perRequest(opts)...)
}

// perRequest is for recipes about single requests, which the default key must not change.
func perRequest(opts []MonitorOption) []MonitorOption {
	return append([]MonitorOption{PerRequest()}, opts...)
}

func number(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// ready declares a monitor with the rules that it needs.
func ready(name, expr string, opts []MonitorOption, needs ...rules.Rule) Option {
	return func(c *config) {
		WithMonitor(name, expr, opts...)(c)
		c.implied = append(c.implied, needs)
	}
}

// impliedRules are, for each ready-made monitor, the rules that it needs.
type impliedRules [][]rules.Rule

// addTo returns a list with the rules whose keys it lacks. An empty list is [Entry] for an
// objective by route.
func (implied impliedRules) addTo(list []rules.Rule) []rules.Rule {
	if len(list) == 0 && slices.ContainsFunc(implied, func(needs []rules.Rule) bool { return needs[0].Source == rules.Route }) {
		list = rules.Request() // as without any option, so that a first objective takes no symbol away
	}
	for _, needs := range implied {
		list = rules.Supply(list, needs, (*rules.Rule).SameKey)
	}
	return list
}
