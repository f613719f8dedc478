package baseline

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/pfsa"
)

func written(tb testing.TB, b *Baseline) []byte {
	tb.Helper()
	var file bytes.Buffer
	check(tb, b.Write(&file))
	return file.Bytes()
}

func fixture(tb testing.TB) []byte {
	tb.Helper()
	data, err := os.ReadFile("testdata/model-v1.json")
	check(tb, err)
	return data
}

func TestFileJudgesAsTheOriginal(t *testing.T) {
	for _, tr := range []traffic{shopTraffic, parityTraffic} {
		b, next := tr.train(t, 1, 1000)
		data := written(t, b)
		if again, _ := tr.train(t, 1, 1000); !bytes.Equal(written(t, again), data) {
			t.Errorf("%s: the same corpus gave another file", tr.name)
		}
		read, err := Read(bytes.NewReader(data))
		check(t, err)
		one, other := judgeOf(t, b, Rates{}), judgeOf(t, read, Rates{})
		for i := range 1000 {
			if i == 500 {
				next = coin.start(random(1))
			}
			unit := next(nil)
			got, want := other.Score(unit), one.Score(unit)
			if !(math.Abs(got.Bits-want.Bits) <= 1e-9) || got.Anomalous != want.Anomalous || got.Drift != want.Drift {
				t.Fatalf("%s, unit %d: %+v, want %+v", tr.name, i, got, want)
			}
		}
		if a, err := pfsa.Read(bytes.NewReader(data)); err != nil || a.States() != b.Automaton().States() {
			t.Errorf("%s: package pfsa does not read the file: %v", tr.name, err)
		}
	}
}

// The fixture is of 2,000 sequences: "a b", or one time in four "a c b".
func TestVersion1(t *testing.T) {
	var edited bytes.Buffer
	check(t, json.Indent(&edited, fixture(t), "", "\t"))
	for _, data := range []string{string(fixture(t)), "\ufeff" + strings.ReplaceAll(edited.String(), "\n", "\r\n")} {
		b, err := Read(strings.NewReader(data))
		check(t, err)
		if b.Sequences != 2000 || b.Stage != Frozen || b.Stream() {
			t.Errorf("read %+v", b.Info)
		}
		j := judgeOf(t, b, Rates{})
		ab, acb := []string{"a", "b"}, []string{"a", "c", "b"}
		if s := j.Words(acb); !(math.Abs(s.Bits-2) <= 0.01) || s.Anomalous || !j.Words([]string{"b"}).Anomalous {
			t.Errorf("a c b: %+v", s)
		}
		if firstDrift(j, slices.Repeat([][]string{ab, acb, ab, ab}, 1000)) > 0 || firstDrift(j, slices.Repeat([][]string{acb}, 50)) == 0 {
			t.Error("drift is wrong")
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	type object = map[string]any
	at := func(o object, path ...string) object {
		for _, name := range path {
			if list, ok := o[name].([]any); ok {
				o = list[0].(object)
			} else {
				o = o[name].(object)
			}
		}
		return o
	}
	for _, c := range []struct {
		path  string
		value any
		want  string
	}{
		{"baseline", nil, "bare automaton"},
		{"baseline", 3, "damaged"},
		{"version", 2, "newer release"},
		{"baseline", object{"version": 3, "reference": "of another type"}, "newer release"},
		{"baseline.version", 0, "no version"},
		{"baseline.stage", "ripe", "stage"},
		{"baseline.symbols", -1, "impossible"},
		{"baseline.alphabet", []string{"a", "b", "c", "a"}, "twice"},
		{"baseline.alphabet", []string{"a", "b"}, "missing"},
		{"baseline.probe", object{}, "damaged"},
		{"baseline.calibration.step", nil, "incomplete"},
		{"baseline.calibration.total.bits", -1, "out of order"},
		{"baseline.calibration.units", 0, "out of order"},
		{"baseline.reference.candidates", 0, "impossible"},
		{"baseline.reference.held", 1, "impossible"},
		{"baseline.reference.transitions", make([]object, 3*maxTransitions), "limit"},
		{"baseline.reference.transitions.path", []int{-3, 0, 99}, "transition 0"},
		{"baseline.reference.transitions.path", []int{2, 2, 0}, "transition 0"},
		{"baseline.reference.transitions.signs.hits", 2001, "transition 0"},
		{"baseline.reference.transitions.signs.clumping", -1, "transition 0"},
	} {
		var file object
		check(t, json.Unmarshal(fixture(t), &file))
		names := strings.Split(c.path, ".")
		at(file, names[:len(names)-1]...)[names[len(names)-1]] = c.value
		data, err := json.Marshal(file)
		check(t, err)
		if _, err := Read(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.path, err, c.want)
		}
	}
	whole := bytes.TrimSpace(fixture(t))
	for n := 0; n < len(whole); n += 13 {
		if _, err := Read(bytes.NewReader(whole[:n])); err == nil {
			t.Fatalf("read a file cut at byte %d", n)
		}
	}
	if _, err := Read(io.MultiReader(bytes.NewReader(whole), spaces{})); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("an endless file: %v", err)
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

// Whatever is read can judge, gives finite numbers, and can be written again.
func FuzzRead(f *testing.F) {
	f.Add(fixture(f))
	f.Add(written(f, trainOn(f, true, [][]string{slices.Repeat([]string{"a", "b", "b"}, 300)})))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		j := judgeOf(t, b, Rates{})
		for _, words := range slices.Repeat([][]string{nil, {"a", "c", "b"}, slices.Repeat([]string{"b", "new", "a"}, 30)}, 10) {
			if s := j.Words(words); math.IsNaN(s.Bits+s.Surprise) || math.IsInf(s.Bits+s.Surprise, 0) {
				t.Fatalf("score %+v", s)
			}
		}
		_, err = json.Marshal(j.Drift()) // refuses NaN and infinities
		check(t, err)
		_, err = Read(bytes.NewReader(written(t, b)))
		check(t, err)
	})
}
