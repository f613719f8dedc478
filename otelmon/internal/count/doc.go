// Package count turns sequences of symbols into trials, keeps those in one store by
// time, and computes results from the store.
//
// A [Program] holds the monitors that read one kind of sequence, and a [Sequence]
// follows one request or visit through them. Neither is safe for concurrent use.
// [Monitor.Look] copies a monitor's counts, so that its results can be computed
// while counting goes on.
//
// # Choosing a start
//
// docs/intervals.md gives the three steps, and why any choice is fair. In detail:
//
//   - With L(s,n) = s·ln(s/n) + (n−s)·ln(1−s/n), the evidence for a change at start j
//     within the older start k is L(sⱼ,nⱼ) + L(sₖ−sⱼ,nₖ−nⱼ) − L(sₖ,nₖ).
//   - A request hangs once it has taken twice as long as any of the last day or two,
//     and over half a minute.
//   - If only losses moved the start and leave it undecided, the older one is kept
//     where that is violated, or holds and the losses were at most 20, at one time.
//   - From an older start, holds needs an estimate within 2 standard errors of the
//     chosen stretch's, and violated stands unless that is better by 5. With several
//     terms, a recovery must be better by 5 too.
//
// # Doubts
//
// A missing symbol doubts each term that names it or that it could have interrupted, as
// it could P(b | a) but not P(.* b | a). A late child of the entry span comes last, and
// so interrupts nothing but an END. Where the symbols are unknown, every term is in
// doubt. Where all groups of the sequence are known, the other groups are not. After a
// gap, a sequence opens no more trials with first.
//
// # Uncut means
//
// A trial that is lost for its size counts towards the uncut mean with what it had, and
// each dropped event as one more of a count. An unknown amount counts as 100 caps, and
// a trial of an unknown group for whichever terms and groups are worst for the goal.
package count
