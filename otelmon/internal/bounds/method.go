package bounds

import (
	"fmt"
	"slices"
	"strings"
)

// Method selects what an interval promises.
type Method int

// The methods. With δ = 1 − confidence:
const (
	// Anytime is right at every look, with probability 1−δ.
	Anytime Method = iota
	// Hoeffding is right with probability 1−δ at one look fixed in advance.
	Hoeffding
	// Bayes is the posterior mean with a Chebyshev interval.
	Bayes
	// Credible is the interval between posterior quantiles.
	Credible
)

var methodNames = []string{"anytime", "hoeffding", "bayes", "credible"}

func (m Method) String() string {
	if m < Anytime || m > Credible {
		return fmt.Sprintf("Method(%d)", int(m))
	}
	return methodNames[m]
}

// ParseMethod returns the method with a name, in any letter case.
func ParseMethod(name string) (Method, error) {
	if i := slices.Index(methodNames, strings.ToLower(name)); i >= 0 {
		return Method(i), nil
	}
	return 0, fmt.Errorf("unknown method %q: expected anytime, hoeffding, bayes or credible", name)
}
