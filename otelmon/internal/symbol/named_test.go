package symbol

import (
	"strconv"
	"testing"
	"time"
)

func TestTheOverflowSymbolKeepsItsPlaceThoughItCameAsAValue(t *testing.T) {
	a, _ := NewAlphabet(Limits{ValuesPerKey: 2})
	k := a.Key("k")
	k.Intern(Overflow)
	for minute := range 100 {
		for range knocks + 1 {
			if id := k.Intern(strconv.Itoa(minute)); a.Text(id) != "k="+strconv.Itoa(minute) && a.Text(id) != "k="+Overflow {
				t.Fatalf("minute %d: got %q", minute, a.Text(id))
			}
		}
		a.Advance(Instant(minute+1) * Instant(time.Minute))
		a.Advance(Instant(minute) * Instant(time.Minute))
	}
}

func TestSymbolsThatAreNoLongerNamedFreeTheirSlots(t *testing.T) {
	a, _ := NewAlphabet(Limits{ValuesPerKey: 4})
	k := a.Key("k")
	for i := range 1000 {
		value := strconv.Itoa(i)
		id := a.Name("k=" + value)
		if a.KeepNamed([]ID{id}); i%2 == 0 && k.Intern(value) != id {
			t.Fatalf("%s has no place", value)
		}
		a.Advance(Instant(i) * Instant(time.Minute))
	}
	if a.Len() > 2*slotRest+10 {
		t.Errorf("there are %d slots", a.Len())
	}
}
