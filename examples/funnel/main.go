// Funnel runs a shop whose visitors search, fill a cart and buy, over several
// requests each. otelmon joins the requests by a visitor id, and watches the
// conversion. After two simulated hours the checkout breaks.
//
//	go run -C examples ./funnel
//
// The part to copy is service.go. This file is the simulation.
package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/otelmon/otelmon-go/examples/internal/demo"
	"github.com/otelmon/otelmon-go/otelmon"
)

const intro = `20% of a shop's visitors buy, until its checkout breaks and only 5% do. A second
here is 20 minutes there. A purchase is seen at once, but leaving only after 30
idle minutes, so the interval is wide at first.`

const (
	visitorsPerMinute = 40
	breaksAt          = 2 * time.Hour

	searchAgain = 0.3 // does not move the rates, which count a visitor once
	toCart      = 0.4
	toPurchase  = 0.5
	whenBroken  = 0.125
)

func main() { demo.Main("funnel", 15*time.Second, simulate) }

func simulate(random *rand.Rand) (*demo.Simulation, error) {
	c := &crowd{random: random, opened: time.Now()}
	handler, mon, err := newService(c.now)
	if err != nil {
		return nil, err
	}
	return &demo.Simulation{
		Intro: intro, Observer: mon, Handler: handler, Round: c.minute,
		Unit: "shop time", Progress: func() string {
			return fmt.Sprintf("%d:%02d", c.minutes.Load()/60, c.minutes.Load()%60)
		},
		Truths: []demo.Truth{
			{Monitor: "conversion", Value: c.purchases.Times(toCart)},
			{Monitor: "to_cart", Value: demo.Exactly(toCart)},
			{Monitor: "to_purchase", Value: c.purchases.Times(1)},
		},
		Scale: [2]float64{0, 0.3},
		AfterRow: func(int, otelmon.Snapshot) string {
			if c.elapsed() == breaksAt {
				return "The checkout breaks. It shows once the visits since then have ended."
			}
			return ""
		},
	}, nil
}

// crowd is the shop's visitors, and its clock.
type crowd struct {
	random    *rand.Rand
	minutes   atomic.Int64
	arrived   int
	visitors  []*visitor
	opened    time.Time
	purchases demo.History
}

// visitor has the requests that are still to be made, one a minute.
type visitor struct {
	id       string
	requests []string
}

func (c *crowd) elapsed() time.Duration { return time.Duration(c.minutes.Load()) * time.Minute }

func (c *crowd) now() time.Time { return c.opened.Add(c.elapsed()) }

// minute lets new visitors in, has everyone make a request, and moves the clock.
func (c *crowd) minute(url string) error {
	// The last visitors from before the break take two more minutes to reach the cart.
	c.purchases.Set(c.now().Add(3*time.Minute), c.purchaseRate())
	for range visitorsPerMinute {
		c.arrived++
		c.visitors = append(c.visitors, &visitor{strconv.Itoa(c.arrived), c.plan()})
	}
	c.random.Shuffle(len(c.visitors), func(i, j int) { c.visitors[i], c.visitors[j] = c.visitors[j], c.visitors[i] })
	err := demo.Concurrently(c.visitors, func(v *visitor) error { return v.next(url) })
	c.visitors = slices.DeleteFunc(c.visitors, func(v *visitor) bool { return len(v.requests) == 0 })
	c.minutes.Add(1)
	return err
}

func (c *crowd) plan() []string {
	requests := []string{"GET /search"}
	if c.random.Float64() < searchAgain {
		requests = append(requests, "GET /search")
	}
	if c.random.Float64() >= toCart {
		return requests
	}
	requests = append(requests, "POST /cart")
	if c.random.Float64() < c.purchaseRate() {
		requests = append(requests, "POST /purchase")
	}
	return requests
}

func (c *crowd) purchaseRate() float64 {
	if c.elapsed() >= breaksAt {
		return whenBroken
	}
	return toPurchase
}

func (v *visitor) next(url string) error {
	method, path, _ := strings.Cut(v.requests[0], " ")
	v.requests = v.requests[1:]
	request, err := http.NewRequest(method, url+path, nil)
	if err != nil {
		return err
	}
	request.AddCookie(&http.Cookie{Name: "visitor", Value: v.id})
	return demo.Send(request)
}
