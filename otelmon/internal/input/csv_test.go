package input

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

var cases = setup{Format: CSV, Key: "case_id", Time: []string{"at"}, Rules: attributes("step")}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const rows = "A,2,pay\nB,1,café au lait\nA,1,open\n"
	const clean = "case_id,at,step\n" + rows
	separated := func(by string) string { return strings.ReplaceAll(clean, ",", by) }
	for name, c := range map[string]struct {
		text  string
		notes []string
	}{
		"clean":                   {text: clean},
		"semicolons":              {text: separated(";")},
		"tabs":                    {text: separated("\t")},
		"bars":                    {text: separated("|")},
		"spaces around cells":     {text: separated(" , ")},
		"spaces around quotes":    {text: "\"case_id\" , \"at\" , \"step\"\n" + strings.Replace(rows, "pay", ` "pay" `, 1)},
		"header as words":         {text: "Case ID,AT ,Step\n" + rows},
		"trailing separators":     {text: strings.ReplaceAll(clean, "\n", ",\n")},
		"the same, rows only":     {text: "case_id,at,step\n" + strings.ReplaceAll(rows, "\n", ",\n")},
		"rows of separators":      {text: ",,\n" + clean + ",,\n,,\n"},
		"decomposed accent":       {text: strings.Replace(clean, "é", "e\u0301", 1)},
		"no-break space":          {text: strings.Replace(clean, "au ", "au\u00a0", 1)},
		"awkward other column":    {text: "case_id;\"note,\nlong\";at;step\nA;5\" disk;2;pay\nB;\"a;\n\"\"b\"\"\";1;café au lait\nA;1,5,6,7,8;1;open\n"},
		"twin columns that agree": {text: "case_id,at,step,Step,step\nA,2,pay,x,pay\nB,1,café au lait,y,café au lait\nA,1,open,z,open\n"},
		"title":                   {"\"Cases\" of May, by step\nExported:,today\n\n" + clean, []string{"f:4: took this line for the header"}},
		"separator line":          {"sep=;\n" + separated(";"), []string{"f:2: took this line"}},
		"joined files":            {strings.Replace(clean, "B,", "\ufeffcase_id,at,step\nB,", 1), []string{"f:3: left out a repeat of the header"}},
		"rows without a key":      {clean + ",3,pay\n,4,pay\n", []string{"f:5: a row, a trace or a part of one has no key, and joins no sequence (and 1 more)"}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, cases, c.text, []string{"step=open|step=pay", "step=café au lait"}, c.notes...)
		})
	}
}

func TestAmbiguousTables(t *testing.T) {
	for text, want := range map[string]string{
		"Report\ncase_id;when;step\nA;1;a\n":  `f:2: no column is named "at"; the columns are "case_id", "when", "step"`,
		"case_id,at,step,step\nA,1,a,b\n":     `f:2: "step" could be column 3 or column 4, which differ here`,
		"case_id,at,step\n":                   "f:1: the file has a header and no rows",
		"case_id,at,step\nA,1,a\nA,2\n":       "f:3: the row stops after cell 2",
		"case_id,at,step\nA,1,a, b\n":         "f:2: the row has 4 cells",
		"case_id,at,step,x\nA,1,a,\nA,2,a,b,": "f:3: the row has 5 cells",
		"case_id,at,step\nA,1,\"a\nA,2,b\n":   "f:2: the quote that opens cell 3 is never closed",
		"case_id,at,step\nA,1,\"a\nA,2,\"b\"": "f:2: text follows the closing quote of cell 3, on line 3",
		"case_id,at,step\nA,1,a\nTotal,,\n":   "f:3: the time is empty",
		"case_id,at,st\xe9p\n":                "f:1: the header is not UTF-8",
	} {
		refuse(t, cases, strings.NewReader(text), want)
	}
}

