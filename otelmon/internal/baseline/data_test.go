// These tests run on one goroutine, and the race detector would make them take minutes.

//go:build !race

package baseline

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

func readLines(tb testing.TB, name string) (sequences [][]string) {
	data, err := os.ReadFile(testenv.Data(tb, name))
	check(tb, err)
	for line := range strings.Lines(string(data)) {
		sequences = append(sequences, strings.Fields(line))
	}
	return sequences
}

// readTraces returns each trace's operations by start time, and the traces in
// the order of the file.
func readTraces(tb testing.TB, name string) (sequences [][]string) {
	file, err := os.Open(testenv.Data(tb, "boutique/"+name+".csv.gz"))
	check(tb, err)
	defer func() { check(tb, file.Close()) }()
	plain, err := gzip.NewReader(file)
	check(tb, err)
	rows, err := csv.NewReader(plain).ReadAll()
	check(tb, err)
	column := func(name string) int { return slices.Index(rows[0], name) }
	id, operation, start := column("TraceID"), column("OperationName"), column("StartTimeUnixNano")
	index := map[string]int{}
	for _, row := range rows[1:] {
		if _, ok := index[row[id]]; !ok {
			index[row[id]], sequences = len(sequences), append(sequences, nil)
		}
	}
	nanos := func(row []string) int64 {
		n, err := strconv.ParseInt(row[start], 10, 64)
		check(tb, err)
		return n
	}
	slices.SortStableFunc(rows[1:], func(a, b []string) int { return cmp.Compare(nanos(a), nanos(b)) })
	for _, row := range rows[1:] {
		sequences[index[row[id]]] = append(sequences[index[row[id]]], row[operation])
	}
	return sequences
}

func TestFiguresOfHDFS(t *testing.T) {
	train := readLines(t, "hdfs/train.txt")
	b := trainOn(t, false, train)
	if at := firstDrift(judgeOf(t, b, Rates{}), train); at > 0 {
		t.Errorf("the training data is drift at sequence %d", at)
	}
	normal, abnormal := readLines(t, "hdfs/normal.txt"), readLines(t, "hdfs/abnormal.txt")
	for _, rate := range []float64{DefaultAnomalyRate, 0.001, 0.005, 0.01}[:testenv.Sized(1, 1, 4)] {
		j := judgeOf(t, b, Rates{Anomaly: rate})
		wrong := countAnomalies(j, normal)
		found := countAnomalies(j, abnormal)
		f1 := 2 * float64(found) / float64(found+wrong+len(abnormal))
		t.Logf("rate %.4f: %d of %d normal and %d of %d abnormal are anomalous, F1 %.3f",
			rate, wrong, len(normal), found, len(abnormal), f1)
		if rate == DefaultAnomalyRate && f1 < 0.93 {
			t.Errorf("F1 is %.3f with the default rate, want at least 0.93", f1)
		}
	}
}

func TestFiguresOfBoutique(t *testing.T) {
	normal := readTraces(t, "normal")
	var even, odd [][]string
	for i, trace := range normal {
		if i%2 == 0 {
			even = append(even, trace)
		} else {
			odd = append(odd, trace)
		}
	}
	first, second := normal[:len(normal)/2], normal[len(normal)/2:]
	halves := []struct {
		name        string
		train, rest [][]string
	}{{"first", first, second}, {"second", second, first}, {"even", even, odd}, {"odd", odd, even}}
	for _, half := range halves[:testenv.Sized(1, 2, 4)] {
		b := trainOn(t, false, half.train)
		for _, fault := range []string{"fault-catalog-exception", "fault-catalog-return", "fault-frontend"} {
			faulty := readTraces(t, fault)
			var delays []int
			// The fault comes first, after the other half, and after many times that.
			for _, rounds := range []int{0, 1, testenv.Sized(2, 8, 400)} {
				j := judgeOf(t, b, Rates{})
				if at := firstDrift(j, slices.Repeat(half.rest, rounds)); at > 0 {
					t.Fatalf("trained on the %s half, drift came on at normal trace %d", half.name, at)
				}
				delay := firstDrift(j, faulty)
				if delays = append(delays, delay); delay == 0 || delay > 100 {
					t.Errorf("%s half, %s after %d rounds: drift came on at trace %d, want 1 to 100", half.name, fault, rounds, delay)
					continue
				}
				for i, trace := range faulty[delay:] {
					if !j.Words(trace).Drift {
						t.Fatalf("%s half, %s: drift went off at trace %d", half.name, fault, delay+i+1)
					}
				}
				if len(j.Drift().Changes) == 0 {
					t.Errorf("%s half, %s: no change is named", half.name, fault)
				} else if rounds == 1 && half.name == "first" {
					t.Logf("%s: %+v", fault, describe(j.Drift().Changes[0]))
				}
			}
			t.Logf("%s, trained on the %s half: drift after %v traces", fault, half.name, delays)
		}
	}
}
