// Package contrast finds what tells the sequences whose trials fail from the rest.
//
// A feature is a symbol or a trait that a sequence has. A [Book] numbers the common
// features of one kind of sequence, and a [Table] counts how often those with each have
// failed one term. A sequence counts once, however many trials it has, as its trials share
// their features and often their fate.
//
// Sequences are chosen as they begin, and an unused allowance is saved up, to 20,000.
// While some requests lack their spans, a keyed sequence gives span names and
// attributes from its first request alone, since a longer one would have more chances
// of them. At most half of the features are of one key, and rare ones give up their
// places. docs/why.md gives the promise and its argument.
package contrast
