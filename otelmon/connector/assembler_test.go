package connector

import (
	"strings"
	"testing"
	"time"
)

const paying = `
symbols: [{read: name}, {read: events}]
monitors: [{name: pays, expr: "P(cart pay | shop)"}]
`

// order is a trace whose children have a clock that runs behind their parent's.
func order(trace int) (shop, cart, pay span) {
	return span{trace: trace, id: 1, name: "shop", at: time.Minute},
		span{trace: trace, id: 3, parent: 1, name: "cart", at: time.Second},
		span{trace: trace, id: 2, parent: 1, name: "pay", at: 2 * time.Second}
}

func TestTraceIsOpenUntilItHasBeenQuiet(t *testing.T) {
	simulate(t, paying, func(r *rig) {
		shop, cart, pay := order(1)
		for _, s := range []span{shop, pay, cart} {
			r.send(s)
			pass(defaultWait - time.Second)
			r.wantTrials("pays", trials{Pending: 1})
		}
		r.wantOwn("open_traces", map[string]int64{"": 1})
		r.wantOwn("held_items", map[string]int64{"": traceCost + 6})

		pass(2 * time.Second)
		r.wantTrials("pays", trials{Successes: 1})
		r.wantOwn("open_traces", nil)
		r.wantOwn("held_items", nil)
	})
}

func TestSlowRootIsAwaited(t *testing.T) {
	simulate(t, paying, func(r *rig) {
		shop, cart, pay := order(1)
		r.send(cart, pay)
		r.send(span{trace: 2, id: 2, parent: 1, name: "shop"}) // its root never comes
		pass(45 * time.Second)
		r.send(shop)
		pass(12 * time.Second)
		r.wantTrials("pays", trials{Successes: 1, Pending: 1})
		pass(5 * time.Second)
		r.wantTrials("pays", trials{Successes: 1, Failures: 1, Lost: 1, Doubted: 1})
	})
}

func TestRepeatedSpansCountOnce(t *testing.T) {
	simulate(t, paying, func(r *rig) {
		shop, cart, pay := order(1)
		r.send(cart, cart, shop)
		r.send(shop, cart, pay)
		for range 3 { // each repeat renews the memory of the trace
			pass(defaultRemember - time.Second)
			r.send(shop, cart, pay)
		}
		pass(settled)
		r.wantTrials("pays", trials{Successes: 1})
		r.wantDropped("late", 0)
		r.wantOwn("spans", map[string]int64{"accepted": 3, "repeated": 12})
	})
}

func TestLateSpansWidenTheInterval(t *testing.T) {
	const traces = 200
	simulate(t, paying, func(r *rig) {
		var rest []span
		for trace := 1; trace <= traces; trace++ {
			shop, cart, pay := order(trace)
			r.send(shop, cart)
			rest = append(rest, pay)
		}
		pass(settled)
		if upper := r.value("upper"); upper > 0.15 {
			t.Fatalf("the upper end is %v before any payment", upper)
		}

		r.send(rest...)
		pass(settled)
		once := r.trials("pays")
		if once != (trials{Failures: traces, Doubted: traces}) {
			t.Errorf("the counts are %+v", once)
		}
		if upper := r.value("upper"); upper < 1 {
			t.Errorf("the upper end is %v, though every trace paid", upper)
		}

		r.send(rest...)
		pass(settled)
		r.wantTrials("pays", once)
		r.wantDropped("late", traces)
		r.wantOwn("spans", map[string]int64{"accepted": 2 * traces, "late": traces, "repeated": traces})
		if r.log.FilterMessage("Something was left out").Len() != 1 {
			t.Errorf("the log has %v", r.log.All())
		}
	})
}

// The late symbol is not one that the term names, but it came first.
func TestLateRootPutsItsTraceInDoubt(t *testing.T) {
	simulate(t, "symbols: [{read: status}]\nmonitors: [{name: first, expr: P(status=error)}]", func(r *rig) {
		r.send(span{trace: 1, id: 2, parent: 1, failed: true})
		pass(settled)
		r.send(span{trace: 1, id: 1})
		pass(time.Second)
		r.wantTrials("first", trials{Successes: 1, Doubted: 2}) // for its lack, and for its symbol
	})
}

