package operations

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// Of a longer sequence of calls, the order of the first orderLength is learned.
	orderLength = 48
	// An operation keeps so many distinct orders, a period of a position so many
	// too, and all operations together so many calls.
	maxOrders, maxFreshOrders, maxOrderCalls = 128, 64, 1 << 17
	// corpusCalls is about the most that an automaton is learned from.
	corpusCalls = 1 << 13
)

// An operation has what is the same at all its positions: the order of its calls.
type operation struct {
	Name
	index int
	use   use
	seen  int64 // when it last came, by the clock
	// vacant marks one that has given up its place.
	vacant bool
	// concurrent has the operations, by index, that it has run beside another.
	concurrent map[uint16]bool
	// orders counts its sequences of calls, each as the bytes of their indexes.
	orders map[string]int
	// automaton is learned from them when it is needed. Its symbols are indexes
	// in decimal. learnedFrom is how many sequences that was; 0 if it is stale.
	automaton   *pfsa.Automaton
	learnedFrom int
	arcs        map[arc]int32 // to the next state
}

type arc struct{ state, callee int32 }

// end is the callee of an arc that ends a sequence.
const end = -1

func encodeOrder(to []byte, calls []uint16) []byte {
	for _, c := range calls {
		to = binary.BigEndian.AppendUint16(to, c)
	}
	return to
}

func decodeOrder(order string) (calls []uint16) {
	for i := 0; i < len(order); i += 2 {
		calls = append(calls, uint16(order[i])<<8|uint16(order[i+1]))
	}
	return calls
}

// arrange sorts each stretch of concurrent calls, whose order means nothing.
func (o *operation) arrange(calls []uint16) []uint16 {
	for from := 0; from < len(calls) && len(o.concurrent) > 0; from++ {
		to := from
		for to < len(calls) && o.concurrent[calls[to]] {
			to++
		}
		slices.Sort(calls[from:to])
		from = to
	}
	return calls
}

// runsBeside notes that a callee overlapped another.
func (o *operation) runsBeside(callee *operation) {
	if o.concurrent[uint16(callee.index)] {
		return
	}
	if o.concurrent == nil {
		o.concurrent = map[uint16]bool{}
	}
	o.concurrent[uint16(callee.index)] = true
	old := o.orders
	o.orders, o.learnedFrom = map[string]int{}, 0
	for order, n := range old {
		o.orders[o.arranged(order)] += n
	}
}

func (o *operation) arranged(order string) string {
	return string(encodeOrder(nil, o.arrange(decodeOrder(order))))
}

// takeIn adds orders while there is room for their calls, and returns what is left.
func (o *operation) takeIn(orders map[string]*int, room int) int {
	if len(o.orders) == maxOrders { // the automaton is final
		return room
	}
	for _, fresh := range slices.Sorted(maps.Keys(orders)) {
		order := o.arranged(fresh)
		if o.orders[order] == 0 {
			if len(o.orders) >= maxOrders || len(order)/2 > room {
				continue
			}
			room, o.learnedFrom = room-len(order)/2, 0
		}
		o.orders[order] += *orders[fresh]
	}
	return room
}

// comesAfter counts the sequences in which a callee follows another, or comes
// first if that is nil.
func (o *operation) comesAfter(callee, previous *position) (sequences int) {
	for order, n := range o.orders {
		last := -1
		for i := 0; i < len(order); i += 2 {
			c := int(order[i])<<8 | int(order[i+1])
			if c == callee.op.index && (previous == nil && last < 0 || previous != nil && last == previous.op.index) {
				sequences += n
			}
			last = c
		}
	}
	return sequences
}

func (o *operation) size() (sequences, calls int) {
	for order, n := range o.orders {
		sequences, calls = sequences+n, calls+n*(len(order)/2)
	}
	return sequences, calls
}

// learn runs GenESeSS on the orders. An operation that calls nothing has no automaton.
func (o *operation) learn(ctx context.Context, options []pfsa.Option) error {
	sequences, calls := o.size()
	if calls == 0 {
		o.learnedFrom = sequences
		return nil
	}
	share := min(1, corpusCalls/float64(sequences+calls))
	corpus := pfsa.NewCorpus(false)
	for _, order := range slices.Sorted(maps.Keys(o.orders)) {
		var symbols []pfsa.Symbol
		for _, c := range decodeOrder(order) {
			symbols = append(symbols, corpus.Intern(strconv.Itoa(int(c))))
		}
		for range max(1, int(share*float64(o.orders[order]))) {
			corpus.AddSymbols(symbols)
		}
	}
	a, err := pfsa.Learn(ctx, corpus, options...)
	if err == nil {
		o.adopt(a)
		o.learnedFrom = sequences
	}
	return err
}

func (o *operation) adopt(a *pfsa.Automaton) {
	o.automaton, o.arcs = a, map[arc]int32{}
	alphabet := a.Alphabet()
	for _, step := range a.Arcs() {
		callee := end
		if step.Symbol != pfsa.End {
			callee, _ = strconv.Atoi(alphabet[step.Symbol]) // written by learn, or checked on reading
		}
		o.arcs[arc{int32(step.From), int32(callee)}] = int32(step.To)
	}
}

// departure returns the index of the first call that the automaton does not
// allow, or len(calls) if it does not allow the end, or −1.
func (o *operation) departure(calls []uint16) int {
	state, ok := int32(0), false
	for i, c := range calls {
		if state, ok = o.arcs[arc{state, int32(c)}]; !ok {
			return i
		}
	}
	if _, ok := o.arcs[arc{state, end}]; !ok && len(calls) < orderLength {
		return len(calls)
	}
	return -1
}
