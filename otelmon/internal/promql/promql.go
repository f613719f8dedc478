// Package promql prints monitors as Prometheus rules, which sum the trials of
// many replicas over a window and compute an interval and a verdict from them.
// docs/fleet.md has the formulas and what they promise.
//
// A monitor is one rule group, whose rules Prometheus evaluates in order:
// counts.go and groups.go sum the trials, bound.go bounds each term with effect.go
// and edge.go, arithmetic.go bounds the expression, and results.go publishes and alerts.
package promql

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// DefaultWindow is the window of a monitor that has none.
const DefaultWindow = time.Hour

// Options say which replicas are summed, and how they are told apart.
type Options struct {
	// Selectors hold PromQL label matchers, such as `job="shop",env!="test"`.
	Selectors []string
	// By are the labels whose values each get a result. So do those of job,
	// unless PoolJobs is set or job is among Labels.
	By       []string
	PoolJobs bool
	// Labels are the keys that stand for Prometheus labels in a condition. With
	// "version", P(error | version=canary) is P(error) on the canary's replicas.
	Labels []string
	// Sticky declares that all requests of a key reach one replica.
	Sticky bool
	// Symbols describes the replicas' sequences, to check expressions against.
	Symbols count.Config
}

const header = `# Prometheus rules from "otelmon rules", described in otelmon's docs/fleet.md.
# The results are otelmon_fleet:estimate, :lower, :upper and :verdict.
# Do not reorder or split a group: each rule reads those before it.
`

// Rules returns a Prometheus rule file with a group for each monitor.
func Rules(specs []markov.Spec, opts Options) ([]byte, error) {
	fleet, err := newFleet(opts)
	if err != nil {
		return nil, err
	}
	var file struct{ Groups []*group }
	named, unused := map[string]bool{}, slices.Clone(opts.Labels)
	for _, spec := range specs {
		spec.Name = cmp.Or(spec.Name, spec.Expr)
		spec.Window = cmp.Or(spec.Window, DefaultWindow)
		spec.Confidence = cmp.Or(spec.Confidence, count.DefaultConfidence)
		if named[spec.Name] {
			return nil, fmt.Errorf("monitor %q is given twice", spec.Name)
		}
		named[spec.Name] = true
		m, err := newMonitor(spec, fleet)
		if err != nil {
			return nil, err
		}
		unused = slices.DeleteFunc(unused, m.names)
		file.Groups = append(file.Groups, m.rules())
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("no condition names the label %s, as P(a | %[1]s=value) would; for a result a value, use --by", unused[0])
	}
	return encode(file)
}

func encode(file any) ([]byte, error) {
	out := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(file); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// rules returns the monitor's group.
func (m *monitor) rules() *group {
	// Files that differ in anything can be loaded side by side.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v %v %q %q %q %v",
		m.Spec.Name, m.tree, m.Window, m.Confidence, m.selector, m.by, m.labels, m.sticky))
	id := fmt.Sprintf("%x", sum[:6])
	m.group = &group{Name: "otelmon " + id + " " + m.Spec.Name, Interval: duration(m.interval()), id: id}

	gains := m.gains()
	withheld := m.withhold(gains)
	counts := m.count(gains, withheld)
	m.present = m.complete(counts)
	m.boundTerms(counts)
	m.publish(m.enclose(m.quantity))
	m.warn(withheld)
	return m.group
}

// interval is the time between evaluations. It stays well under the five minutes
// for which Prometheus shows a sample.
func (m *monitor) interval() time.Duration {
	return min(max(m.Window/120, time.Second), 2*time.Minute).Truncate(time.Second)
}