func TestRowsAreSequencesWithoutAKey(t *testing.T) {
	const text = "a,b,t\n1,x,3\n,y,1\n,,2\nNA,X,1\n"
	opts := setup{Format: CSV, Rules: attributes("b", "a")}
	notes := []string{"f:4: counted a sequence that has no symbol", `f:5: "X" and "x" in column "b" count as different symbols`}
	expect(t, opts, text, []string{"b=x|a=1", "b=y", "", "b=X|a=NA"}, notes...)
	opts.Time = []string{"t"}
	expect(t, opts, text, []string{"b=y", "b=X|a=NA", "", "b=x|a=1"}, notes...)
	opts.Whole = true
	expect(t, opts, text, []string{"b=y|b=X|a=NA|b=x|a=1"}, notes[1])
}

func TestTotalsAndUnits(t *testing.T) {
	opts := setup{Format: CSV, Rules: attributes("kind")}
	refuse(t, opts, strings.NewReader("kind,kg\na,1\nb,2\nTotal:,3\n\n"), "f:4: the last row looks like totals")
	expect(t, opts, "kind,kg\ntotal,1\npartial,2\ntotal,3\n", []string{"kind=total", "kind=partial", "kind=total"})
	opts.Rules = attributes("weight")
	expect(t, opts, "kind,weight\n,kg\na,1\n", []string{"weight=kg", "weight=1"}, "f:2: read this row as data")
	expect(t, opts, "kind,weight\nb,NA\na,1\n", []string{"weight=NA", "weight=1"})
}

func TestManyInterleavedKeys(t *testing.T) {
	const keys = 3000
	var text strings.Builder
	text.WriteString("case_id,at,step\n")
	for _, row := range []string{"é%d,2,b\n", "e\u0301%d,1,a\n"} {
		for i := range keys {
			fmt.Fprintf(&text, row, i)
		}
	}
	expect(t, cases, text.String(), slices.Repeat([]string{"step=a|step=b"}, keys))
}

func TestIdleEndsASequence(t *testing.T) {
	opts := cases
	opts.Idle, opts.TimeFormat = 10*time.Second, "s"
	got := expect(t, opts, "case_id,at,step\nA,0,a\nA,10,\nA,20,b\nA,31,c\n", []string{"step=a|step=b", "step=c"})
	if o := got.origins[0]; got.times[1] != 20e9 || o.Key != "A" {
		t.Errorf("origin %+v", o)
	}
}

func TestRulesOnColumns(t *testing.T) {
	rule := rules.Rule{Source: rules.Attr, Attribute: "age", Key: "band", Bounds: []float64{17, 64}, Map: map[string]string{"upto-17": "minor"}}
	opts := setup{Format: CSV, Whole: true, Rules: []rules.Rule{rule}}
	expect(t, opts, "age\n17\n1.8e1\n90\n", []string{"band=minor|band=17-64|band=over-64"})
	refuse(t, opts, strings.NewReader("id;age\n1;17 y\n"), `f:2: the cell "17 y" of column "age" is not a number`)
	rule.Map["invalid"] = ""
	expect(t, opts, "age\nn/a\n3\n", []string{"band=minor"})
}

