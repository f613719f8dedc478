package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// childVariable makes the test binary act as the command or as the baseline, so
// that each is measured as a process of its own.
const childVariable = "OTELMON_TEST_CHILD"

func TestMain(m *testing.M) {
	status := 0
	switch os.Getenv(childVariable) {
	case "command":
		status = run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	case "decode":
		if err := decodeOnly(os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	default:
		os.Exit(m.Run())
	}
	// On Linux this tells the peak of memory. The figure from wait would include
	// the parent's.
	process, _ := os.ReadFile("/proc/self/status")
	_, _ = os.Stderr.Write(process)
	os.Exit(status)
}

// decodeOnly reads a file with encoding/csv, encoding/json or pdata, and keeps nothing.
func decodeOnly(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	var r io.Reader = bufio.NewReaderSize(f, 64<<10)
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(r); err != nil {
			return err
		}
	}
	switch name := filepath.Base(path); {
	case strings.HasSuffix(name, ".json"):
		err = decodeJSON(r)
	case strings.HasSuffix(name, ".proto"):
		err = decodeBatches(bufio.NewReader(r))
	case strings.Contains(name, ".jsonl"):
		for lines := bufio.NewReaderSize(r, 64<<10); err == nil; {
			var line []byte
			if line, err = lines.ReadBytes('\n'); len(line) > 0 {
				_, err = new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
			}
		}
	default:
		rows := csv.NewReader(r)
		for rows.ReuseRecord, rows.Comma = true, separatorOf(path); err == nil; {
			_, err = rows.Read()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func separatorOf(path string) rune {
	if strings.Contains(path, "sepsis") {
		return ';'
	} else if strings.HasSuffix(path, ".log") {
		return ' '
	}
	return ','
}

// cost sums what runs of a program took.
type cost struct {
	cpu, wall time.Duration
	peakMB    float64
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func (c *cost) measure(b *testing.B, cmd *exec.Cmd) {
	b.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	c.wall += time.Since(began)
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if peak := peakMemory.FindStringSubmatch(stderr.String()); peak != nil {
		kB, _ := strconv.ParseFloat(peak[1], 64)
		c.peakMB = max(c.peakMB, kB*1024/1e6)
	}
}

func child(role string, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), childVariable+"="+role)
	return cmd
}

// beside runs the command and its baseline in turn, and reports their ratio.
func beside(b *testing.B, args []string, baseline func() *exec.Cmd) {
	var own, base cost
	for b.Loop() {
		base.measure(b, baseline())
		own.measure(b, child("command", args...))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(own.cpu.Seconds()*1e3/float64(b.N), "cpu-ms")
	b.ReportMetric(base.cpu.Seconds()*1e3/float64(b.N), "base-cpu-ms")
	b.ReportMetric(float64(own.cpu)/float64(base.cpu), "cpu-ratio")
	b.ReportMetric(float64(own.wall)/float64(base.wall), "wall-ratio")
	b.ReportMetric(own.peakMB, "peak-MB")
}

// BenchmarkEval runs eval beside only decoding the same file: as gzip,
// unpacked, and unpacked at ten times its size.
func BenchmarkEval(b *testing.B) {
	for _, name := range []string{
		"compas/compas.csv", "event-logs/sepsis.csv.gz", "event-logs/fines.csv.gz", "hdfs/events.csv.gz",
		"otlp/astronomy.otlp.jsonl.gz", "otlp/hipstershop.otlp.jsonl.gz",
	} {
		short, _, _ := strings.Cut(filepath.Base(name), ".")
		for _, size := range []struct {
			name   string
			copies int
		}{{"gzip", 0}, {"plain", 1}, {"tenfold", 10}} {
			if size.copies == 0 && !strings.HasSuffix(name, ".gz") {
				continue
			}
			b.Run(short+"/"+size.name, func(b *testing.B) {
				path := testenv.Data(b, name)
				if size.copies > 0 {
					path = enlarge(b, name, size.copies)
				}
				args, _ := dataArgs(name)
				beside(b, append([]string{"eval", path}, args...), func() *exec.Cmd { return child("decode", path) })
			})
		}
	}
}

// BenchmarkLearn runs learn on one line of binary symbols beside gzip -6.
func BenchmarkLearn(b *testing.B) {
	program := testenv.Program(b, "gzip")
	for _, n := range []int{1e6, 1e7} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			path := file(b, "parity.txt", binary(n, 1, func(state, symbol int) int { return state ^ symbol }))
			beside(b, []string{"learn", "--stream", "-o", path + ".json", path}, func() *exec.Cmd { return exec.Command(program, "-6", "-c", path) })
		})
	}
}

// enlarge writes copies of a data set into one file, each with keys or trace ids
// of its own.
func enlarge(tb testing.TB, name string, copies int) string {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	text, err := os.ReadFile(testenv.Data(tb, name))
	check(err)
	if strings.HasSuffix(name, ".gz") {
		r, err := gzip.NewReader(bytes.NewReader(text))
		check(err)
		text, err = io.ReadAll(r)
		check(err)
	}
	f, err := os.Create(filepath.Join(tb.TempDir(), strings.TrimSuffix(filepath.Base(name), ".gz")))
	check(err)
	if !strings.Contains(name, ".jsonl") {
		header, rows, _ := bytes.Cut(text, []byte("\n"))
		_, err = fmt.Fprintf(f, "%s\n", header)
		check(err)
		text = rows
	}
	for i := range copies {
		_, err = f.Write(renamed(name, text, i))
		check(err)
	}
	check(f.Close())
	return f.Name()
}

func renamed(name string, text []byte, n int) []byte {
	const hex, traceID = "0123456789abcdef", `"traceId":"`
	switch {
	case n == 0:
		return text
	case strings.Contains(name, ".jsonl"): // shift each id's first digit
		parts := bytes.Split(bytes.Clone(text), []byte(traceID))
		for _, part := range parts[1:] {
			part[0] = hex[(strings.IndexByte(hex, part[0])+n)%len(hex)]
		}
		return bytes.Join(parts, []byte(traceID))
	case strings.Contains(name, "hdfs"):
		return bytes.ReplaceAll(text, []byte("blk_"), fmt.Appendf(nil, "blk%d", n))
	default: // the key is the first column
		var rows []byte
		for row := range bytes.Lines(text) {
			rows = append(append(rows, hex[n]), row...)
		}
		return rows
	}
}

func TestTenfoldData(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 160 MB")
	}
	for name, want := range map[string]string{"event-logs/fines.csv.gz": "35000/100000", "hdfs/events.csv.gz": "336800/341090"} {
		args, _ := dataArgs(name)
		expectCounts(t, want, append(args, enlarge(t, name, 10))...)
	}
}
