package genesess

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func quiet(t Tape) *learner { return newLearner(t, func() error { return nil }) }

// noise returns n independent symbols, with a Stop after about every length.
func noise(random *rand.Rand, stream bool, width, n, length int) Tape {
	t := Tape{Symbols: make([]uint16, n), Width: width, Stream: stream}
	for i := range n - 1 {
		if random.IntN(length) > 0 {
			t.Symbols[i] = uint16(1 + min(random.IntN(width-1), random.IntN(width-1)))
		}
	}
	return t
}

func randomGraph(random *rand.Rand, width, states int) *graph {
	g := newGraph(width, states)
	for q := range int32(states) {
		for symbol := 1; symbol < width; symbol++ {
			g.addEdge(edge{q, int32(random.IntN(states)), uint16(symbol), 1 + random.IntN(50)})
		}
	}
	return g
}

// plainCost codes the route's path symbol by symbol, and checks it on the way.
func plainCost(t *testing.T, r *route) float64 {
	t.Helper()
	total, targets := 0.0, newTargets(r.g.width)
	counts, visits := map[int32]int{}, map[int32]int{}
	for p, symbol := range r.tape.Symbols {
		if !r.tape.counted(symbol) {
			continue
		}
		q := r.path[p]
		id := r.g.find(q, symbol)
		to := r.g.edges[id].to
		if next := p + 1; next < len(r.path) && r.tape.counted(r.tape.Symbols[next]) && !r.anchored[next] && r.path[next] != to {
			t.Fatalf("the path leaves its edge at %d", p)
		}
		total -= math.Log((float64(counts[id]) + r.prior[symbol]) / (float64(visits[q]) + strength))
		if counts[id]++; counts[id] == 1 {
			total += targets.add(symbol, to)
		}
		if visits[q]++; visits[q] == 1 {
			total += stateCost
		}
	}
	for id, e := range r.g.edges {
		if e.count != counts[int32(id)] {
			t.Fatalf("edge %v is taken %d times", e, counts[int32(id)])
		}
	}
	return total
}

func TestTrialsGiveTheExactChangeInCost(t *testing.T) {
	for seed := range 40 {
		random := seeded(seed)
		tape := noise(random, seed%2 == 0, 5, 600, 30)
		r := quiet(tape).newRoute(randomGraph(random, 5, 12), tape)
		r.g.addState()
		for range 40 {
			before := plainCost(t, r)
			groups := r.groups(func(e edge) [2]int32 { return [2]int32{e.to, int32(e.symbol)} })
			group := groups[random.IntN(len(groups))]
			group = group[:1+random.IntN(len(group))]
			change := r.try(group, r.positions(group), int32(random.IntN(13)), []float64{3, math.Inf(1)}[random.IntN(2)])
			if math.IsInf(change, 1) || random.IntN(2) == 0 {
				r.revert()
				change = 0
			} else {
				r.keep()
			}
			if got := plainCost(t, r) - before; !(math.Abs(got-change) <= 1e-8) {
				t.Fatalf("seed %d: the cost changed by %v, but the trial said %v", seed, got, change)
			}
		}
	}
}

func TestHeapListsEveryOccurrence(t *testing.T) {
	tape := noise(seeded(1), true, 4, 500, 40)
	h := quiet(tape).newHeap(tape, 1000, upTo(4, 3))
	if len(h.nodes) < 60 {
		t.Fatalf("only %d strings", len(h.nodes))
	}
	for id := 1; id < len(h.nodes); id++ {
		var x []uint16
		for n := h.nodes[id]; n.depth > 0; n = h.nodes[n.parent] {
			x = slices.Insert(x, 0, n.symbol)
		}
		var want []int32
		for end := len(x); end <= len(tape.Symbols); end++ {
			if slices.Equal(tape.Symbols[end-len(x):end], x) {
				want = append(want, int32(end))
			}
		}
		if got := slices.Sorted(slices.Values(h.after(int32(id)))); !slices.Equal(got, want) {
			t.Fatalf("%v ends at %v, want %v", x, got, want)
		}
	}
}

// Samples of one state must seldom be told apart, whatever their size, and a
// difference only in the third symbol must be found.
func TestFuturesTellStatesApartByEvidence(t *testing.T) {
	random := seeded(2)
	tape := noise(random, true, 3, 100_000, math.MaxInt)
	f := quiet(tape).newFutures(tape, streamLongShare)
	state := make(pool, len(f.nodes))
	for range 5000 {
		f.add(state, random.Int32N(90_000))
	}
	rate := func(n int, accept func(p int32) bool) (apart int) {
		for range 100 {
			var sample []int32
			for len(sample) < n {
				if p := random.Int32N(90_000); accept(p) {
					sample = append(sample, p)
				}
			}
			f.load(sample, n)
			if _, difference, _ := f.compare(state); difference > distinct {
				apart++
			}
		}
		return apart
	}
	for _, n := range []int{3, 30, 300, 3000} {
		if apart := rate(n, func(int32) bool { return true }); apart > 10 {
			t.Errorf("%d%% of samples of %d from one state were told apart", apart, n)
		}
	}
	// Each of the first two symbols has its usual distribution.
	if apart := rate(100, func(p int32) bool { return tape.Symbols[p+2] == 2 }); apart < 100 {
		t.Errorf("only %d%% of samples from another state were told apart", apart)
	}
}

func TestFoldMergesCopiesOfAMachine(t *testing.T) {
	// The parity machine, times a clock of three that has no effect.
	g := newGraph(3, 6)
	for q := range int32(6) {
		parity, clock := q%2, (q/2+1)%3
		zeros := []int{850, 250}[parity]
		g.addEdge(edge{q, 2*clock + parity, 1, zeros})
		g.addEdge(edge{q, 2*clock + 1 - parity, 2, 1000 - zeros})
	}
	l, always := quiet(Tape{Symbols: []uint16{1, 2, Stop}, Width: 3, Stream: true}), func() bool { return true }
	folded := l.fold(g, always)
	if want := []edge{{}, {0, 0, 1, 2550}, {0, 1, 2, 450}, {1, 1, 1, 750}, {1, 0, 2, 2250}}; !slices.Equal(folded.edges, want) {
		t.Errorf("got %v, want %v", folded.edges, want)
	}
	if l.fold(folded, always) != nil {
		t.Error("the two states of the parity machine were merged")
	}
}

func TestThinKeepsTheGraphConnected(t *testing.T) {
	const states = 40
	g := randomGraph(seeded(3), 30, states)
	l := quiet(Tape{Symbols: []uint16{1, Stop}, Width: 30})
	kept := l.thin(g.edges[1:], states, 20)
	if len(kept) > 20+2*states {
		t.Errorf("%d edges are left", len(kept))
	}
	forward, backward := newLinks(kept, states)
	if slices.Contains(forward.tree(0), unreached) || slices.Contains(backward.tree(0), unreached) {
		t.Error("a state was cut off")
	}
}

func TestSampleSpreadsWholeSequences(t *testing.T) {
	tape := Tape{Width: 101}
	for i := range 100_000 {
		s := uint16(1 + i/1000)
		tape.Symbols = append(tape.Symbols, s, s, s, s, Stop)
	}
	sample := tape.sample(100_000).Symbols
	if n := len(sample); n < 90_000 || n > 110_000 || sample[n-2] < 95 {
		t.Errorf("%d symbols, up to part %d of 100", n, sample[n-2])
	}
	for i, s := range sample {
		if (s == Stop) != (i%5 == 4) {
			t.Fatalf("a sequence is cut at %d", i)
		}
	}
}
