package otelmonconfig_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.uber.org/goleak"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmonconfig"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// Every test thereby checks that Shutdown leaves no goroutine.
func TestMain(m *testing.M) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {}))
	goleak.VerifyTestMain(m)
}

const (
	errorsMonitor = "  - name: errors\n    expr: P(status=error | route=$g) < 0.5\n"
	slowMonitor   = "  - name: slow\n    expr: P(. duration=over-1s | route=$g) < 0.5\n"
	one           = "monitors:\n" + errorsMonitor
	two           = one + slowMonitor

	// soon is long enough for any change but a loss in place, and patient for that too.
	soon, patient = 1100 * time.Millisecond, 6 * time.Second
)

// service is an observer with a file.
type service struct {
	*otelmontest.Observer
	t    *testing.T
	path string
}

// scenario runs a test on a fake clock, with a service that has started from a file of this text.
func scenario(t *testing.T, text string, test func(*service), opts ...otelmon.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "monitors.yaml")
		write(t, path, text)
		test(start(t, path, opts...))
	})
}

func start(t *testing.T, path string, opts ...otelmon.Option) *service {
	t.Helper()
	return &service{otelmontest.New(t, append(slices.Clip(opts), otelmonconfig.File(path))...), t, path}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// rewrite changes the file in place, and lets time pass.
func (s *service) rewrite(text string, wait time.Duration) {
	write(s.t, s.path, text)
	pass(wait)
}

// replace renames a new file into place, and waits for it to be read.
func (s *service) replace(text string) {
	write(s.t, s.path+".new", text)
	check(s.t, os.Rename(s.path+".new", s.path))
	pass(soon)
}

// serve makes ten requests to /cart, of which one fails, with the event tier=gold.
func (s *service) serve() {
	mux := http.NewServeMux()
	mux.HandleFunc("/cart", func(w http.ResponseWriter, r *http.Request) {
		otelmon.Emit(r.Context(), "priced", attribute.String("tier", "gold"))
		if r.URL.RawQuery == "fail" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	for _, target := range append(slices.Repeat([]string{"/cart"}, 9), "/cart?fail") {
		s.Middleware(mux).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil))
	}
}

func (s *service) wantMonitors(want ...string) {
	s.t.Helper()
	var got []string
	for _, r := range s.Snapshot().Results {
		got = append(got, r.Monitor)
	}
	if got = slices.Compact(got); !slices.Equal(got, want) {
		s.t.Errorf("the monitors are %q, want %q; warnings: %q", got, want, s.Snapshot().Warnings)
	}
}

// wantWarnings wants one warning of the observer for each text, which has it.
func (s *service) wantWarnings(want ...string) {
	s.t.Helper()
	if got := s.Snapshot().Warnings; !slices.EqualFunc(got, want, strings.Contains) {
		s.t.Errorf("the warnings are %q, want %q", got, want)
	}
}

func (s *service) wantThreshold(monitor string, want float64) {
	s.t.Helper()
	if got := s.Result(monitor, "/cart").Threshold; got != want {
		s.t.Errorf("the threshold of %s is %v, want %v", monitor, got, want)
	}
}

func wantRefusal(t *testing.T, want string, opts ...otelmon.Option) {
	t.Helper()
	o, err := otelmon.New(opts...)
	if err == nil {
		check(t, o.Shutdown(context.Background()))
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
