package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	bigendian "encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// BenchmarkFormats runs eval on made-up files of the other formats, beside only
// decoding them, at two sizes.
func BenchmarkFormats(b *testing.B) {
	traces := []string{"--symbol", "result", "--symbol", "events", "-e", "P(.* refused | charge=error)"}
	for _, c := range []struct {
		name  string
		write func(b *testing.B, copies int) string
		args  []string
	}{
		{"jaeger.json", copiesOf("jaeger.json"), traces},
		{"zipkin.json", copiesOf("zipkin-shared.json"), traces},
		{"tempo.json", copiesOf("tempo-old.json"), traces},
		{"stdouttrace.json", copiesOf("stdouttrace.json"), traces},
		{"collector.proto", copiesOf("collector.proto"), traces},
		{"slog.json", logOf(time.RFC3339Nano, `{"time":%q,"level":"INFO","msg":"request","user":"u%d","http":{"method":"GET","path":"/cart/%d","status":%d}}`),
			[]string{"--key", "user", "--symbol", "http.status", "-e", "P(http.status=500 | http.status=500)"}},
		{"access.log", logOf("02/Jan/2006:15:04:05 -0700", `h%[2]d - - [%[1]s] "GET /cart/%[3]d HTTP/1.1" %[4]d 512 "https://example.com/" "Mozilla/5.0 (X11; Linux x86_64)"`),
			[]string{"--key", "client", "--symbol", "status", "-e", "P(status=500 | status=500)"}},
	} {
		for _, copies := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, copies), func(b *testing.B) {
				text := c.write(b, copies)
				path := file(b, c.name, text)
				beside(b, append([]string{"eval", path}, c.args...), func() *exec.Cmd { return child("decode", path) })
				b.ReportMetric(float64(len(text))/1e6, "file-MB")
			})
		}
	}
}

// copiesOf repeats a trace, each time with an id of its own.
func copiesOf(name string) func(*testing.B, int) string {
	return func(b *testing.B, copies int) string {
		text, err := os.ReadFile("../../internal/input/testdata/order/" + name)
		if err != nil {
			b.Fatal(err)
		}
		id, _ := hex.DecodeString("00f7651916cd43dd8448eb211c80319c")
		var all strings.Builder
		for i := range copies {
			own := bigendian.BigEndian.AppendUint32(bytes.Clone(id[:12]), uint32(i))
			_, _ = strings.NewReplacer(string(id), string(own), hex.EncodeToString(id[1:]), hex.EncodeToString(own[1:]),
				base64.StdEncoding.EncodeToString(id), base64.StdEncoding.EncodeToString(own)).WriteString(&all, string(text))
		}
		return all.String()
	}
}

// logOf writes twenty lines for each user, from a time, a user, a number and a status.
func logOf(layout, format string) func(*testing.B, int) string {
	return func(_ *testing.B, users int) string {
		var all strings.Builder
		for i := range 20 * users {
			at := time.Unix(1750000000, int64(i)*12345678).UTC()
			fmt.Fprintf(&all, format+"\n", at.Format(layout), i/1000*50+i%50, i, 200+300*min(1, i%97/90))
		}
		return all.String()
	}
}

func decodeJSON(r io.Reader) (err error) {
	for d := json.NewDecoder(r); err == nil; {
		err = d.Decode(new(any))
	}
	return err
}

func decodeBatches(r *bufio.Reader) (err error) {
	for err == nil {
		var size uint32
		if err = bigendian.Read(r, bigendian.BigEndian, &size); err == nil {
			batch := make([]byte, size)
			if _, err = io.ReadFull(r, batch); err == nil {
				_, err = new(ptrace.ProtoUnmarshaler).UnmarshalTraces(batch)
			}
		}
	}
	return err
}