func TestSpansWithoutIDsAreCounted(t *testing.T) {
	simulate(t, paying, func(r *rig) {
		r.send(span{id: 1, name: "shop"}, span{trace: 1, name: "shop"})
		pass(settled)
		r.wantTrials("pays", trials{})
		r.wantDropped("no_request", 2)
		r.wantOwn("spans", map[string]int64{"invalid": 2})
	})
}

func TestLogRecordsJoinTheirTrace(t *testing.T) {
	simulate(t, paying, func(r *rig) {
		shop, cart, pay := order(1)
		r.sendRecords(pay)
		pass(5 * time.Second)
		r.wantTrials("pays", trials{Pending: 1})
		r.send(shop, cart)
		pass(settled)
		r.wantTrials("pays", trials{Successes: 1})

		r.sendRecords(pay)
		pass(time.Second)
		r.wantDropped("late", 1)
		r.wantOwn("log_records", map[string]int64{"accepted": 1, "late": 1})
	})
}

func TestLogRecordsThatGiveNothingAreNoTrials(t *testing.T) {
	for _, rule := range []string{"{attribute: decision}", "{attribute: decision, entry_only: true}"} {
		simulate(t, "symbols: ["+rule+"]\nmonitors: [{name: grants, expr: P(decision=grant)}]", func(r *rig) {
			chatter := map[string]any{"colour": "red"}
			r.sendRecords(span{attrs: chatter}, span{trace: 1, parent: 1, attrs: chatter}, span{trace: 2, parent: 1, name: "unread"})
			pass(settled)
			r.wantTrials("grants", trials{})
			r.wantOwn("held_items", nil)

			// Nor do they make the spans of their trace late.
			granted := map[string]any{"decision": "grant"}
			r.send(span{trace: 1, id: 1, attrs: granted}, span{trace: 2, id: 1})
			r.sendRecords(span{trace: 2, parent: 1, attrs: granted}, span{attrs: granted}, span{attrs: map[string]any{"decision": "deny"}})
			pass(settled)
			r.wantTrials("grants", trials{Successes: 3, Failures: 1})

			r.sendRecords(span{trace: 1, parent: 1, attrs: chatter})
			r.sendRecords(span{trace: 2, parent: 1, attrs: granted})
			pass(time.Second)
			r.wantDropped("late", 1)
		})
	}
}

func TestTextOfWaitingRecordsCountsTowardsTheLimits(t *testing.T) {
	simulate(t, "symbols: [{attribute: note, entry_only: true}]\nlimits: {length: 1000}", func(r *rig) {
		r.send(span{trace: 1, id: 1})
		r.sendRecords(span{trace: 1, parent: 1, attrs: map[string]any{"note": strings.Repeat("x", 1<<20)}})
		pass(time.Second)
		r.wantDropped("length", 1)
		r.wantOwn("held_items", nil)
	})
}

const funnel = `
symbols: [{read: name}]
sequences: {key: visitor, idle: 5m}
monitors:
  - {name: buys, expr: "P(.* buy | first search)"}
  - {name: soon, expr: "P(.* buy within 1m | first search)"}
`

func visit(trace int, visitor, name string, at time.Duration) span {
	return span{trace: trace, id: 1, name: name, at: at, attrs: map[string]any{"visitor": visitor}}
}

func TestKeyedSequencesSpanTraces(t *testing.T) {
	simulate(t, funnel, func(r *rig) {
		// Ann's purchase overtakes her search, and Cy's search is slow to get its root.
		r.send(visit(2, "ann", "buy", 2*time.Second), visit(3, "bo", "search", 0))
		r.send(span{trace: 5, id: 2, parent: 1, name: "search"}, visit(7, "di", "search", 0))
		pass(3 * time.Second)
		r.send(visit(1, "ann", "search", time.Second), visit(6, "cy", "buy", 3*time.Second))
		pass(50 * time.Second)
		r.send(visit(5, "cy", "home", 0))
		pass(2 * time.Minute)
		r.send(visit(4, "bo", "buy", 173*time.Second))
		pass(2 * time.Minute)
		r.wantTrials("buys", trials{Successes: 3, Pending: 1})
		r.wantTrials("soon", trials{Successes: 2, Failures: 2})
		pass(5 * time.Minute)
		r.wantTrials("buys", trials{Successes: 3, Failures: 1})
	})
}

