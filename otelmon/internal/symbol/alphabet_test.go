package symbol

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"
)

func newAlphabet(t *testing.T, limits Limits, named ...string) *Alphabet {
	t.Helper()
	a, err := NewAlphabet(limits)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range named {
		a.Name(text)
	}
	return a
}

func TestIdentityIsFlatText(t *testing.T) {
	a := newAlphabet(t, Limits{}, "k=named", "START")
	for _, text := range []string{"k=named", "k=v", "k=a=b", "k="} {
		s := a.Key("k").Intern(text[2:])
		if a.Intern(text) != s || a.Key("").Intern(text) != s || a.Text(s) != text {
			t.Errorf("%s is not one symbol", text)
		}
	}
	if a.Key("k=a").Intern("b") != a.Intern("k=a=b") {
		t.Error("a key with = gives another symbol")
	}
	if a.Intern("START") == Start || a.Intern("END") == End {
		t.Error("a word was taken for START or END")
	}
}

func TestAlphabetLimits(t *testing.T) {
	long := strings.Repeat("x", 30)
	a := newAlphabet(t, Limits{ValuesPerKey: 2, Symbols: 5, SymbolBytes: 20}, "user=root", long)
	for _, c := range [][2]string{
		{"user=1", "user=1"}, {"user=2", "user=2"}, {"user=3", "user=(overflow)"}, {"user=1", "user=1"},
		{"k=" + long, "k=(overflow)"}, {long + "y", "(overflow)"}, {"k=1", "k=1"}, {"a", "a"}, {"j=1", "j=1"},
		{"j=2", "j=(overflow)"}, {"b", "(overflow)"}, {"user=root", "user=root"}, {long, long},
	} {
		if got := a.Text(a.Intern(c[0])); got != c[1] {
			t.Errorf("%s gives %s, want %s", c[0], got, c[1])
		}
	}
	if a.Overflowed() != 5 {
		t.Errorf("%d overflowed, want 5", a.Overflowed())
	}
}

func TestAlphabetIsBoundedUnderUniqueKeys(t *testing.T) {
	a := newAlphabet(t, Limits{Symbols: 10}, "last=a")
	for i := range 3 * maxKeys {
		a.Intern(fmt.Sprint("word", i, "=v"))
		a.Key(fmt.Sprint("key", i)).Intern("v")
	}
	if a.Len() > maxKeys+20 {
		t.Errorf("%d symbols", a.Len())
	}
	if got := a.Text(a.Key("last").Intern("a")); got != "last=a" {
		t.Errorf("a named symbol became %s", got)
	}
}

func TestAlphabetKeepsValidCopies(t *testing.T) {
	a := newAlphabet(t, Limits{}, "caf\xe9")
	buffer := []byte("word")
	s := a.Intern(unsafe.String(&buffer[0], len(buffer)))
	copy(buffer, "junk")
	if a.Text(s) != "word" || a.Intern("word") != s {
		t.Error("the alphabet shares its caller's memory")
	}
	if named, other := a.Intern("caf\xe9"), a.Intern("caf\xe8"); named != a.Name("caf\xe9") || a.Text(other) != `caf\xe8` {
		t.Errorf("got the symbols %d and %q", named, a.Text(other))
	}
}

func TestLookUpsTakeNoLockAndDoNotAllocate(t *testing.T) {
	a := newAlphabet(t, Limits{ValuesPerKey: 1})
	k, huge := a.Key("k"), strings.Repeat("x", 1<<20)
	lookUp := func() {
		k.Intern("known")
		k.Intern("excess")
		k.Intern(huge)
		a.Intern("k=known")
		a.Intern("k=other")
	}
	for range knocks { // until it is known that no place can be had
		lookUp()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if n := testing.AllocsPerRun(100, lookUp); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestConcurrentInterningAgrees(t *testing.T) {
	a := newAlphabet(t, Limits{})
	var got [8][500]string
	var wg sync.WaitGroup
	for g := range got {
		wg.Go(func() {
			for i := range got[g] {
				got[g][i] = a.Text(a.Key("k").Intern(fmt.Sprint(i)))
			}
		})
	}
	wg.Wait()
	for g := range got {
		if got[g] != got[0] || got[g][499] != "k=499" {
			t.Fatalf("goroutine %d got %v", g, got[g])
		}
	}
}

// A value keeps coming for a day, amid junk. Then another takes over.
func TestPlacesGoToValuesInUse(t *testing.T) {
	for _, limits := range []Limits{{ValuesPerKey: 20}, {Symbols: 20}} {
		a := newAlphabet(t, limits, "k=named")
		held, steady, texts := a.Intern("k=held"), a.Intern("k=steady"), map[ID]string{}
		a.Hold(held)
		for minute := range 2000 {
			a.Advance(Instant(minute) * Instant(time.Minute))
			version := fmt.Sprint("k=v", minute/10)
			for i := range 2 * knocks {
				a.Intern("k=steady")
				a.Intern(fmt.Sprint("k=junk", minute, ".", i))
				a.Intern(version)
			}
			id := a.Intern(version)
			if was, ok := texts[id]; a.Text(id) != version || ok && was != version {
				t.Fatalf("%+v, minute %d: %s is %s, with an id that was %q", limits, minute, version, a.Text(id), was)
			}
			texts[id] = version
		}
		if a.Intern("k=held") != held || a.Intern("k=steady") != steady || a.Text(a.Intern("k=named")) != "k=named" || a.Len() > 50 {
			t.Errorf("%+v: a symbol in use has moved, or there are too many slots: %d", limits, a.Len())
		}
		for id, text := range texts {
			if got, ok := a.Lookup(id); ok && got != text {
				t.Errorf("the id of %s has become %s", text, got)
			}
		}
	}
}