func TestNumbersAsAColumnWritesThem(t *testing.T) {
	opts := setup{Format: CSV, Whole: true, Rules: []rules.Rule{{
		Source: rules.Attr, Attribute: "x", Bounds: []float64{0, 10, 1000},
		Map: map[string]string{"upto-0": "-", "0-10": "S", "10-1000": "M", "over-1000": "L"},
	}}}
	table := func(separator, cells string) string {
		return "id" + separator + "x\n1" + separator + `"` + strings.ReplaceAll(cells, "|", "\"\n1"+separator+`"`) + "\"\n"
	}
	symbols := func(sizes string) []string { return []string{"x=" + strings.Join(strings.Split(sizes, ""), "|x=")} }
	for cells, want := range map[string]string{
		"7|12,25|30,5|20": "SMMM", "1.234|12,5": "LM", "1.234|12.5": "SM", "1,234|12.5": "LM", "1,234|0,125": "SS",
		"1.234|1.234.567": "LL", "1,234|1,234.5|7": "LLS", "1.234|2.000,00": "LL", "1,234|1234,567": "SL",
		"1 234,5|1\u00a0234|1\u202f234": "LLL", "1'234.50|−3": "L-", "12,34,567|1,234": "LL", "1,5e2|-0,5": "M-",
	} {
		for _, separator := range []string{",", ";", "\t"} {
			expect(t, opts, table(separator, cells), symbols(want))
		}
	}
	expect(t, opts, table(",", "1.234|20"), symbols("SM"))
	refuse(t, opts, strings.NewReader(table(";", "20|1.234")), `f:3: the number "1.234" could have a decimal point or a thousands separator`, "--decimal")
	refuse(t, opts, strings.NewReader(table(",", "1.234|1,234")), `f:3: the number "1,234" could have a decimal comma`)
	refuse(t, opts, strings.NewReader(table(";", "1,5|2.5")), `f:3: the cell "2.5" of column "x" goes with a decimal point, but the number on line 2 with a decimal comma`)
	refuse(t, opts, strings.NewReader(table(";", "1,23,4")), "is not a number")

	r, got := newTestReader(t, opts)
	for _, cells := range []string{"1,5|1.234", "1.5|1.234"} {
		if err := readFile(r, "f", strings.NewReader(table(";", cells)), got); err != nil {
			t.Fatal(err)
		}
	}
	if want := append(symbols("SL"), symbols("SS")...); !slices.Equal(got.sequences, want) {
		t.Errorf("two files: got %q, want %q", got.sequences, want)
	}

	opts.Decimal = "comma"
	expect(t, opts, table(",", "1.234|1,234"), symbols("LS"))
	refuse(t, opts, strings.NewReader(table(",", "2.5")), "is not written with a decimal comma")
}

func TestTablesThatLookAggregated(t *testing.T) {
	opts := setup{Format: CSV, Rules: attributes("x")}
	for _, text := range []string{"x,count\na,900\nb,1\n", "x;y;Freq\na;p;1.200\na;q;3\n", "x,COUNT(*),share\na,3.0,0.75\nb,1.0,0.25\n"} {
		refuse(t, opts, strings.NewReader(text), "f:1: column", "looks like how many times each row stands; add --count")
	}
	for _, text := range []string{"x,count\na,2\na,3\n", "x,count,y\na,1,p\na,1,q\n", "x,n,y\na,1,p\na,2,q\n", "x,count,y\na,2.5,p\na,3,q\n", "x,retry_count,y\na,5,p\na,3,q\n"} {
		expect(t, opts, text, []string{"x=a", "x=a"})
	}
	opts.Count = CountOnce
	expect(t, opts, "x,count\na,900\nb,1\n", []string{"x=a", "x=b"})
	expect(t, setup{Format: CSV, Rules: attributes("x", "y")}, "x,y,people\na,p,90\na,q,10\nb,p,30\nb,q,70\n",
		[]string{"x=a|y=p", "x=a|y=q", "x=b|y=p", "x=b|y=q"}, `add --count "people"`)
}

func TestCounts(t *testing.T) {
	opts := setup{Format: CSV, Count: "n", Rules: attributes("x")}
	expect(t, opts, "x,n\na,2\nb,0\nc,1.0\n", []string{"x=a", "x=a", "x=c"})
	expect(t, opts, "x;n\na;1.002\nb;1.000\n", append(slices.Repeat([]string{"x=a"}, 1002), slices.Repeat([]string{"x=b"}, 1000)...))
	for text, want := range map[string]string{
		"x,n\na,1.5\n": `f:2: the count "1.5" is not a whole number`, "x,n\na,-1\n": "not a whole number", "x,n\na,\n": "not a whole number",
		"x,n\na,NaN\n": "not a whole number", "x;n\na;1.000\n": "--decimal", "x,n\na,3.000\nb,580\n": "--decimal",
		"x,n\na,1e30\n": "add up to more than the limit", "x,n\na,1e9\n": "more than the limit of 100000000",
	} {
		refuse(t, opts, strings.NewReader(text), want)
	}
	opts.Key = "k"
	expect(t, opts, "k,x,n\n1,a,2\n2,c,1\n1,b,1\n", []string{"x=a|x=a|x=b", "x=c"})
}

