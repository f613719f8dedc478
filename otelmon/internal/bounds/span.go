package bounds

import "math"

// span is a closed interval of the extended reals. Its operations return an
// interval that holds every defined result, and never NaN.
type span struct{ lo, hi float64 }

var (
	everything = span{math.Inf(-1), math.Inf(1)}
	unit       = span{0, 1}
)

func point(x float64) span { return span{x, x} }

func (a span) width() float64 { return a.hi - a.lo }

func (a span) middle() float64 { return a.lo + (a.hi-a.lo)/2 }

func (a span) hull(b span) span { return span{min(a.lo, b.lo), max(a.hi, b.hi)} }

// clamp returns the point of a that is nearest to x.
func (a span) clamp(x float64) float64 { return min(max(x, a.lo), a.hi) }

// within returns the part of a that lies in b, or the nearest point of b.
func (a span) within(b span) span { return span{b.clamp(a.lo), b.clamp(a.hi)} }

func (a span) neg() span { return span{0 - a.hi, 0 - a.lo} }

func (a span) abs() span { return span{max(0, a.lo, -a.hi), max(-a.lo, a.hi)} }

func (a span) add(b span) span {
	sum := span{a.lo + b.lo, a.hi + b.hi}
	if math.IsNaN(sum.lo) || math.IsNaN(sum.hi) {
		return everything
	}
	return sum
}

func (a span) sub(b span) span { return a.add(b.neg()) }

func (a span) mul(b span) span {
	w, x, y, z := times(a.lo, b.lo), times(a.lo, b.hi), times(a.hi, b.lo), times(a.hi, b.hi)
	return span{min(w, x, y, z), max(w, x, y, z)}
}

// times multiplies ends of intervals, for which zero times infinity is zero.
func times(x, y float64) float64 {
	if x == 0 || y == 0 {
		return 0
	}
	return x * y
}

func (a span) div(b span) span {
	switch {
	case b.lo > 0 || b.hi < 0:
		return a.mul(span{1 / b.hi, 1 / b.lo})
	case b.lo == 0 && b.hi > 0:
		return a.mul(span{1 / b.hi, math.Inf(1)})
	case b.hi == 0 && b.lo < 0:
		return a.mul(span{math.Inf(-1), 1 / b.lo})
	}
	return everything
}

// apply performs an operation. Neg and Abs ignore b.
func apply(op Op, a, b span) span {
	switch op {
	case Add:
		return a.add(b)
	case Sub:
		return a.sub(b)
	case Mul:
		return a.mul(b)
	case Div:
		return a.div(b)
	case Neg:
		return a.neg()
	case Abs:
		return a.abs()
	case Min:
		return span{min(a.lo, b.lo), min(a.hi, b.hi)}
	default:
		return span{max(a.lo, b.lo), max(a.hi, b.hi)}
	}
}
