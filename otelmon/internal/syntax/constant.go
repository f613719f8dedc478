package syntax

import (
	"math"
	"slices"
)

// Constant returns the value of an expression that has no terms, such as 4/5.
func Constant(e Expr) (float64, bool) {
	switch e := e.(type) {
	case *Number:
		return e.Value, true
	case *Negation:
		x, ok := Constant(e.X)
		return -x, ok
	case *Binary:
		y, ok := Constant(e.Y)
		if !ok {
			return 0, false
		}
		x, ok := Constant(e.X)
		return apply(e.Op, x, y), ok
	case *Call:
		values := make([]float64, len(e.Args))
		for i, arg := range e.Args {
			var ok bool
			if values[i], ok = Constant(arg); !ok {
				return 0, false
			}
		}
		switch e.Func {
		case "min":
			return slices.Min(values), true
		case "max":
			return slices.Max(values), true
		}
		return math.Abs(values[0]), true
	}
	return 0, false
}

func apply(op byte, x, y float64) float64 {
	switch op {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	}
	return x / y
}
