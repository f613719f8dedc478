package input

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
)

func TestFormatByContentOrName(t *testing.T) {
	record, access := `{"ts":1,"msg":"a"}`+"\n", request("::1", "/")
	for _, c := range []struct {
		name, text string
		want       Format
	}{
		{"a.TXT", "a b", Lines},
		{"a.txt", "{ } { { } }\n[ [ ] ]", Lines},
		{"a.txt", "a b\n" + record, Lines},
		{"a.b.csv.GZ", gzipped("a,b"), CSV},
		{"a.tsv.zst", zstded("[Report]\na\tb"), CSV},
		{"a.csv", "a,b\n1,\"\n" + access + `"`, CSV},
		{"a.txt", access, AccessLog},
		{"a.log.1", "starting\n" + access, AccessLog},
		{"a.txt", record, JSONLog},
		{"-", "[GIN] starting\n" + record, JSONLog},
		{"a.json", "[" + indented(record) + "]", JSONLog},
		{"a.json", `{"data":[1],"result":{"ok":true},"trace":"x","batches":3,"spans":[{"name":"a"}]}`, JSONLog},
		{"a.json", `{"traceId":"1","id":"2","name":"app","msg":"a"}`, JSONLog},
		{"a.log", record + samples[OTLP].text, OTLP},
		{"a.log", `{"resourceMetrics":[` + strings.Repeat("{},", bufferBytes), OTLP},
		{"a.json", "{}", OTLP},
	} {
		if f, err := Open(c.name, strings.NewReader(c.text), "", ""); err != nil || f.Format != c.want {
			t.Errorf("%s with %.60q: got %+v, %v, want %s", c.name, c.text, f, err, c.want)
		}
	}
}

func TestFilesThatAreRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"PAR1\x15\x04":     "Parquet; export a CSV",
		"PK\x03\x04\x14":   "spreadsheet",
		"\xd0\xcf\x11\xe0": "save the sheet as CSV",
		gzipped("<?xml version=\"1.0\"?>\n<!-- made\nby -->\n<log xes.version=\"1.0\">"): "XES event log; export a CSV",
	} {
		for _, format := range []Format{"", CSV} {
			_, err := Open("f", strings.NewReader(text), format, "")
			checkError(t, err, want)
		}
	}
	_, err := Open("f.log", strings.NewReader("some words"), "", "")
	checkError(t, err, "add --format")
}

func TestEncodings(t *testing.T) {
	for name, word := range map[string]string{"windows-1252": "Köln€", "Latin1": "Köln", "shift_jis": "東京", "utf-16be": "Köln", "UTF-8": "Köln"} {
		encoding, _ := htmlindex.Get(name)
		text, _ := encoding.NewEncoder().String("k,x\r\n1," + word + "\r\n")
		f, err := Open("f.csv", strings.NewReader(text), "", name)
		if err != nil {
			t.Fatal(err)
		}
		r, got := newTestReader(t, samples[CSV].opts)
		if err := r.Read(f, got); err != nil || got.sequences[0] != "x="+word {
			t.Errorf("%s: got %q, %v", name, got.sequences, err)
		}
	}
	if _, err := Open("f.csv", strings.NewReader("a"), "", "ansi"); err == nil || !strings.Contains(err.Error(), `unknown --encoding "ansi"`) {
		t.Errorf("got %v", err)
	}
}

func framed(batch string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(batch)))) + batch
}

func TestPackingIsBounded(t *testing.T) {
	blank := strings.Repeat(" ", 1<<20)
	for name, piece := range map[string]string{"gzip": gzipped(blank), "zstd": zstded(blank), "batches": framed(zstded("{}" + blank))} {
		f, err := Open("f", io.LimitReader(&endless{text: piece}, 1<<30), OTLP, "")
		if err != nil {
			t.Fatal(err)
		}
		f.packing.free = 4 << 20
		r, got := newTestReader(t, names)
		if checkError(t, r.Read(f, got), "unpacks to more than the limit of 500 times its size"); f.packing.packed > 2*bufferBytes {
			t.Errorf("%s: read %d bytes before refusing", name, f.packing.packed)
		}
	}
	// The header of a zstd frame that announces a gibibyte.
	refuse(t, names, strings.NewReader(framed(zstdMagic+"\x80\x00\x00\x00\x00\x40\x01\x00\x00")), "batch 1: it unpacks to more than the limit of 256 MiB")
}

func TestReadErrorIsPassedOn(t *testing.T) {
	for format, sample := range samples {
		r, got := newTestReader(t, sample.opts)
		text := sample.text + strings.Repeat("\n", 2*headerBytes)
		if err := readFile(r, "f", io.MultiReader(strings.NewReader(text), failing{}), got); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

type failing struct{}

func (failing) Read([]byte) (int, error) { return 0, io.ErrClosedPipe }
