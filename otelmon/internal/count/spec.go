package count

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
)

// DefaultConfidence is what a zero [Spec.Confidence] stands for.
const DefaultConfidence = 0.95

// MinWindow is the shortest sliding window.
const MinWindow = time.Second

// Spec declares a monitor.
type Spec struct {
	// Name identifies the monitor in results and saved state. If it is empty,
	// the expression is the name.
	Name string
	// Expr is the expression, such as "P(grant | A) / P(grant | B) >= 0.8".
	Expr   string
	Method Method
	// Confidence is between 0 and 1. Zero means [DefaultConfidence].
	Confidence float64
	// AssumeMarkov derives the terms from the matrix of transitions between
	// symbols, instead of measuring each directly. It pools evidence, and is
	// wrong unless each symbol depends on the one before it alone.
	AssumeMarkov bool
	// Window, if not zero, limits the monitor to the trials that opened within
	// that time. It slides in steps of about a sixtieth of its length.
	Window time.Duration
	// AllTime asks for all trials, where the default is the newest steady stretch.
	AllTime bool
	// Objective marks a comparison of one term with a share as a service level
	// objective, whose error budget is exported.
	Objective bool
	// Prior is for [Bayes] and [Credible]. Nil is the uniform prior.
	Prior *Prior
}

func (s Spec) validate() error {
	switch {
	case s.Method < Anytime || s.Method > Credible:
		return fmt.Errorf("unknown method %d", int(s.Method))
	case !(s.Confidence > 0 && s.Confidence < 1 && 1-s.Confidence < 1):
		return fmt.Errorf("the confidence is %v, and must be between 0 and 1, such as 0.95", s.Confidence)
	case s.Window != 0 && s.Window < MinWindow:
		return fmt.Errorf("the window is %v, and must be at least %v", s.Window, MinWindow)
	case s.Window != 0 && s.AllTime:
		return errors.New("a monitor has a window or is about all time, not both")
	case s.Prior == nil:
		return nil
	case s.Method != Bayes && s.Method != Credible:
		return fmt.Errorf("a prior needs the method bayes or credible, not %v", s.Method)
	}
	return s.Prior.validate()
}

// Prior is a matrix-beta prior: for each symbol, a Dirichlet distribution over
// what comes next, which is a symbol that the expression names or "anything
// else". A weight counts like so many observed transitions.
type Prior struct {
	// Named is the weight of each named symbol, and Other that of anything
	// else. Zero means 1.
	Named, Other float64
	// Weights[from][to] replaces Named for one transition. Symbols are given
	// by their flat text; from may be "START", and to may be "END".
	Weights map[string]map[string]float64
}

func (p *Prior) validate() error {
	valid := func(w float64) bool { return w > 0 && w <= math.MaxInt64 }
	if p.Named != 0 && !valid(p.Named) || p.Other != 0 && !valid(p.Other) {
		return errors.New("the prior's weights must be positive and finite")
	}
	for from, row := range p.Weights {
		for to, w := range row {
			if !valid(w) {
				return fmt.Errorf("the prior's weight from %q to %q is %v, and must be positive and finite", from, to, w)
			}
		}
	}
	return nil
}

// Method selects what an interval promises.
type Method = bounds.Method

// The methods.
const (
	Anytime   = bounds.Anytime
	Hoeffding = bounds.Hoeffding
	Bayes     = bounds.Bayes
	Credible  = bounds.Credible
)
