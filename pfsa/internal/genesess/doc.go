// Package genesess infers the graph and the arc counts of a probabilistic
// automaton by the algorithm GenESeSS: find a synchronizing string, grow the
// states outward from it, and count the arcs. See docs/genesess.md.
//
// # A synchronizing string
//
// The start of a sequence synchronizes exactly, so only a stream needs this step. The
// derivative heap holds the frequent strings of up to 16 symbols, each placed by the
// distribution of the next three. The point farthest from any fixed point is a vertex
// of the convex hull in any dimension, so no hull is built. The first string is the
// farthest from the empty string, and each later one the farthest from all before it.
//
// # Growth
//
// A walker starts after each occurrence of the string, follows the arcs decided so far,
// and waits at the first undecided one. The arc with the most walkers is decided next.
// It goes to the likeliest state whose pooled futures do not contradict theirs, or to a
// new state.
//
// At each node of the tree of futures, a Dirichlet Bayes factor says whether the state
// or the prior predicts the walkers better. The evidence of a difference is the largest
// sum over a subtree, so that many agreeing futures cannot hide a few that differ. A
// stream's string synchronizes only roughly, so the candidates cap the test's sample at
// 100, 400 or 4,000 walkers by turns.
//
// # Arc counts
//
// Sequences are counted from state 0. A stream is counted along a path found by beam
// search. The path may jump to any state every 128 symbols at a cost of 12 nats, which
// absorbs a lost symbol. The first state of each recording is drawn from its posterior
// with a fixed seed: the likeliest one would be biased toward the next symbols, and
// over many short recordings that bias looks like structure. Each strongly connected
// part with 1% of the busiest one's traffic is kept, tied to it by arcs with a count of
// 0.
//
// # Repair and choice
//
// The cost of a graph is the length of a code for it and then for the data: a Dirichlet
// code for each state's symbols, and a Chinese restaurant process for the targets of
// each symbol's arcs. While it lowers the cost, repair sends arcs to other states or
// new ones, and merges states. Two more kinds of candidate are repaired in the same
// way, and the cheapest graph of all wins:
//
//   - Contexts: the best graph that remembers only the last few symbols. It copes with
//     hundreds of similar states.
//   - Soft arcs, for streams of up to 8 symbols. If every symbol permutes the states,
//     no frequent string may synchronize, and no single change helps. Arcs are then
//     spread over 10 states, fitted to the frequencies of short strings, trained along
//     the stream by expectation–maximisation, and set to their likeliest targets.
//
// Among many states, a symbol that is seen once could foretell the next by where its
// arc leads. So the choice among candidates for sequences also charges for naming each
// new target. The search of a stream stops early when a graph needs no jumps and
// predicts the heap's derivatives within sampling error. It gives up early, as does
// each repair, while its graph gains under 0.01 nat a symbol over a single state.
// Sequences that average over 100 symbols are also learned as a stream.
//
// Past the limit on states, arcs go to the nearest state. Symbols and arcs past theirs
// are dropped, the rarest first, and score as unseen.
//
// # The paper's algorithm
//
// With a given ε the three steps run as written. Where the paper leaves a choice: the
// norm is the sup norm; the heap has the depth ⌈log(1/ε) / log |Σ|⌉; the vertex is the
// farthest from the empty string's derivative, or for sequences the start; of several
// states within ε the oldest is taken; the count begins in the first state, and again
// where the synchronizing string first occurs; and a symbol with no arc gets one, to
// where it most often leads.
package genesess