func TestLateSpanWithAKeyJoinsItsSequenceOnce(t *testing.T) {
	const yaml = `
symbols: [{read: name}]
sequences: {key: visitor, idle: 5m}
monitors: [{name: ends, expr: "P(END | buy)"}]`
	simulate(t, yaml, func(r *rig) {
		r.send(visit(1, "ann", "search", 0))
		pass(settled)
		buy := visit(1, "ann", "buy", time.Second)
		buy.id, buy.parent = 2, 1
		for range 2 {
			r.send(buy, buy)
			pass(settled)
		}
		pass(10 * time.Minute)
		r.wantTrials("ends", trials{Successes: 1})
	})
}

func TestLateKeyLeavesAHoleInItsSequence(t *testing.T) {
	simulate(t, funnel, func(r *rig) {
		r.send(visit(1, "ann", "search", 0), span{trace: 2, id: 2, parent: 1, name: "buy", at: 2 * time.Second})
		pass(settled)
		r.wantDropped("incomplete", 1)
		r.send(visit(2, "ann", "checkout", time.Second))
		pass(10 * time.Minute)
		if got := r.trials("buys"); got.Failures > 0 || got.Lost == 0 {
			t.Errorf("the counts are %+v, though Ann bought", got)
		}
	})
}

func TestStream(t *testing.T) {
	const yaml = `
symbols: [{read: events}]
sequences: {stream: true}
monitors: [{name: stays, expr: "P(up | up)"}]`
	simulate(t, yaml, func(r *rig) {
		for i, name := range strings.Fields("up up down up up up down") {
			r.sendRecords(span{name: name, at: time.Duration(i) * time.Second})
			pass(time.Second)
		}
		pass(2 * settled)
		r.wantTrials("stays", trials{Successes: 3, Failures: 2})
	})
}

func TestWithinGoesByTimestamps(t *testing.T) {
	const yaml = `
symbols: [{read: name}]
monitors: [{name: quick, expr: "P(.* pay within 2s | shop)"}]`
	simulate(t, yaml, func(r *rig) {
		r.send(span{trace: 1, id: 1, name: "shop"}, span{trace: 2, id: 1, name: "shop"})
		r.send(span{trace: 1, id: 2, parent: 1, name: "pay", at: 3 * time.Second})
		pass(8 * time.Second)
		r.send(span{trace: 2, id: 2, parent: 1, name: "pay", at: time.Second})
		pass(settled)
		r.wantTrials("quick", trials{Successes: 1, Failures: 1})
	})
}

func TestKeyWithoutIdleMeansThirtyMinutes(t *testing.T) {
	for _, yaml := range []string{
		"sequences: {key: visitor}\nmonitors: [{name: buys, expr: P(.* buy | view)}]",
		"monitors: [{name: buys, expr: P(.* buy | view), key: visitor}]",
	} {
		simulate(t, "symbols: [{read: name}]\nmetrics_flush_interval: 1m\n"+yaml, func(r *rig) {
			r.send(visit(1, "ann", "view", 0), visit(2, "bo", "view", 0))
			pass(29 * time.Minute)
			r.send(visit(3, "ann", "buy", 29*time.Minute))
			pass(2 * time.Minute)
			r.send(visit(4, "bo", "buy", 31*time.Minute))
			pass(time.Hour)
			r.wantTrials("buys", trials{Successes: 1, Failures: 1})
		})
	}
}

func TestMonitorsHaveTheirOwnKeys(t *testing.T) {
	const yaml = `
symbols: [{read: name}, {read: status}]
monitors:
  - {name: errors, expr: "P(.* status=error)"}
  - {name: visitors, expr: "P(.* buy | first search)", key: visitor, idle: 5m}
  - {name: teams, expr: "P(.* buy | first search)", key: team, idle: 5m}`
	simulate(t, yaml, func(r *rig) {
		for i, step := range [][3]string{{"ann", "red", "search"}, {"bo", "red", "buy"}, {"cy", "blue", "search"}, {"cy", "blue", "buy"}} {
			s := visit(1+i, step[0], step[2], time.Duration(i)*time.Second)
			s.attrs["team"] = step[1]
			r.send(s)
			pass(time.Second)
		}
		r.send(span{trace: 5, id: 1, name: "login", failed: true}) // it timed out before it had a key
		pass(15 * time.Second)
		r.wantTrials("errors", trials{Successes: 1, Failures: 4})
		pass(10 * time.Minute)
		r.wantTrials("visitors", trials{Successes: 1, Failures: 1})
		r.wantTrials("teams", trials{Successes: 2})
	})
}
