package input

import (
	"log/slog"
	"strings"
	"testing"
	"time"
)

func request(client, target string) string {
	return client + ` - - [01/Jun/2025:10:00:00 +0000] "GET ` + target + ` HTTP/1.1" 200 500 "-" "demo"` + "\n"
}

func TestLogOfSlog(t *testing.T) {
	var text strings.Builder
	plain := slog.New(slog.NewJSONHandler(&text, nil))
	log := plain.With("user", int64(9007199254740993))
	log.WithGroup("http").Info("search", "status", 200, slog.Group("request", "method", "GET"))
	log.Error(`"buy"`, "http.status", 500, "http.request.method", nil, "user", int64(9007199254740993), "tags", []string{"a", "b"})
	plain.Info("other", "user", int64(9007199254740992), "http", "no group")

	f, err := Open("f", strings.NewReader(text.String()), "", "")
	if err != nil || f.Format != JSONLog || f.Time != "time" {
		t.Fatalf("got %+v, %v", f, err)
	}
	opts := setup{Format: JSONLog, Key: "user", Time: []string{"time"}, Rules: attributes("msg", "http.status", "http.request.method", "tags")}
	got := expect(t, opts, text.String(), []string{`msg=search|http.status=200|http.request.method=GET|msg="buy"|http.status=500|tags=["a","b"]`, "msg=other"})
	if age := time.Since(time.Unix(0, got.times[len(got.times)-1])); age.Abs() > time.Hour || got.origins[1].Line != 3 {
		t.Errorf("origin %+v", got.origins[1])
	}
}

func TestTimesOfJSONLogs(t *testing.T) {
	for name, record := range map[string]string{
		"zap":         `{"level":"info","ts":1748772000.25,"caller":"a.go:1","msg":"a"}`,
		"zap, ISO":    `{"ts":"2025-06-01T12:00:00.250+0200","msg":"a"}`,
		"nginx, msec": `{"msec":"1748772000.250","remote_user":"","msg":"a","agent":"` + "\xff" + `"}`,
	} {
		f, err := Open("f", strings.NewReader(record), "", "")
		if err != nil {
			t.Fatal(err)
		}
		got := expect(t, setup{Format: f.Format, Time: []string{f.Time}, Rules: attributes("msg")}, record, []string{"msg=a"})
		if got.times[0] != 1748772000250e6 {
			t.Errorf("%s: %+v", name, got.origins[0])
		}
	}
}

func TestUntidyJSONLogs(t *testing.T) {
	opts, want := setup{Format: JSONLog, Rules: attributes("x")}, []string{"x=1", "x=b"}
	const one, two = `{"x":1,"y":[{}]}`, `{"x":"b","y":"text"}`
	expect(t, opts, indented(one)+indented(two), want)
	expect(t, opts, indented("["+one+",null,"+two+"]"), want)
	expect(t, opts, "2025/06/01 listening\n"+one+"\npanic: x\n\t/src/a.go:1\n[signal]\n"+two, want, "f:1: left out a line that is not JSON (and 3 more)")
	expect(t, opts, one+"\n"+two[:len(two)-4], want, "f:2: read a line that is cut off after the fields in use")
	refuse(t, opts, strings.NewReader(one+"\n"+`{"x":50`), "f:2: the file ends inside a JSON value")
	refuse(t, opts, strings.NewReader(one+"\n"+`{"y":"\x22"}`), "f:2: not valid JSON")
	refuse(t, opts, strings.NewReader(`{"a":{"b":1},"c":2}`), `no record has the field "x"; the first records have "a.b", "c"`)
	refuse(t, opts, strings.NewReader(`{"x":1,"x":1}`+"\n"+`{"x":"ERROR","x":"gold"}`), `f:2: the field "x" is there twice`)
	opts.Rules = attributes("x", "error")
	expect(t, opts, one+two, want, `"error" is empty in every row`)
	opts.Key = "user"
	refuse(t, opts, strings.NewReader(one), `no record has the field "user"`)
}

func TestAccessLogLines(t *testing.T) {
	const at = ` [01/Jun/2025:12:00:00 +0200] `
	opts := setup{Format: AccessLog, Time: []string{"time"}, Rules: attributes("client", "user", "method", "path", "query", "protocol", "status", "bytes", "referer", "agent")}
	for line, want := range map[string]string{
		`::1 - ann` + at + `"GET /a?b=c HTTP/2.0" 200 31 "http://x/" "y \"z\" 1"`: `client=::1|user=ann|method=GET|path=/a|query=b=c|protocol=HTTP/2.0|status=200|bytes=31|referer=http://x/|agent=y \"z\" 1`,
		`host - a b` + at + `"GET /a b HTTP/1.0" 304 -`:                           "client=host|user=a b|method=GET|path=/a b|protocol=HTTP/1.0|status=304",
		`::1 - -` + at + `"\x16\x03" 400 0 "-" "-" "10.0.0.1" 0.1`:                "client=::1|status=400|bytes=0",
		`www:80 ::1 - -` + at + `"-" 408 0 "-" ""`:                                "client=::1|status=408|bytes=0",
	} {
		r, got := newTestReader(t, opts)
		if f, err := Open("f", strings.NewReader(line), "", ""); err != nil || r.Read(f, got) != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if got.sequences[0] != want || got.times[0] != 1748772000e9 {
			t.Errorf("%s\ngot %s at %d", line, got.sequences[0], got.times[0])
		}
	}
	opts.Rules = attributes("code")
	refuse(t, opts, strings.NewReader(request("::1", "/")), `no field "code"`, `"status"`)
}

func TestAccessLogCutAnywhere(t *testing.T) {
	line := request("::1", "/a")
	opts := setup{Format: AccessLog, Rules: attributes("status")}
	afterStatus, afterBytes := strings.Index(line, " 500"), strings.Index(line, ` "-"`)
	for n := 1; n < len(line)-1; n++ {
		text := line + line[:n] + "\n" + line
		switch {
		case n <= strings.Index(line, "["):
			expect(t, opts, text, []string{"status=200", "status=200"}, "f:2: left out a line that is not in the common or the combined log format")
		case n < afterStatus:
			refuse(t, opts, strings.NewReader(text), `f:2: the line is cut off or damaged before its field "status"`)
		case n > afterStatus+1 && n <= afterBytes+1: // which is a whole line of the common format
			expect(t, opts, text, []string{"status=200", "status=200", "status=200"})
		default:
			expect(t, opts, text, []string{"status=200", "status=200", "status=200"}, "f:2: read a line that is cut off after the fields in use")
		}
	}
}
