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
package operations
