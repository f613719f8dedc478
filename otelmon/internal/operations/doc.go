// Package operations learns how each operation of a system behaves, and names
// those that change. An operation is a service and a span name.
//
// The reference is a tree of positions. A position is an operation as it is
// reached from one entry through one chain of callers, so the mix of requests
// changes how often a position is visited, and not what happens there. Each has
// a fixed menu of questions, such as "did it take over 8 ms of its own?", which
// a trace answers once. A [Watcher] counts the answers, tests new ones against
// the counts, and ranks the operations whose answers changed as suspects.
//
// The package starts no goroutine and reads no clock: time is that of the spans.
// docs/learner.md gives the promise and its argument.
//
// # Allowances
//
// Beside those in docs/learner.md, the odds that an entry calls nothing may move by a
// factor of 4, and those of slow calls and failures by 2 where over 2% had them. A
// reference of under five minutes asks a change to last a thirtieth of its length.
// Calls that have ever overlapped have no order. An operation takes in nothing while it
// has two nats of evidence. It clears once its calls are clearly nearer the reference
// than the fault, or after an hour without any.
//
// # Bursts and ids
//
// Evidence is divided by a factor that follows from the mean length of runs of alike
// requests. That is measured on the optional calls, and for an entry with under 256
// traces also on which entries follow each other. A reference of under 100 traces that
// hardly varies is taken for a few bursts, so only its times are judged at full speed.
//
// Names with ids that recur pass the gate and then give way to others. Where callees
// first seen in the later half of a reference have a clear share of the calls, new calls
// and changes of order are judged against 32 times the odds of that share, and only a
// callee of nine calls in ten can be missed. Such ids also pass for bursts, and slow the
// tests of their own entry.
//
// An entry that has had no request for 35 days is forgotten, with the operations that
// only it reached.
//
// # Ranking
//
// A client span's time less its server span's counts against the callee, unless the
// caller has trouble with more of its neighbours, or is slow itself. If callers in
// several services now stop after the same operation, that is the suspect, though its
// own spans look as ever.
package operations
