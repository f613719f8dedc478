package otelmonconfig_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestChangesKeepTheCountsOfTermsThatStay(t *testing.T) {
	for name, change := range map[string]func(*service, string){
		"in place":  func(s *service, text string) { s.rewrite(text, soon) },
		"by rename": (*service).replace,
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, one, func(s *service) {
				s.serve()
				change(s, strings.Replace(two, "0.5", "0.2", 1))
				s.serve()
				s.WantCounts("errors", 2, 20, "/cart")
				s.wantThreshold("errors", 0.2)
				s.WantCounts("slow", 0, 10, "/cart")

				change(s, "symbols: [read: request, attribute: tier]\n"+two+"  - {name: gold, expr: P(.* tier=gold)}\n")
				s.serve()
				s.WantCounts("errors", 3, 30, "/cart")
				s.WantCounts("gold", 10, 10)
				s.wantWarnings()
			})
		})
	}
}

func TestChangeOfTheSameSizeAndTime(t *testing.T) {
	scenario(t, one, func(s *service) {
		s.serve()
		before, err := os.Stat(s.path)
		check(s.t, err)
		write(s.t, s.path, strings.Replace(one, "0.5", "0.2", 1))
		check(s.t, os.Chtimes(s.path, before.ModTime(), before.ModTime()))
		pass(soon)
		s.wantThreshold("errors", 0.2)
	})
}

// The kubelet writes a new directory, renames a link to it over ..data, and removes the old one.
func TestConfigMapIsSwapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, old := t.TempDir(), ""
		swap := func(version, text string) {
			check(t, os.Mkdir(filepath.Join(dir, version), 0o700))
			write(t, filepath.Join(dir, version, "monitors.yaml"), text)
			check(t, os.Symlink(version, filepath.Join(dir, "..data_tmp")))
			check(t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
			if old != "" {
				check(t, os.RemoveAll(filepath.Join(dir, old)))
			}
			old = version
			pass(soon)
		}
		swap("..1", one)
		check(t, os.Symlink("..data/monitors.yaml", filepath.Join(dir, "monitors.yaml")))
		s := start(t, filepath.Join(dir, "monitors.yaml"))
		swap("..2", two)
		s.serve()
		s.wantMonitors("errors", "slow")
		swap("..3", strings.TrimSpace(one))
		s.wantMonitors("errors")
		s.WantCounts("errors", 1, 10, "/cart")
		s.wantWarnings()
	})
}

func TestWriterThatPausesAnywhereTakesNothingAway(t *testing.T) {
	const whole = two + "    window: 1h\nsymbols:\n  - read: request\n  - attribute: tier\n"
	scenario(t, whole, func(s *service) {
		s.serve()
		for n := range len(whole) {
			s.rewrite(whole[:n], 4*time.Second)
			s.wantMonitors("errors", "slow")
			s.wantThreshold("slow", 0.5)
			if r := s.Result("slow", "/cart"); r.Window != time.Hour {
				s.t.Fatalf("after %q the window is %v", whole[:n], r.Window)
			}
		}
		s.rewrite(whole, soon)
		s.WantCounts("slow", 0, 10, "/cart")
		s.wantWarnings()
	}, otelmon.WithoutLearning())
}

func TestThresholdThatIsHalfWrittenIsNotJudgedBy(t *testing.T) {
	scenario(t, one, func(s *service) {
		s.serve()
		next := strings.Replace(one, "0.5", "0.05", 1)
		s.rewrite(strings.TrimSuffix(next, "5\n"), 4*time.Second)
		s.wantThreshold("errors", 0.5)
		s.rewrite(next, soon)
		s.wantThreshold("errors", 0.05)
	})
}

func TestReloadsUnderTrafficLoseNoRequest(t *testing.T) {
	scenario(t, one, func(s *service) {
		var clients sync.WaitGroup
		for range 4 {
			clients.Go(func() {
				for range 100 {
					s.serve()
					time.Sleep(100 * time.Millisecond) // and so at the very times of the reloads
				}
			})
		}
		for range 5 {
			s.replace(two + "symbols: [read: request, attribute: tier]\n")
			s.replace(one)
		}
		clients.Wait()
		s.WantCounts("errors", 400, 4000, "/cart")
		s.WantNoWarnings()
	})
}

