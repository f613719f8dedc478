package syntax

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// slips has the correction of each, or "" where any would be a guess.
var slips = map[string]string{
	`P(status=error | route=/api/{id}) < 0.01`:   `P(status=error | route="/api/{id}") < 0.01`,
	`P(status=error | route=GET /x/{id}/y)`:      `P(status=error | route="GET /x/{id}/y")`,
	`P(ok | GET /cart)`:                          `P(ok | "GET /cart")`,
	`P(.* /checkout | first /search)`:            `P(.* "/checkout" | first "/search")`,
	`P(ok | route=/)`:                            `P(ok | route="/")`,
	`P(ok | route=/files/*)`:                     `P(ok | route="/files/*")`,
	`P(ok | route=/users/:id)`:                   `P(ok | route="/users/:id")`,
	`P(shop.Pay/Charge=ok | url=http://a/b?c=d)`: `P("shop.Pay/Charge"=ok | url="http://a/b?c=d")`,
	`P(ok | route=/a) / P(ok | route=/b) >= 80%`: `P(ok | route="/a") / P(ok | route="/b") >= 0.8`,
	`E(count(db/query))`:                         `E(count("db/query"))`,
	`Q(0.99, sum(duration) | route=/a) < 300 ms`: `Q(0.99, sum(duration) | route="/a") < 300ms`,
	`P(a) <= 5%`:                       `P(a) <= 0.05`,
	`P(a) ≥ 99.9 %`:                    `P(a) >= 0.999`,
	`P(a) => 0,5`:                      `P(a) >= 0.5`,
	`E(sum(a) cap 9) =< 8,000`:         `E(sum(a) cap 9) <= 8000`,
	`P(a) == 0.5`:                      `abs(P(a) - 0.5) <= 0.01`,
	`P(a) = 0`:                         `P(a) <= 0`,
	`P(a) == 1`:                        `P(a) >= 1`,
	`P(a) != 1 - P(b)`:                 `abs(P(a) - (1 - P(b))) > 0`,
	`P(status==error | route=='/a b')`: `P(status=error | route="/a b")`,
	`P(status: error)`:                 `P(status=error)`,
	`P(status!=error | a)`:             `P([^status=error] | a)`,
	`P(!b | a)`:                        `P([^b] | a)`,
	`P(a | route=“/cart”) – P(a | route=‘x’) ≤ 0`: `P(a | route="/cart") - P(a | route="x") <= 0`,
	`P(a | route="/cart”)`:                        `P(a | route="/cart")`,
	`P(a | route="/cart) < 0.1`:                   `P(a | route="/cart") < 0.1`,
	`'P(b | a) > 0.5'`:                            `P(b | a) > 0.5`,
	`P(b \| k=\$g);`:                              `P(b | k=$g)`,
	"\ufeffP(a)":                                  `P(a)`,
	`P(c | a && b)`:                               `P(c | a b)`,
	`P([a, b] | c, d)`:                            `P([a b] | c d)`,
	`P(a || b | c)`:                               `P((a | b) | c)`,
	`P(.* a | b | c)`:                             `P(.* (a | b) | c)`,
	`P(search -> checkout) > 0.1`:                 `P(.* checkout | first search) > 0.1`,
	`P(* b | .* a)`:                               `P(.* b | a)`,
	`P(a | route=)`:                               `P(a | route=$g)`,
	`P(a | route=*)`:                              `P(a | route=$g)`,
	`p(b | a) / Pr[b | c]`:                        `P(b | a) / P(b | c)`,
	`MAX(p(a | k=$g))`:                            `max(P(a | k=$g))`,
	`p99(duration | route=$g) < 300ms`:            `Q(0.99, sum(duration) | route=$g) < 300ms`,
	`P999(duration) < 2 seconds`:                  `Q(0.999, sum(duration)) < 2s`,
	`median(time until a) < 5min`:                 `Q(0.5, time until a) < 5m`,
	`avg(tokens)`:                                 `E(sum(tokens))`,
	`Q(99, duration)`:                             `Q(0.99, sum(duration))`,
	`Q(99.9%, SUM(x))`:                            `Q(0.999, sum(x))`,
	`quantile(sum(x), 0.9 | a)`:                   `Q(0.9, sum(x) | a)`,
	`E(time cap 5 minutes)`:                       `E(time cap 5m)`,
	`P(.* b within 300 | a)`:                      `P(.* b within 300ms | a)`,
	`P(.* b within 5)`:                            `P(.* b within 5s)`,
	`P(.* b | a within 2 hours)`:                  `P(.* b within 2h | a)`,
	`P(b | a >= 0.8`:                              `P(b | a) >= 0.8`,
	`P(b | a / P(b | c)`:                          `P(b | a) / P(b | c)`,
	`min(P(b | k=$g) >= 0.8`:                      `min(P(b | k=$g)) >= 0.8`,
	`Q(0.9, sum(duration | a) < 1`:                `Q(0.9, sum(duration) | a) < 1`,
	`P(b | a)) < 1`:                               `P(b | a) < 1`,
	`P([a b | c)`:                                 `P([a b] | c)`,
	`P(duration > 300ms)`:                         `Q(0.99, sum(duration)) <= 300ms`,
	`P(.* duration>300ms | route=$g)`:             `Q(0.99, sum(duration) | route=$g) <= 300ms`,
	`P(code >= 500)`:                              ``,
	`P(duration > 300ms | route=$g) < 1%`:         `Q(0.99, sum(duration) | route=$g) <= 300ms`,
	`P(tokens < 500) >= 0.9`:                      `Q(0.9, sum(tokens)) < 500`,
	`P(tokens > 500) >= 0.9`:                      ``,
	`P(status=error) by (route) < 0.01`:           `P(status=error | route=$g) < 0.01`,
	`P(a) / P(b) by (route)`:                      ``,
	`P(a, b)`:                                     ``,
	`P(.* !b)`:                                    ``,
	`P(a) > 0.1 AND P(b) > 0.2`:                   ``,
	`E(sum(x)) < 5M`:                              ``,
	`rate(errors[5m])`:                            ``,
}

