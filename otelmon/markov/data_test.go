package markov

import (
	"os"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// The counts come from a separate implementation.
func TestPublicStreams(t *testing.T) {
	for _, c := range []struct {
		file, expr        string
		successes, trials int64
	}{
		{"snoqualmie", "P(1 | 0)", 123, 309},
		{"snoqualmie", "P(1 | 1)", 643, 771},
		{"old-faithful", "P(S | L L)", 35, 89},
		{"old-faithful", "P(S | S L)", 69, 104},
		{"onegin", "P(V | V)", 1107, 8639},
		{"onegin", "P(V | C)", 7532, 11360},
	} {
		data, err := os.ReadFile(testenv.Data(t, "streams/"+c.file+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		m, err := NewMonitor(Config{Stream: true}, Spec{Expr: c.expr})
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			s := m.Begin()
			s.Observe(strings.Fields(line)...)
			s.End()
		}
		if got := m.Result().Terms[0].Used; got.Successes != c.successes || got.Failures != c.trials-c.successes || got.Pending+got.Lost != 0 {
			t.Errorf("%s in %s: got %v, want %d of %d", c.expr, c.file, got, c.successes, c.trials)
		}
	}
}
