package outcome

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

func compile(t *testing.T, pattern string) (*Automaton, error) {
	t.Helper()
	m, err := syntax.Parse("P(" + pattern + ")")
	if err != nil {
		t.Fatal(err)
	}
	return Compile(m.Terms()[0].Outcome)
}

// randomPattern returns a pattern in our syntax and in Go's, where E is END.
func randomPattern(rng *rand.Rand, depth int) (ours, gos string) {
	if depth == 0 || rng.IntN(5) == 0 {
		leaves := [][2]string{
			{"a", "a"}, {"b", "b"}, {"c", "c"}, {"a", "a"}, {".", "[^E]"}, {"[a b]", "[ab]"},
			{"[^a]", "[^aE]"}, {"[^b c END]", "[^bcE]"}, {"END", "E"}, {"[c END]", "[cE]"},
		}
		leaf := leaves[rng.IntN(len(leaves))]
		return leaf[0], leaf[1]
	}
	x, gx := randomPattern(rng, depth-1)
	y, gy := randomPattern(rng, depth-1)
	switch rng.IntN(5) {
	case 0, 1:
		return x + " " + y, gx + gy
	case 2:
		return "(" + x + " | " + y + ")", "(?:" + gx + "|" + gy + ")"
	}
	repeat := []string{"*", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}"}[rng.IntN(7)]
	return "(" + x + ")" + repeat, "(?:" + gx + ")" + repeat
}

func (a *Automaton) step(state int32, letter byte) int32 {
	if letter == 'E' {
		return a.Next[state][End]
	}
	if i := slices.Index(a.Symbols, string(letter)); i >= 0 {
		return a.Next[state][Named+i]
	}
	return a.Next[state][Other]
}

// completion returns letters that the automaton accepts from a state.
func (a *Automaton) completion(state int32) string {
	letters, exits, word := "xE"+strings.Join(a.Symbols, ""), a.exits(), ""
	for ; state != Accept; state = a.Next[state][exits[state]] {
		word += string(letters[exits[state]])
	}
	return word
}

// Along random words, the automaton accepts exactly at Go's first match. While
// it is open, Go matches a completion, so it does not fail late. Once it has
// rejected, Go matches no longer prefix, so it does not fail early.
func TestAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	results := map[int32]int{}
	for range 1000 {
		ours, gos := randomPattern(rng, 4)
		re := regexp.MustCompile("^(?:" + gos + ")$")
		a, err := compile(t, ours)
		if empty := err != nil && strings.Contains(err.Error(), "empty word"); empty != re.MatchString("") {
			t.Fatalf("%s: %v", ours, err)
		} else if empty || err != nil && strings.Contains(err.Error(), "too large") {
			continue
		} else if err != nil && !strings.Contains(err.Error(), "can never succeed") {
			t.Fatalf("%s: %v", ours, err)
		}
		for range 40 {
			word, state := "", int32(0)
			if a == nil {
				state = Reject
			}
			for state != Accept && !strings.HasSuffix(word, "E") && len(word) < 12 {
				letter := "aaabbbccxxE"[rng.IntN(11)]
				if word += string(letter); state >= 0 {
					state = a.step(state, letter)
				}
				if re.MatchString(word) != (state == Accept) || state >= 0 && (letter == 'E' || !re.MatchString(word+a.completion(state))) {
					t.Fatalf("%s is in state %d after %s", ours, state, word)
				}
			}
			results[state]++
		}
	}
	if results[Accept] < 1000 || results[Reject] < 1000 {
		t.Errorf("only %d words were accepted and %d rejected", results[Accept], results[Reject])
	}
}

func TestRefusals(t *testing.T) {
	var many string
	for i := range 300 {
		many += fmt.Sprint(" s", i)
	}
	for pattern, want := range map[string]string{
		"a*":                               "empty word",
		"(a | b?)":                         "empty word",
		"a END b":                          "never succeed",
		"((a{1000}){1000}){1000}":          "more than 1024 symbols",
		".* a .{20}":                       "too large",
		".{300} [" + many + "]":            "too large",
		"(.?){900} a .{20} [" + many + "]": "too large",
	} {
		if _, err := compile(t, pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", pattern, err, want)
		}
	}
	if _, err := compile(t, ".{0,1000} a"); err != nil {
		t.Error(err)
	}
}

func TestProperties(t *testing.T) {
	for pattern, want := range map[string]string{
		// Can fail, can fail on a stream, single step, wanders, awaited, witnesses.
		"a":           "true true true false [] [[a]]",
		"[^a]":        "true true true false [] []",
		".":           "true false true false [] []",
		"(a | a b)":   "true true true false [] [[a]]",
		"a a":         "true true false false [] [[a a]]",
		". a":         "true true false true [] [[a]]",
		".* a b":      "true false false true [a] [[a b] [b a]]",
		"[^a]* [b c]": "true true false true [b c] [[b] [c]]",
		".* END":      "false false false true [] []",
	} {
		a, err := compile(t, pattern)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(a.CanFail(false), a.CanFail(true), a.SingleStep(), a.Wanders(), a.Awaited(), a.Witnesses(10)); got != want {
			t.Errorf("%s: got %s, want %s", pattern, got, want)
		}
	}
}
