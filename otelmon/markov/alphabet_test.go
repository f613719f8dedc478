package markov

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"unsafe"
)

func TestIdentityIsFlatText(t *testing.T) {
	a := newRig(t, Config{}, exprs(`P(k=named | "START")`)...).alphabet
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
	a := newRig(t, Config{MaxValuesPerKey: 2, MaxSymbols: 5, MaxSymbolBytes: 20}, exprs("P(user=root | "+long+")")...).alphabet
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
	a := newRig(t, Config{MaxSymbols: 10}, exprs("P(last=a)")...).alphabet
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
	a := newRig(t, Config{}, exprs(`P("caf\xe9")`)...).alphabet
	buffer := []byte("word")
	s := a.Intern(unsafe.String(&buffer[0], len(buffer)))
	copy(buffer, "junk")
	if a.Text(s) != "word" || a.Intern("word") != s {
		t.Error("the alphabet shares its caller's memory")
	}
	if named, other := a.Intern("caf\xe9"), a.Intern("caf\xe8"); int(named) >= a.named || a.Text(other) != `caf\xe8` {
		t.Errorf("got the symbols %d and %q", named, a.Text(other))
	}
}

func TestLookUpsTakeNoLockAndDoNotAllocate(t *testing.T) {
	a := newRig(t, Config{MaxValuesPerKey: 1}).alphabet
	k, huge := a.Key("k"), strings.Repeat("x", 1<<20)
	lookUp := func() {
		k.Intern("known")
		k.Intern("excess")
		k.Intern(huge)
		a.Intern("k=known")
		a.Text(a.Intern("k=other"))
	}
	lookUp()
	a.mu.Lock()
	defer a.mu.Unlock()
	if n := testing.AllocsPerRun(100, lookUp); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestConcurrentInterningAgrees(t *testing.T) {
	a := newRig(t, Config{MaxValuesPerKey: 300}, exprs("P(a | k=$g)")...).alphabet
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
		if got[g] != got[0] || got[g][299] != "k=299" || got[g][300] != "k=(overflow)" {
			t.Fatalf("goroutine %d got %v", g, got[g])
		}
	}
}
