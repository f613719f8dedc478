// Package otelmonconfig gives a service its rules and monitors from a YAML file, so that a
// new question needs no deploy:
//
//	mon, err := otelmon.New(otelmonconfig.File("/etc/otelmon/monitors.yaml"))
//
// The command and the Collector connector read the same YAML, so `otelmon eval --config`
// tries a file on a recording first:
//
//	symbols:
//	  - read: request
//	monitors:
//	  - name: errors
//	    expr: P(status=error | route=$g) < 0.01
//
// docs/configuration.md describes the fields, and schema.json, beside this package's source,
// describes them to an editor.
package otelmonconfig

import (
	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// File reads a YAML file, and follows its changes until the observer is shut down.
// [otelmon.New] fails if the file is missing or has a mistake. If neither the file nor the
// program has a rule, the rule is [otelmon.Entry], and if they have no monitor either, the
// monitors are those of New with no options.
//
// A change of symbols or monitors is in force within about a second, whether the file is
// rewritten, renamed into place, or swapped as a Kubernetes ConfigMap is. Terms that stay keep
// their counts. A file that is rewritten in place and has lost a rule, a monitor or its last line
// break may be half written, so it must first stay the same for five seconds.
//
// A change is taken whole or not at all. The last good version stays in force while the file
// is missing, is empty, has a mistake, or changes any other field, which needs a restart. The
// metric otelmon.config.ok is then 0, and the reason is in [otelmon.Snapshot] Warnings, on the
// page, and goes to OTel's error handler.
//
// The program's own options and [otelmon.Observer.SetMonitor] work beside the file. Where both
// give a monitor of one name, a rule for the same thing, or one setting, the program wins. A
// warning says so, and also names the fields that only the connector has.
func File(path string) otelmon.Option {
	return option[otelmon.Option](func(c *live.Config, implied func([]rules.Rule) []rules.Rule) (func(*live.Source), error) {
		r := &reloader{program: program{*c, implied}}
		var err error
		*c, err = r.start(path)
		return r.check, err
	})
}

// starter is what an observer asks of a file. Package otelmon describes it.
type starter = func(*live.Config, func([]rules.Rule) []rules.Rule) (func(*live.Source), error)

// option makes an option, whose argument has a type that only package otelmon can name.
func option[Option ~func(C), C interface{ SetFile(starter) }](start starter) Option {
	return func(c C) { c.SetFile(start) }
}
