package page

import (
	"strconv"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// clocked is a live page on a clock that its looks advance by their cost.
type clocked struct {
	*Live
	time  time.Time
	spent time.Duration
}

func newClocked(cost time.Duration) *clocked {
	c := &clocked{time: time.Unix(1e9, 0)}
	c.Live = NewLive(func() View {
		c.time, c.spent = c.time.Add(cost), c.spent+cost
		return View{Time: c.time, Results: []markov.Result{{Monitor: "m"}}}
	}, func() time.Time { return c.time })
	c.now = c.clock
	return c
}

func (c *clocked) run(d time.Duration) {
	for range d / SampleInterval {
		next := c.time.Add(SampleInterval)
		c.Sample()
		c.time = next
	}
}

func TestABandIsDenseAtFirstAndThenEvenAndBounded(t *testing.T) {
	c := newClocked(time.Microsecond)
	var ran time.Duration
	for _, age := range []time.Duration{10 * time.Second, time.Minute, 61 * time.Second, time.Hour, 20 * time.Hour, 72 * time.Hour} {
		c.run(age - ran)
		ran = age
		band := c.view().Bands[Series{Monitor: "m"}]
		if least := min(int(age/SampleInterval), maxLooks/2); len(band) < least || len(band) > maxLooks+1 {
			t.Errorf("after %v there are %d points", age, len(band))
		}
		length := time.Duration(band[len(band)-1].At - band[0].At)
		if want := min(age, longestBand); length < want*98/100 || length > want*102/100 {
			t.Errorf("after %v the band goes back %v", age, length)
		}
		for i := 1; i < len(band); i++ {
			if gap := time.Duration(band[i].At - band[i-1].At); gap <= 0 || gap > 3*length/time.Duration(len(band)) {
				t.Fatalf("after %v points %d and %d are %v apart", age, i-1, i, gap)
			}
		}
	}
}

func TestCostlyLooksAreRare(t *testing.T) {
	c := newClocked(100 * time.Millisecond)
	c.run(time.Minute)
	if c.spent > 6*time.Second {
		t.Errorf("the first minute took %v", c.spent)
	}
	c.spent = 0
	c.run(5 * time.Minute)
	if c.spent > 6*time.Second+100*time.Millisecond || c.spent == 0 {
		t.Errorf("five more took %v", c.spent)
	}
}

func TestGroupsComeAndGoInBoundedMemory(t *testing.T) {
	h := NewHistory(1, 1)
	for at := range int64(1000) {
		var results []markov.Result
		for g := range int64(5) {
			results = append(results, markov.Result{Monitor: "groups", Group: strconv.FormatInt(5*at+g, 10)})
		}
		h.Add(at, append(results, markov.Result{Monitor: "plain"}))
		if len(h.bands) > maxGroupBands+1 {
			t.Fatalf("there are %d bands", len(h.bands))
		}
	}
	if _, ok := h.bands[Series{"groups", "0"}]; ok || len(h.bands[Series{Monitor: "plain"}]) != maxLooks || len(h.bands) < maxGroupBands/2 {
		t.Errorf("old groups keep their places among %d bands, or new ones get none", len(h.bands))
	}
}

func TestAClockThatGoesBack(t *testing.T) {
	h, results := NewHistory(1, 100), []markov.Result{{Monitor: "m"}}
	for _, at := range []int64{10, 20, 30, 15, 15, 16} {
		h.Add(at, results)
	}
	if band := h.Bands(16, results)[Series{Monitor: "m"}]; len(band) != 3 || band[0].At != 10 || band[1].At != 15 || band[2].At != 16 {
		t.Errorf("the band is %v", band)
	}
}

func TestPointsKeepUpWithAFastClock(t *testing.T) {
	c, fast := newClocked(0), time.Unix(1e9, 0)
	c.clock, c.look = func() time.Time { return fast }, func() View { return View{Time: fast, Results: []markov.Result{{Monitor: "m"}}} }
	for range 5 * time.Minute / SampleInterval {
		c.run(SampleInterval)
		fast = fast.Add(600 * SampleInterval)
	}
	if band := c.view().Bands[Series{Monitor: "m"}]; time.Duration(fast.UnixNano()-band[len(band)-2].At) > 2*longestBand/maxLooks {
		t.Errorf("the last point is %v old", time.Duration(fast.UnixNano()-band[len(band)-2].At))
	}
}

func TestAViolatedGroupTakesTheBandOfAHealthyOne(t *testing.T) {
	h, results := NewHistory(1, 1), make([]markov.Result, 300)
	for i := range results {
		results[i] = markov.Result{Monitor: "m", Group: strconv.Itoa(i), Verdict: markov.Holds}
	}
	for at := range int64(10) {
		results[299].Verdict = either(at < 6, markov.Holds, markov.Violated)
		h.Add(at, results)
	}
	if band := h.bands[Series{"m", "299"}]; len(band) != 4 || band[0].At != 6 || len(h.bands) != maxGroupBands {
		t.Errorf("among %d bands it has %v", len(h.bands), band)
	}
}
