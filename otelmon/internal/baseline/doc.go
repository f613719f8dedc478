// Package baseline describes normal traffic and judges new traffic against it.
//
// [Train] turns a corpus into a [Baseline]: an automaton, how surprising normal
// sequences are to it, and a frozen reference for drift. A [Judge] then takes
// sequences in order, and tells for each its surprise, whether it is anomalous,
// and whether traffic has drifted. The package starts no goroutine.
// docs/learner.md gives the promises and their arguments.
//
// A stream has no sequences, so blocks of [BlockLength] symbols take their
// place. Comments say "unit" for a sequence or a block.
//
// # What is judged together
//
// Of a span's attributes, only one whose name has a word such as route, path, method,
// operation, name or type tells the kind of request. A sequence that begins with an
// outcome such as status=500, or with a symbol that used to come only later, is judged
// as one that lacks its beginning. If sequences usually begin with an outcome, another
// attribute or an id, or have one symbol, they are all judged together.
//
// # Allowances
//
// The highest and lowest rate of any phase of the reference are normal. The odds of a
// transition that it has seen more than once may move by a factor of 2 while it grows
// or covers a day but not a week, and of 3 if it is frozen and covers part of a day, or
// is from a file without times whose mix varies. These factors are reached from ten
// minutes to an hour of reference. A given tolerance replaces them, and a growth of
// under a day turns them off.
//
// Keyed sequences and a Collector's batches often end sorted. That looks like bursts
// but evens out, so once the reference is some tens of batches long, evidence is
// gathered at full speed against a bar that is higher by a few batches' worth. Batches
// over four times as large as in the reference can be drift.
//
// # Time to find and to clear
//
// The CUSUM sums bet on odds that are 1.5, 4, 16 and 256 times beyond each end. Their
// bar rises slowly: after 10¹¹ normal units, a fault takes about 1.6 times as long to
// find as after 100,000. While a change lasts, its evidence reaches the bar at about
// even gaps. Drift clears after six such gaps with none, and no sooner than 256 units.
//
// # Anomalies
//
// The most surprising step has three quarters of the rate, and the total bits a
// quarter. Without the log₂ of the length, long sequences would use up the rate. The
// default, 0.002, is the lowest that 1,000 units support. A line of n blocks of a
// stream is anomalous if most of them are, or if one is above the threshold by log₂ n
// bits.
package baseline