func TestKeyOfSeveralColumns(t *testing.T) {
	got := expect(t, setup{Format: CSV, Key: "j,k", Rules: attributes("x")}, "j,k,x\n1,23,a\n12,3,b\n1,,c\n1,23,d\n1,3,e\n",
		[]string{"x=a|x=d", "x=b", "x=e"}, "f:4: a row, a trace or a part of one has no key")
	if got.origins[1].Key != "12,3" {
		t.Errorf("origins %+v", got.origins)
	}
}

func TestTiesWhenTheNewestComeFirst(t *testing.T) {
	const note = "the newest rows come first"
	table := func(rows string) string { return "case_id,at,step\n" + strings.ReplaceAll(rows, " ", "\n") }
	want := []string{"step=a|step=b", "step=a|step=b"}
	expect(t, cases, table("B,4,b B,3,a A,2,b A,2,a"), want, note)
	expect(t, cases, table("B,4,b B,4,a A,2,b A,2,a"), want, note)
	expect(t, cases, table("A,2,b A,1,a B,4,b B,4,a"), want, note) // by key, then the newest first
	expect(t, cases, table("B,3,a B,4,b A,2,a A,2,b"), want)       // the newest case first
	expect(t, cases, table("A,1,a A,1,b B,1,a B,1,b"), want)
	expect(t, cases, table("B,4,b B,3,a A,2,b A,1,a"), want)
	whole := setup{Format: CSV, Whole: true, Time: cases.Time, Rules: cases.Rules}
	expect(t, whole, table("A,2,c A,1,b A,1,a"), []string{"step=a|step=b|step=c"}, note)
}

func TestRowsAgreeWithEncodingCSV(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "bc", ",", ",", "\n", `"`, `""`, `"x,y"`, ";", "d e", "é¬-+,,,long"}
	compared := 0
	for range 5000 {
		var text strings.Builder
		for range rng.IntN(12) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		reference := csv.NewReader(strings.NewReader(text.String()))
		reference.FieldsPerRecord = -1
		want, err := reference.ReadAll()
		if err != nil {
			continue
		}
		compared++
		var got [][]string
		for rows := newRowReader(strings.NewReader(text.String()), ','); ; {
			if err := rows.next(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%q: %v", text.String(), err)
			}
			if len(rows.text) > 0 {
				got = append(got, nil)
				for i := range rows.width() {
					got[len(got)-1] = append(got[len(got)-1], string(rows.cell(i)))
				}
			}
		}
		if !slices.EqualFunc(got, want, func(got, want []string) bool {
			return slices.EqualFunc(got, want, func(got, want string) bool { return got == strings.TrimSpace(want) })
		}) {
			t.Fatalf("%q: got %q, want %q", text.String(), got, want)
		}
	}
	if compared < 1000 {
		t.Errorf("only %d texts were valid", compared)
	}
}

// BenchmarkRows splits the same rows with rowReader and with encoding/csv.
func BenchmarkRows(b *testing.B) {
	text := strings.Repeat("2024-01-31T13:45:00,blk_-1608999687919862906,22\n", 10000)
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			for rows := newRowReader(strings.NewReader(text), ','); rows.next() == nil; {
				rows.cell(1)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			rows := csv.NewReader(strings.NewReader(text))
			rows.ReuseRecord = true
			for err := error(nil); err == nil; {
				_, err = rows.Read()
			}
		}
	})
}