func TestSlipsGetTheirCorrection(t *testing.T) {
	for source, want := range slips {
		_, err := Parse(source)
		fault, ok := errors.AsType[*Error](err)
		if !ok {
			t.Errorf("%s: got %v", source, err)
		} else if fault.Fix != want || strings.HasSuffix(err.Error(), "^\ntry: "+want) != (want != "") {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestDamagedExpressionsGetOnlyCorrectionsThatParse(t *testing.T) {
	var sources []string
	for source, fix := range slips {
		sources = append(sources, source, fix+" given not a or b")
	}
	slices.Sort(sources)
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		a, b := sources[rng.IntN(len(sources))], sources[rng.IntN(len(sources))]
		source := a[:rng.IntN(len(a)+1)] + b[rng.IntN(len(b)+1):]
		m, err := Parse(source)
		if fault, ok := errors.AsType[*Error](err); ok && fault.Fix != "" && checked(fault.Fix) == "" {
			t.Fatal(err)
		} else if err == nil {
			m.WithoutEnglish(func(string) bool { return true })
		}
	}
}

func TestEnglishWords(t *testing.T) {
	for source, want := range map[string]string{
		`P(b given a) / P(b GIVEN c) > 1`: `P(b | a) / P(b | c) > 1`,
		`P(b after a)`:                    `P(.* b | a)`,
		`P(c | a AND b)`:                  `P(c | a b)`,
		`P(a or b or k="c d" if e)`:       `P([a b k="c d"] | e)`,
		`P(not a | FIRST b)`:              `P([^a] | first b)`,
		`P(eventually a then b)`:          `P(.* a .* b)`,
		`P(a "and" b)`:                    ``,
		`P(given | and)`:                  ``,
		`P(a when b)`:                     ``,
		`P(.)`:                            ``,
	} {
		m, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := m.WithoutEnglish(func(word string) bool { return word != "when" }); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestCutFix(t *testing.T) {
	const warning, fix = `the symbol "a; try: b" is odd`, `P("a; try: b")`
	if w, f := CutFix(WithFix(warning, fix)); w != warning || f != fix {
		t.Errorf("got %q and %q", w, f)
	}
	if w, f := CutFix(warning); w != warning || f != "" {
		t.Errorf("got %q and %q", w, f)
	}
}
