package input

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func timesFile(times ...string) string {
	text := "case_id;at;step\n"
	for i, at := range times {
		text += "A;" + at + ";" + string(rune('a'+i)) + "\n"
	}
	return text
}

func TestTimeSpellings(t *testing.T) {
	noon := time.Date(2024, 1, 31, 13, 45, 0, 0, time.UTC)
	for want, spellings := range map[time.Time][]string{
		noon: {
			"2024-01-31T13:45:00Z", "2024-01-31 13:45", "2024/01/31 13:45:00.000", "2024-01-31T14:45:00+01:00", "2024-01-31 08:15:00-0530",
			"2024-01-31 14:45:00+01", "2024-01-31 14:45:00 +0100 CET", "2024-01-31 13:45:00 UTC", "31/01/2024 13:45", "1/31/2024 1:45 PM",
			"31.01.2024, 13:45:00", "31 Jan 2024 13:45", "31-JAN-2024 1:45:00pm", "January 31, 2024 1:45\u202fPM", "31/Jan/2024:06:45:00 -0700",
			"Wed, 31 Jan 2024 13:45:00 GMT", "Wed Jan 31 13:45:00 2024", "20240131T134500Z",
			"1706708700", "1706708700000", "1706708700000000", "1706708700000000000", "1706708700.0", "1.7067087e9",
			"dmy=31/01/24 13:45", "mdy=1/31/24 13:45", "ymd=20240131134500", "ymd=24-01-31 13:45", "s=1706708700",
		},
		noon.Add(250 * time.Millisecond):              {"2024-01-31 13:45:00,25", "1706708700.25", "1706708700,250", "1.706.708.700,25", "1,706,708,700,250", "1706708700250"},
		noon.Add(1):                                   {"2024-01-31 13:45:00.000000001", "1706708700.000000001", "1706708700000000001"},
		noon.Truncate(24 * time.Hour):                 {"2024-01-31", "1/31/2024 12:00 AM", "days=45322", "ymd=20240131"},
		time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC): {"1/31/2024 12:00 PM", "days=45322.5"},
		time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC):   {"dmy=01/02/2024", "mdy=02/01/2024"},
	} {
		for _, spelling := range spellings {
			t.Run(spelling, func(t *testing.T) {
				opts := cases
				if format, rest, ok := strings.Cut(spelling, "="); ok {
					opts.TimeFormat, spelling = format, rest
				}
				got := expect(t, opts, timesFile(spelling), []string{"step=a"})
				if at := time.Unix(0, got.times[0]).UTC(); !at.Equal(want) {
					t.Errorf("got %v, want %v", at, want)
				}
			})
		}
	}
}

func TestDatesAgreeWithPackageTime(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, layout := range []string{time.RFC3339Nano, time.RFC1123Z, "2006/01/02 3:04:05.000 PM -07:00", "2 January 2006 15:04:05,000000Z0700"} {
		column, _ := newTimeColumn("")
		for range 2000 {
			text := time.Unix(0, rng.Int64N(4e18)-1e18).In(time.FixedZone("", (rng.IntN(97)-48)*900)).Format(layout)
			want, _ := time.Parse(layout, text)
			if got, err := column.read([][]byte{[]byte(text)}, 1); err != nil || got != want.UnixNano() {
				t.Fatalf("%s: got %v, %v", text, time.Unix(0, got), err)
			}
		}
	}
}

func TestALaterDateSettlesTheOrderOfDayAndMonth(t *testing.T) {
	expect(t, cases, timesFile("01/02/2024", "02/01/2024", "13/03/2024"), []string{"step=b|step=a|step=c"})
	expect(t, cases, timesFile("01/02/2024", "02/01/2024", "03/13/2024"), []string{"step=a|step=b|step=c"})
	expect(t, cases, timesFile("03/13/2024", "02/01/2024", "01/02/2024"), []string{"step=c|step=b|step=a"})
	expect(t, cases, timesFile("02/02/2024", "01/01/2024"), []string{"step=b|step=a"})
}

func TestPlainNumbersGiveAnOrder(t *testing.T) {
	expect(t, cases, timesFile("10", "9,5", "-1", "9,75", "-2e3", "10"), []string{"step=e|step=c|step=b|step=d|step=a|step=f"})
	opts := cases
	opts.NeedsClock = true
	refuse(t, opts, strings.NewReader(timesFile("45322.5")), `f:2: the time "45322.5" has no unit`, "--time-format")
}

func TestTimeInSeveralColumns(t *testing.T) {
	want := time.Date(2025, 6, 2, 0, 10, 0, 0, time.UTC)
	for _, cells := range []string{"20250602,001000", "2025-06-02,0010", "2025-06-02,0:10", "2 Jun 2025,12:10 AM", "2025-06-02,02:10:00,+02:00", "2025,6,2,0,10", "2025,6,2,00:10:00"} {
		opts := setup{Format: CSV, Time: strings.Split("abcde", "")[:strings.Count(cells, ",")+1], Rules: attributes("x")}
		got := expect(t, opts, strings.Join(opts.Time, ",")+",x\n"+cells+",1\n", []string{"x=1"})
		if at := time.Unix(0, got.times[0]).UTC(); !at.Equal(want) {
			t.Errorf("%s: got %v", cells, at)
		}
	}
	opts := setup{Format: CSV, Time: []string{"a", "b"}, Rules: attributes("x")}
	refuse(t, opts, strings.NewReader("a,b,x\n20250601,235000,1\n20250602,1000,2\n"), `f:3: the clock "1000" has not the 6 digits`)
	refuse(t, opts, strings.NewReader("a,b,x\n20250601,,1\n"), "f:2: the time is empty")
	refuse(t, opts, strings.NewReader("a,b,x\n3,100,1\n"), "nor a date that can be read")
}

func TestAmbiguousTimes(t *testing.T) {
	for text, want := range map[string]string{
		timesFile("01/01/2024", "01/02/2024"):              `f:3: the date "01/02/2024" could have the day or the month first`,
		timesFile("13/01/2024", "01/13/2024"):              "f:3: the time \"01/13/2024\" has the month first, but the date on line 2 has not",
		timesFile("13/01/24"):                              "year of two digits",
		timesFile("2024-01-31 10:00", "2024-01-31 11:00Z"): "f:3: the time \"2024-01-31 11:00Z\" is a date with a time zone",
		timesFile("1706708700", "1706708700000"):           "is Unix milliseconds, but \"1706708700\" on line 2 is Unix seconds",
		timesFile("1.70671E+18"):                           "lost its last digits",
		timesFile("1,234"):                                 "decimal comma or a thousands separator",
		timesFile("2024-01-31 10:00 CST"):                  "nor a date that can be read",
		timesFile("2024-02-30"):                            "nor a date that can be read",
		timesFile("2024-01-31 25:00"):                      "nor a date that can be read",
		timesFile("10:00:00"):                              "nor a date that can be read",
		timesFile("0001-01-01"):                            "outside the years",
	} {
		refuse(t, cases, strings.NewReader(text), want)
	}
	opts := cases
	opts.TimeFormat = "dmy"
	refuse(t, opts, strings.NewReader(timesFile("01/13/2024")), "does not fit --time-format dmy")
}
