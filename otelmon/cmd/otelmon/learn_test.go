package main

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/pfsa"
)

type learnJSON struct {
	States, Symbols int
	EntropyRate     float64 `json:"entropy_rate"`
}

// binary returns one line of n symbols from a machine whose two states give 0 with
// probability 0.85 and 0.25.
func binary(n int, seed uint64, next func(state, symbol int) int) string {
	rng := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	for state := 0; n > 0; n-- {
		symbol := 0
		if rng.Float64() >= []float64{0.85, 0.25}[state] {
			symbol = 1
		}
		b.WriteString(strconv.Itoa(symbol) + " ")
		state = next(state, symbol)
	}
	return b.String() + "\n"
}

func lastSymbol(_, symbol int) int { return symbol }

func TestLearnAndScoreAStream(t *testing.T) {
	// The machine spends 5/8 of its time in the first state.
	entropy := func(p float64) float64 { return -p*math.Log2(p) - (1-p)*math.Log2(1-p) }
	rate := (5*entropy(0.85) + 3*entropy(0.25)) / 8

	dir := t.TempDir()
	model, dot := filepath.Join(dir, "m.json"), filepath.Join(dir, "m.dot")
	got := objects[learnJSON](t, succeed(t, "learn", "--stream", "--json", "-o", model, "--dot", dot, file(t, "a.txt", binary(50000, 1, lastSymbol))).stdout)[0]
	if got.States != 2 || got.Symbols != 50000 || !(math.Abs(got.EntropyRate-rate) <= 0.02) {
		t.Errorf("got %+v, want an entropy rate near %.3f", got, rate)
	}
	saved, _ := os.ReadFile(model)
	automaton, err := pfsa.Read(strings.NewReader(string(saved)))
	if drawing, _ := os.ReadFile(dot); err != nil || automaton.States() != got.States || string(drawing) != automaton.DOT() {
		t.Errorf("the model or its drawing differs from the summary: %v", err)
	}

	fresh := file(t, "b.txt", binary(20000, 2, lastSymbol))
	score := objects[scoreJSON](t, succeed(t, "score", "--stream", "--json", "--model", model, fresh).stdout)
	if len(score) != 1 || score[0].Symbols != 20000 || !(math.Abs(float64(score[0].Bits)/20000-rate) <= 0.03) || score[0].Drift {
		t.Errorf("got %+v", score)
	}
	contains(t, otelmon("", "score", "--model", model, fresh).stderr, "learned with --stream")
}

func TestScoreSequences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var normal strings.Builder
	for range 3000 {
		normal.WriteString([]string{"open pay\n", "open leave\n"}[rng.IntN(2)])
	}
	model := filepath.Join(t.TempDir(), "m.json")
	contains(t, succeed(t, "learn", "-o", model, file(t, "a.txt", normal.String())).stdout, "6000, of which 3 are distinct")

	today := file(t, "b.txt", "open pay\n\nopen crash pay\nopen\n"+strings.Repeat("open leave\n", 300))
	got := objects[scoreJSON](t, succeed(t, "score", "--json", "--model", model, today).stdout)
	if usual := got[0]; !(math.Abs(float64(usual.Bits)-1) <= 0.1) || usual.Anomalous || usual.Drift || usual.Symbols != 2 {
		t.Errorf("a usual sequence: %+v", usual)
	}
	if unseen := got[1]; !unseen.Anomalous || unseen.Bits < 5 || unseen.Step != 2 || unseen.Line != 3 {
		t.Errorf("an unseen symbol: %+v", unseen)
	}
	if !got[2].Anomalous || len(got) != 303 || !got[302].Drift {
		t.Errorf("an early end: %+v; the last of %d: %+v", got[2], len(got), got[len(got)-1])
	}
	contains(t, succeed(t, "score", "--model", model, today).stdout, "step 2: crash", "step 2: END", "Drift came on", "open -> leave")
	contains(t, succeed(t, "score", "--model", model, file(t, "c.txt", "x y\n")).stderr, "none of the model's symbols")
}

func TestFailedLearningKeepsTheOldModel(t *testing.T) {
	var ids strings.Builder
	for i := range maxDistinct + 1 {
		ids.WriteString(strconv.Itoa(i) + "\n")
	}
	model := file(t, "m.json", "old")
	got := otelmon(ids.String(), "learn", "--format", "lines", "-o", model, "-")
	contains(t, got.stderr, "standard input:50001: there are more than the limit of 50000 distinct symbols")
	left, _ := os.ReadDir(filepath.Dir(model))
	if kept, _ := os.ReadFile(model); got.status != exitBad || string(kept) != "old" || len(left) != 1 {
		t.Errorf("status %d, model %q, files %v", got.status, kept, left)
	}
}
