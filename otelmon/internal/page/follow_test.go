package page

import (
	"fmt"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func TestBandsFollowMonitorsThatComeAndGo(t *testing.T) {
	h := NewHistory(1, 1000)
	stays := markov.Result{Monitor: "stays", Expr: "P(a)"}
	for at := range int64(5000) {
		h.Add(at, []markov.Result{stays, {Monitor: fmt.Sprint("m", at/10), Group: "g"}, {Monitor: fmt.Sprint("n", at/10)}})
	}
	if len(h.bands) != 3 || len(h.courses) != 3 {
		t.Errorf("three monitors have %d bands and %d courses", len(h.bands), len(h.courses))
	}
	if old, young := h.bands[Series{Monitor: "stays"}], h.bands[Series{Monitor: "n499"}]; old[0].At != 0 || len(old) > maxLooks || len(young) != 10 {
		t.Errorf("the old monitor has %d points from %d, and the young one %d", len(old), old[0].At, len(young))
	}

	for name, change := range map[string]func(*markov.Result){
		"expression": func(r *markov.Result) { r.Expr = "P(b)" },
		"window":     func(r *markov.Result) { r.Window = 1e9 },
		"sequences":  func(r *markov.Result) { r.Sequences = "key" },
	} {
		h, changed := NewHistory(1, 1000), stays
		change(&changed)
		h.Add(1, []markov.Result{stays})
		if band := h.Bands(2, []markov.Result{changed})[Series{Monitor: "stays"}]; len(band) != 1 {
			t.Errorf("with another %s, the band goes on: %v", name, band)
		}
	}
}
