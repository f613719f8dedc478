package markov

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Instant is a time in Unix nanoseconds.
type Instant int64

// At returns t as an Instant. The zero time gives 0.
func At(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.Sub(time.Unix(0, 0))) // saturates, unlike UnixNano
}

// The limits that a zero field of [Config] stands for.
const (
	DefaultMaxSymbols      = 10000
	DefaultMaxValuesPerKey = 1000
	DefaultMaxSymbolBytes  = 256
	DefaultMaxGroups       = 100
)

// DefaultPatience is what a zero [Config.Patience] stands for.
const DefaultPatience = 30 * time.Second

// Limits on a whole program.
const (
	maxAlphabet     = 1_000_000
	maxNamedSymbols = 10000
	maxTerms        = 4096    // distinct ones
	maxSlots        = 1 << 20 // distinct terms, with $g filled in
	maxWindows      = 64      // distinct lengths
	maxRanging      = 2       // ranges over $g inside one another
	maxTransitions  = 8192    // distinct ones, for AssumeMarkov
)

// Config describes the sequences that a [Program] reads. The zero value is
// ready to use.
type Config struct {
	// Stream says that sequences are cuts from an endless process, and have no
	// START or END.
	Stream bool

	// MaxSymbols caps the alphabet, MaxValuesPerKey the values of each key and
	// the bare words, and MaxSymbolBytes the length of a symbol's text. The
	// excess of a key becomes its [Overflow] symbol. Symbols that expressions
	// name are exempt.
	MaxSymbols, MaxValuesPerKey, MaxSymbolBytes int

	// MaxGroups caps the values of a key that $g tells apart. The rest are
	// pooled in the group [Overflow].
	MaxGroups int

	// Keys lists the keys that symbols can have, and Words says whether there
	// are bare words. An expression that names anything else is an error. If
	// Keys is nil and Words is false, any symbol may occur.
	Keys  []string
	Words bool
	// Closed lists keys whose values in the expressions are known to be spelt
	// right. Once such a key has occurred, a value of it that has not, such as
	// status=error, gets no warning.
	Closed []string
	// EventKeys lists the keys that [Tally.LoseEvents] concerns, with "" for bare
	// words. Nil is all of them.
	EventKeys []string

	// Patience is how long a request may be in flight and yet be left out with
	// the newest trials. After that it widens every interval, so that a service
	// that hangs loses its verdicts. Zero means [DefaultPatience].
	Patience time.Duration
}

func (c Config) withDefaults() (Config, error) {
	if min(c.MaxSymbols, c.MaxValuesPerKey, c.MaxSymbolBytes, c.MaxGroups) < 0 {
		return c, errors.New("the limits on symbols and groups must not be negative")
	}
	if c.MaxSymbols > maxAlphabet {
		return c, fmt.Errorf("MaxSymbols is %d, and the limit is %d", c.MaxSymbols, maxAlphabet)
	}
	c.MaxSymbols = cmp.Or(c.MaxSymbols, DefaultMaxSymbols)
	c.MaxValuesPerKey = cmp.Or(c.MaxValuesPerKey, DefaultMaxValuesPerKey)
	c.MaxSymbolBytes = cmp.Or(c.MaxSymbolBytes, DefaultMaxSymbolBytes)
	c.MaxGroups = min(cmp.Or(c.MaxGroups, DefaultMaxGroups), c.MaxValuesPerKey, c.MaxSymbols)
	return c, nil
}
