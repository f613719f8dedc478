package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const (
	errorRate  = 0.05
	canaryRate = 0.2
	// window is the longest for which rules are evaluated every second.
	window = "239s"
)

type replica struct {
	exampletest.Example
	t *testing.T
}

func start(t *testing.T, program string, seed int, args ...string) *replica {
	t.Helper()
	p := exampletest.Start(t, nil, program, append([]string{"-addr=127.0.0.1:0", fmt.Sprint("-seed=", seed), fmt.Sprint("-errors=", errorRate)}, args...)...)
	return &replica{exampletest.Example{Process: p, Addr: p.Await(`http://(\S+)/metrics\n`)}, t}
}

func (r *replica) request(n int) {
	r.t.Helper()
	var clients errgroup.Group
	clients.SetLimit(http.DefaultMaxIdleConnsPerHost)
	for range n {
		clients.Go(func() error {
			response, err := http.Get("http://" + r.Addr + "/checkout")
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	}
	if err := clients.Wait(); err != nil {
		r.t.Fatal(err)
	}
}

// kill gives the replica no chance to shut down.
func (r *replica) kill() {
	r.t.Helper()
	pid, _ := strconv.Atoi(r.Await(`Process (\d+) `))
	process, err := os.FindProcess(pid)
	if err == nil {
		err = process.Kill()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.Wait(-1)
	http.DefaultClient.CloseIdleConnections()
}

// printRules runs the command for each list of arguments, and returns the files.
func printRules(t *testing.T, calls ...[]string) (files []string) {
	t.Helper()
	dir := t.TempDir()
	program := filepath.Join(dir, "otelmon.exe")
	if out, err := exec.Command("go", "build", "-C", testenv.Root(), "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./otelmon/cmd/otelmon").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, args := range calls {
		cmd := exec.Command(program, append([]string{"rules", "--window", window}, args...)...)
		cmd.Stderr = os.Stderr
		text, err := cmd.Output()
		files = append(files, filepath.Join(dir, fmt.Sprintf("%d.yml", i)))
		if err == nil {
			err = os.WriteFile(files[i], text, 0o600)
		}
		if err != nil {
			t.Fatal(args, err)
		}
	}
	return files
}

// pooled returns otelmon's own result on the sum of saved states.
func pooled(t *testing.T, states ...string) markov.Result {
	t.Helper()
	var readers []io.Reader
	for _, state := range states {
		readers = append(readers, strings.NewReader(state))
	}
	var sum bytes.Buffer
	if err := otelmon.MergeStates(&sum, readers...); err != nil {
		t.Fatal(err)
	}
	mon, err := otelmon.New(otelmon.WithSymbols(otelmon.Status().OnEntry()), otelmon.WithMonitor("errors", "P(status=error)"), otelmon.WithState(&sum))
	if err != nil {
		t.Fatal(err)
	}
	defer mon.Shutdown(t.Context()) //nolint:errcheck // it has no file to save
	result, _ := mon.Snapshot().Result("errors")
	return result
}

type server struct {
	*exampletest.Prometheus
	t *testing.T
}

// counted is a condition: that the rules have summed n trials into a result, and
// have reached the verdict in the same evaluation.
func counted(labels string, n int) string {
	const result = "otelmon_rules, job, instance"
	counts := `otelmon_work:counts{count=~"success|failure"}`
	return fmt.Sprintf("timestamp(otelmon_fleet:verdict{%[1]s}) >= on (%[2]s) max by (%[2]s) (timestamp(%[3]s)) and on (%[2]s) sum by (%[2]s) (%[3]s) == %[4]d",
		labels, result, counts, n)
}

func (s server) value(name, labels string) float64 {
	s.t.Helper()
	samples := s.Query("otelmon_fleet:" + name + "{" + labels + "}")
	if len(samples) != 1 {
		s.t.Fatalf("%s{%s} is %v, want one series", name, labels, samples)
	}
	return float64(samples[0].Value)
}

// width returns that of an interval, which must hold the truth.
func (s server) width(labels string, truth float64) float64 {
	s.t.Helper()
	lower, upper := s.value("lower", labels), s.value("upper", labels)
	s.t.Logf("%s: [%.4f, %.4f]", labels, lower, upper)
	if truth < lower || upper < truth {
		s.t.Errorf("that misses %v", truth)
	}
	return upper - lower
}

// wantHealthy fails if any rule's last evaluation did.
func (s server) wantHealthy() {
	s.t.Helper()
	groups, err := s.API.Rules(s.t.Context(), nil)
	if text := fmt.Sprintf("%+v", groups); err != nil || strings.Contains(text, "Health:err") || !strings.Contains(text, "Health:ok") {
		s.t.Errorf("%v: %.5000s", err, text)
	}
}

func TestThreeReplicasOfWhichOneIsKilled(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "prometheus")
	const expr = "P(status=error) <= 0.08"
	program := exampletest.Build(t, "fleet")
	large, middle, small, other := start(t, program, 1), start(t, program, 2), start(t, program, 3), start(t, program, 4, "-errors=1")
	large.request(1000) // before its first scrape
	prom := server{exampletest.StartPrometheus(t,
		map[string][]string{"shop": {large.Addr, middle.Addr, small.Addr}, "other": {other.Addr}},
		printRules(t, []string{"-e", expr}, []string{"-e", expr, "--by", "instance"})...), t}
	const fleet = `job="shop",instance=""`

	other.request(500)
	large.request(2000)
	middle.request(600)
	small.request(400)
	prom.Await(counted(fleet, 4000))
	firstLife := middle.Get("/state")
	middle.kill()
	// The new counters pass the old ones at once, so their values show no restart.
	middle = start(t, program, 5, "-addr="+middle.Addr)
	middle.request(1400)

	conditions, each := []string{counted(fleet, 5400)}, map[string]int{large.Addr: 3000, middle.Addr: 2000, small.Addr: 400}
	for addr, n := range each {
		conditions = append(conditions, counted(fmt.Sprintf("instance=%q", addr), n))
	}
	prom.Await(conditions...)
	width := prom.width(fleet, errorRate)
	for addr := range each {
		if alone := prom.width(fmt.Sprintf("instance=%q", addr), errorRate); alone <= width {
			t.Errorf("the fleet's interval is %v wide, and that of %s only %v", width, addr, alone)
		}
	}
	own := pooled(t, large.Get("/state"), firstLife, middle.Get("/state"), small.Get("/state"))
	ratio := width / (own.Upper - own.Lower)
	t.Logf("otelmon on the pooled counts: [%.4f, %.4f]; the fleet's is %.2f times as wide", own.Lower, own.Upper, ratio)
	if ratio > 1.5 {
		t.Error("that is over 1.5")
	}
	if got := prom.value("estimate", fleet); got != own.Estimate {
		t.Errorf("the estimate is %v, and %v from the pooled counts", got, own.Estimate)
	}
	if got := prom.value("verdict", fleet); got != 1 {
		t.Errorf("the verdict is %v", got)
	}
	prom.wantHealthy()
}

func TestACanaryAgainstStable(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "prometheus")
	const expr = "P(status=error | service_version=canary) - P(status=error | service_version=stable) <= 0.06"
	program := exampletest.Build(t, "fleet")
	replicas := map[string][]*replica{
		"bad":   {start(t, program, 1), start(t, program, 2, "-version=canary", fmt.Sprint("-errors=", canaryRate))},
		"good":  {start(t, program, 3), start(t, program, 4, "-version=canary")},
		"keyed": {start(t, program, 5, "-keyed"), start(t, program, 6, "-version=canary", "-keyed")},
	}
	jobs := map[string][]string{}
	for job, versions := range replicas {
		jobs[job] = []string{versions[0].Addr, versions[1].Addr}
	}
	prom := server{exampletest.StartPrometheus(t, jobs, printRules(t, []string{"--label", "service_version", "-e", expr})...), t}
	for _, job := range []string{"bad", "good"} {
		replicas[job][0].request(4000)
		replicas[job][1].request(2000)
	}

	prom.Await(counted(`job="bad"`, 6000), counted(`job="good"`, 6000),
		`ALERTS{alertname="OtelmonFleetViolated",alertstate="firing",job="bad"}`,
		`ALERTS{alertname="OtelmonFleetWithheld",alertstate="firing",job="keyed",reason="keyed"}`)
	prom.width(`job="bad"`, canaryRate-errorRate)
	prom.width(`job="good"`, 0)
	if bad, good := prom.value("verdict", `job="bad"`), prom.value("verdict", `job="good"`); bad != -1 || good != 1 {
		t.Errorf("the verdicts are %v for the bad canary and %v for the good one", bad, good)
	}
	if got := prom.Query(`{__name__=~"otelmon_fleet:(estimate|lower|upper|verdict)",job="keyed"} or ALERTS{job="good",alertstate="firing"}`); len(got) > 0 {
		t.Errorf("there should be none of %v", got)
	}
	prom.wantHealthy()
}
