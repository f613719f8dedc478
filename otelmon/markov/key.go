package markov

// Everything that is counted is four integers under a key, by cohort. So one
// buffer and one timeline serve trials, pair sums and transitions alike.

// kind says what a key counts.
type kind uint8

const (
	// kindTrials counts the trials of the slot a.
	kindTrials kind = iota
	// kindRequests counts what is pending or lost for every term.
	kindRequests
	// kindGroup counts, as successes, how often the group a was seen.
	kindGroup
	// kindRow counts visits to the symbol a: as successes if the next symbol
	// came, and else as pending or lost.
	kindRow
	// kindTransition counts, as successes, how often the symbol b followed a.
	kindTransition
	// kindPair sums over the ordered pairs of different trials, of the slots
	// a <= b, that lie in one sequence. It belongs to one scope. In a window a
	// pair is filed under its later trial's bucket, and the lag says how many
	// buckets before that the other opened.
	kindPair
	// kindTerm counts what is lost or doubted for all groups of the term with the
	// index a-1, or with a = 0 what is doubted for the terms of the reach b.
	kindTerm
)

// key packs a kind, two numbers below 2^22, a scope and a lag.
type key uint64

const idMask = 1<<22 - 1

// Stand-ins that no alphabet reaches.
const (
	unnamed Symbol = idMask - iota // any symbol that no expression names
	pooled                         // the values of $g past the limit
	nothing                        // before the first symbol, or in a gap
	unknown                        // this and the numbers below it: values of $g of which nothing is known
)

const requestsKey = key(kindRequests) << 60

func newKey(k kind, a, b uint32) key { return key(k)<<60 | key(b)<<22 | key(a) }

func trialsKey(slot uint32) key         { return key(slot) }
func termKey(t *term) key               { return newKey(kindTerm, uint32(t.index)+1, 0) }
func reachKey(r reach) key              { return newKey(kindTerm, 0, uint32(r)) }
func groupKey(g groupID) key            { return newKey(kindGroup, uint32(g), 0) }
func rowKey(from Symbol) key            { return newKey(kindRow, uint32(from), 0) }
func transitionKey(from, to Symbol) key { return newKey(kindTransition, uint32(from), uint32(to)) }

func pairKey(a, b uint32, scope int, lag int64) key {
	return newKey(kindPair, a, b) | key(scope)<<44 | key(lag)<<52
}

func (k key) kind() kind { return kind(k >> 60) }
func (k key) a() uint32  { return uint32(k & idMask) }
func (k key) b() uint32  { return uint32(k >> 22 & idMask) }
func (k key) scope() int { return int(k >> 44 & 0xff) }
func (k key) lag() int64 { return int64(k >> 52 & 0xff) }

// vector is what a key counts.
type vector [4]int64

// The places in a vector.
const (
	successes = iota
	failures
	pending
	lost
)

// doubted is the place of doubts in a vector of kindTerm, beside lost.
const doubted = failures

// The places in a vector of kindPair. With x the result (0 or 1) of the trial
// of a, and y that of b, they sum x·y, x, y and 1.
const (
	sumSS = iota
	sumSN
	sumNS
	sumNN
)

func (v *vector) add(w vector) {
	v[0] += w[0]
	v[1] += w[1]
	v[2] += w[2]
	v[3] += w[3]
}

func (v vector) settled() int64 { return v[successes] + v[failures] }
