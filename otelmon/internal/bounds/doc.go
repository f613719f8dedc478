// Package bounds turns counts into an estimate and an interval for an
// arithmetic expression over probabilities, means and quantiles.
// Its functions are pure and safe
// for concurrent use. The arguments behind them are in docs/intervals.md.
//
// A caller describes a monitor as a [Problem]. At start-up it calls [Check]
// and [Partners] with no counts (and one made-up value for $g), and at each
// look it fills in the counts and calls [Compute].
//
// The rest of this comment has the detail that docs/intervals.md leaves out.
//
// # Several terms
//
// Each multiplied term puts a tenth of its weight on the bet λ = 0, so it cannot cost
// the product more than a factor of 10. δ is split where one symbol is a trial of both
// terms, or can settle both, and between the arguments of min and max and terms with
// $g. A term that is written twice is one term. Beside a bare $g, min and max are
// bounded once for all results, with half of δ. Groups that have given up their places
// still count among those that share δ.
//
// # The design effect
//
// With the ceiling c = Σn²/N, two unseen sequences add 2c(c−1)/N times (1−p)/p for the
// upper end, and times p/(1−p) for the lower. Since the effect leans to its ceiling
// while few sequences have shown the rarer outcome, an interval can narrow when the
// first failures come. The sums are filed by each sequence's newest trial, and each 2²⁰
// trials of one sequence count as a sequence. For a stretch that has only the share f
// of such sequences' trials, they are scaled by f², which is an estimate.
//
// # Means and quantiles
//
// With the cap B, a mean's bets for the lower end are t·B = 2⁻¹⁴ … 2¹⁷ with equal
// weights, and for the upper end t·B = e^(−λ) − 1, with the λ and weights of a
// probability. Without a cap only the lower end exists, with t = 2⁻⁴⁰ … 2²³. For k
// doubts, the k largest amounts become 0, or the k smallest B.
//
// A quantile's δ is split over its edges: 90% evenly from 2⁻¹² to 2²⁰, 2% for zero, and
// the rest beyond. An open or lost trial counts as above the edges that it has passed,
// and as either for the rest. The edges reach from a nanosecond to 2⁵⁰; an infinite
// quantile has no estimate, and 2⁵⁰ as its lower end.
//
// Both kinds of term have their own part of δ, and are not multiplied with others.
// Where the design effect applies and a sequence has several trials, it is put at its
// ceiling. A change in the amounts is looked for as a change in the share up to each
// edge of a bin, less the logarithm of their number.
//
// # The methods on the chain
//
// Hoeffding, Bayes and Credible refuse terms that share only some trials, such as P(c |
// a b) with P(c | b). Outcomes of one condition that partly overlap need the Markov
// assumption. Bayes refuses stars, and a dot before the last step, even then. None of
// the three allows for visitors who differ, or leaves out the newest trials.
//
//   - Hoeffding splits δ evenly over the polynomials that division, abs, min and max
//     join. Sets of visits that include an open trial may have any value in the range.
//   - Bayes has no estimate and an infinite interval while a moment does not exist: by
//     default a denominator needs two successes. For a division by a sum, or a
//     polynomial of over 256 monomials, it splits δ over the polynomial parts, and the
//     estimate is the expression at their means.
//   - Credible is exact for a single step with up to ten million trials. Otherwise it
//     makes 2,000 draws at 95%, which places an end to within about 3% of the
//     half-width; more at a higher confidence; and as few as 200 for a large chain. If
//     they are too few for the confidence, the interval is the whole range.
//
// # The Markov assumption
//
// The estimate solves the chain for the observed frequencies, and leaves out the share
// of trials that run into a row with no data; the interval allows any future from
// there. A set of symbols that the chain has never left is a failure for the estimate,
// but not for the upper end, as a rare exit could lead anywhere. Credible solves each
// draw to about a hundredth of the posterior's spread. Past 400 pairs of a symbol and a
// state its work is limited, and what remains unsolved widens the interval.
package bounds