func TestMonitorIsRemovedInPlaceOnceTheFileRests(t *testing.T) {
	scenario(t, two, func(s *service) {
		s.serve()
		s.rewrite(one, patient)
		s.wantMonitors("errors")
		s.wantWarnings()
		s.rewrite("{}\n", patient)
		s.wantMonitors("errors", "latency")
		s.WantCounts("errors", 1, 10, "/cart")
	})
}

func TestBadFileKeepsTheLastGoodOne(t *testing.T) {
	scenario(t, two, func(s *service) {
		s.serve()
		for text, want := range map[string]string{
			"":                         "the file is empty",
			"---\n# monitors\n":        "the file is empty",
			"monitors: [":              "line 1",
			"monitors:\n\t- name: a\n": "line 2 is indented with a tab",
			"monitors:\n  - name:\u00a0a\n    expr: b\n": "line 2 has a no-break space",
			"```yaml\n" + two:            "line 1 is a fence of Markdown",
			two + "    windw: 1h\n":      `line 6: an entry of monitors has no field "windw"`,
			strings.Repeat("#", 4<<20+1): "larger than the limit",
			one[:len(one)-7]:             "looks half written",
			two[:len(two)-2]:             "looks half written",

			two + "  - {name: a, expr: P(status=error}\n":        "expected",
			two + "  - {name: a, expr: P(colour=red)}\n":         "colour",
			two + "  - name: a\n    expr: P(.* status=eror)\n":   `line 7: monitor "a": no rule gives status=eror`,
			two + "  - {name: a, expr: P(status=error)}\n":       `line 6: monitor "a": P(status=error) can never succeed`,
			two + "symbols: [attribute: tier]\n":                 "route",
			two + "limits: {groups: -1}\n":                       "negative",
			two + "learner: {cpu_share: 2}\n":                    "share of a core",
			two + "learner: {model: missing.json}\n":             "learner.model: open missing.json",
			two + "sequences: {key: user}\n":                     "a change of sequences needs a restart",
			two + "learner: {disabled: true}\n":                  "a change of learner.disabled needs a restart",
			two + "contrast: [tier]\nrules_only: true\n":         "a change of contrast, rules_only needs a restart",
			one + "limits: {groups: 5}\nlearner: {growth: 7d}\n": "a change of learner.growth, limits.groups needs a restart",
		} {
			s.rewrite(text, patient)
			s.wantMonitors("errors", "slow")
			s.wantWarnings(want)
			s.rewrite(two, soon)
			s.wantWarnings()
		}
		check(s.t, os.Remove(s.path))
		pass(soon)
		s.wantWarnings("monitors.yaml was not reloaded")
		s.replace(one)
		s.wantWarnings()
		s.WantCounts("errors", 1, 10, "/cart")
	}, otelmon.WithLearning(otelmon.Learning{Tolerance: 2}))
}

func TestSettingThatGoesNeedsARestartToo(t *testing.T) {
	scenario(t, one+"limits: {groups: 5}\n", func(s *service) {
		s.replace(one)
		s.wantWarnings("a change of limits.groups needs a restart")
	})
}

func TestBadFileIsOnThePageAndLoggedOnce(t *testing.T) {
	var mu sync.Mutex
	var logged []string
	defer otel.SetErrorHandler(otel.GetErrorHandler())
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		mu.Lock()
		defer mu.Unlock()
		logged = append(logged, err.Error())
	}))
	scenario(t, one, func(s *service) {
		s.rewrite("<script>: 1\n", time.Minute)
		page := httptest.NewRecorder()
		s.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
		if body := page.Body.String(); !strings.Contains(body, "has no field &#34;&lt;script&gt;") {
			s.t.Errorf("the page lacks the error:\n%s", body)
		}
	})
	if len(logged) != 1 || !strings.Contains(logged[0], "has no field") {
		t.Errorf("logged %q", logged)
	}
}

func TestNothingIsReadAfterShutdown(t *testing.T) {
	scenario(t, one, func(s *service) {
		s.serve()
		s.rewrite(two, soon/2)
		check(s.t, s.Shutdown(context.Background()))
		pass(time.Minute)
		s.wantMonitors("errors")
		s.wantWarnings()
	})
}

func TestRelativePathOutlivesAChangeOfDirectory(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	synctest.Test(t, func(t *testing.T) {
		write(t, "m.yaml", one)
		s := start(t, "m.yaml")
		check(t, os.Chdir("..")) //nolint:usetesting // the test's own Chdir undoes it
		s.path = filepath.Join(dir, "m.yaml")
		s.replace(two)
		s.serve()
		s.wantMonitors("errors", "slow")
	})
}
