package genesess

import (
	pq "container/heap"
	"math"
	"math/bits"
)

// distinct is the evidence, in nats, at which growth tells two states apart.
const distinct = 1.5

// growth builds a graph outward from a synchronizing string (step 2).
//
// The paper identifies a state with one string. Here a state pools every
// position of the tape that is known to be in it: a walker starts after each
// occurrence of the string, follows the edges decided so far, and waits at the
// first undecided one. The edge with the most walkers is decided next, so each
// test has as much data as it can.
type growth struct {
	*learner
	tape    Tape
	futures *futures
	sample  int // the most walkers that one test looks at

	g       *graph
	targets *targets
	pools   []pool
	claimed []bool    // by position
	waiting [][]int32 // by edge: the positions just past it
	queue   queue
}

// grow returns the graph that grows from the given positions, which are taken
// to share a state. A small sample forgives a string that synchronizes only
// roughly; a large one tells close states apart.
func (l *learner) grow(t Tape, f *futures, from []int32, sample int) *graph {
	w := &growth{
		learner: l, tape: t, futures: f, sample: sample,
		g: newGraph(t.Width, 0), targets: newTargets(t.Width),
		claimed: make([]bool, len(t.Symbols)), waiting: make([][]int32, 1),
	}
	w.release(from, w.addState())
	for affordable := l.allow(growthBudget); len(w.queue) > 0 && affordable(); {
		id := pq.Pop(&w.queue).(queued).edge
		if e := w.g.edges[id]; e.to == undecided {
			walkers, to := w.waiting[id], w.choose(w.waiting[id], e.symbol)
			w.g.edges[id].to, w.waiting[id] = to, nil
			w.targets.add(e.symbol, to)
			w.release(walkers, to)
		}
	}
	return w.g.compact(0)
}

func (w *growth) addState() int32 {
	w.pools = append(w.pools, make(pool, len(w.futures.nodes)))
	return w.g.addState()
}

// choose returns the likeliest state among those that the walkers' futures do
// not contradict, or else a new one.
func (w *growth) choose(walkers []int32, symbol uint16) int32 {
	w.futures.load(walkers, w.sample)
	w.spend(min(len(walkers), w.sample) * futureDepth)
	full := w.g.states() >= w.maxStates
	best, bestScore := int32(undecided), math.Inf(-1)
	for q, p := range w.pools {
		likeness, difference, work := w.futures.compare(p)
		w.spend(work)
		if difference > distinct && !full {
			continue
		}
		if score := likeness - w.targets.price(symbol, int32(q)); score > bestScore {
			best, bestScore = int32(q), score
		}
	}
	if best == undecided {
		return w.addState()
	}
	return best
}

// release puts walkers in a state, and moves each as far as it can go.
func (w *growth) release(walkers []int32, state int32) {
	for _, position := range walkers {
		w.spend(4 * (1 + int(w.walk(position, state)-position)))
	}
}

func (w *growth) walk(position, state int32) (reached int32) {
	for ; !w.claimed[position]; position++ {
		symbol := w.tape.Symbols[position]
		if !w.tape.counted(symbol) {
			break
		}
		w.claimed[position] = true
		w.futures.add(w.pools[state], position)
		id := w.g.find(state, symbol)
		if id == 0 {
			id = w.g.addEdge(edge{from: state, to: undecided, symbol: symbol})
			w.waiting = append(w.waiting, nil)
		}
		w.g.count(id, 1)
		if symbol == Stop {
			w.g.edges[id].to = 0
			break
		}
		if state = w.g.edges[id].to; state == undecided {
			w.wait(id, position+1)
			break
		}
	}
	return position
}

// wait queues an edge again each time that its walkers grow by about a quarter.
func (w *growth) wait(id, position int32) {
	w.waiting[id] = append(w.waiting[id], position)
	if n := len(w.waiting[id]); n>>bits.TrailingZeros(uint(n)) < 8 {
		pq.Push(&w.queue, queued{id, int32(n)})
	}
}

type queued struct{ edge, walkers int32 }

// queue is a priority queue that yields the edge with the most walkers.
type queue []queued

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].walkers > q[j].walkers }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)        { *q = append(*q, x.(queued)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
