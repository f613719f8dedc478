package promql

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// step is the time between scrapes, and between evaluations, of a bench.
const step = 30 * time.Second

// bench runs printed rules in Prometheus's own engine, with promtool.
type bench struct {
	t      *testing.T
	files  [][]byte
	series []map[string]string
	exprs  []map[string]any
	alerts []map[string]any
	born   map[string]bool
	at     time.Duration // when expectations are checked
	delta  float64       // of the monitors whose counts are checked
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	return &bench{t: t, born: map[string]bool{}, delta: hourly}
}

// load adds a rule file. Monitors without a window get one of an hour.
func (b *bench) load(opts Options, specs ...markov.Spec) {
	b.t.Helper()
	text, err := Rules(specs, opts)
	if err != nil {
		b.t.Fatal(err)
	}
	b.files = append(b.files, text)
}

func specs(exprs ...string) (list []markov.Spec) {
	for _, expr := range exprs {
		list = append(list, markov.Spec{Expr: expr})
	}
	return list
}

// scrape is what a replica shows of a term at one time.
type scrape struct {
	tally
	started float64 // of the run
	born    float64 // of the term's series, if that was later
	down    bool    // the scrape failed, so the series are stale
	silent  bool    // nothing came, as when a replica stops pushing
}

// steady is a replica that began at time zero, and has these counts at once.
func steady(c tally) []scrape { return []scrape{{tally: c}} }

// add exports a series, which has no sample while its value is absent.
func (b *bench) add(metric, labels string, scrapes []scrape, value func(scrape) float64) {
	var values []string
	shown := false
	for _, s := range scrapes {
		switch {
		case s.silent, !shown && (s.down || math.IsNaN(value(s))):
			values = append(values, "_")
		case s.down, math.IsNaN(value(s)):
			values = append(values, "stale")
		default:
			values, shown = append(values, fmt.Sprintf("%.0f", value(s))), true
		}
	}
	if shown {
		b.series = append(b.series, map[string]string{"series": metric + "{" + labels + "}", "values": strings.Join(values, " ")})
	}
}

// replica exports a term under a monitor of its own.
func (b *bench) replica(labels, term string, scrapes []scrape) {
	b.term(labels, is("monitor", term), "request", term, scrapes)
}

// term exports a term as package series does. Runs are named after the replica,
// less a label role, which stands for what a target may change.
func (b *bench) term(replica, result, sequence, term string, scrapes []scrape) {
	labels := replica + "," + result + "," + is("term", term)
	b.add(trialsMetric, labels+`,outcome="success"`, scrapes, func(s scrape) float64 { return s.s })
	lives := map[[2]float64]bool{}
	for _, s := range scrapes {
		lives[[2]float64{s.started, s.born}] = true
	}
	process, _, _ := strings.Cut(replica, ",role=")
	for life := range lives {
		id := is("run", fmt.Sprint(process, life[0])) + "," + is("life", fmt.Sprint(life[1]))
		during := func(sparse bool, value func(scrape) float64) func(scrape) float64 {
			return func(s scrape) float64 {
				if life != [2]float64{s.started, s.born} || sparse && value(s) == 0 {
					return absent
				}
				sparse = false
				return value(s)
			}
		}
		if series := replica + "," + id; !b.born[series] {
			b.born[series] = true
			b.add(bornMetric, series, scrapes, during(false, func(s scrape) float64 { return cmp.Or(s.born, s.started) }))
		}
		for kind, value := range map[string]func(scrape) float64{
			"success": func(s scrape) float64 { return s.s }, "failure": func(s scrape) float64 { return s.f },
			"lost": func(s scrape) float64 { return s.lost }, "doubted": func(s scrape) float64 { return s.doubted },
			"overdue": func(s scrape) float64 { return s.overdue }, "ss": func(s scrape) float64 { return s.ss - s.s },
			"sn": func(s scrape) float64 { return s.sn - s.s }, "nn": func(s scrape) float64 { return s.nn - s.s - s.f },
		} {
			b.add(settledMetric, strings.Join([]string{labels, id, is("sequence", sequence), is(countLabel, kind)}, ","),
				scrapes, during(kind != "success" && kind != "failure", value))
		}
	}
}

var absent = math.NaN()

// want expects one series with this value, or none if it is not finite.
func (b *bench) want(series string, value float64) {
	offenders := series
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		offenders = fmt.Sprintf("%[1]s unless abs(%[1]s - %[2]s) <= %[3]g or absent(count(%[1]s) == 1)", series, number(value), 1e-11+1e-6*math.Abs(value))
	}
	b.exprs = append(b.exprs, map[string]any{"expr": offenders, "eval_time": duration(b.at)})
}

func (b *bench) wantInterval(labels string, i interval) {
	b.want("otelmon_fleet:lower{"+labels+"}", i.lo)
	b.want("otelmon_fleet:upper{"+labels+"}", i.hi)
}

func (b *bench) wantNoResult(labels string) {
	b.want(`{__name__=~"otelmon_fleet:(estimate|lower|upper|verdict)",`+labels+"}", absent)
}

func (b *bench) wantAlert(name, labels string, value float64) {
	b.want(`ALERTS{alertstate="firing",alertname="OtelmonFleet`+name+`",`+labels+"}", value)
}

func (b *bench) run() {
	b.t.Helper()
	promtool, dir := testenv.Program(b.t, "promtool"), b.t.TempDir()
	write := func(name string, text []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			b.t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	var files []string
	for i, text := range b.files {
		files = append(files, write(fmt.Sprintf("rules%d.yml", i), text))
	}
	test, err := yaml.Marshal(map[string]any{
		"rule_files": files, "evaluation_interval": duration(step),
		"tests": []any{map[string]any{"interval": duration(step), "input_series": b.series, "promql_expr_test": b.exprs, "alert_rule_test": b.alerts}},
	})
	if err != nil {
		b.t.Fatal(err)
	}
	for _, args := range [][]string{append([]string{"check", "rules", "--lint-fatal"}, files...), {"test", "rules", write("test.yml", test)}} {
		if out, err := exec.Command(promtool, args...).CombinedOutput(); err != nil {
			b.t.Errorf("promtool %s: %v\n%.6000s", args[0], err, out)
		}
	}
}
