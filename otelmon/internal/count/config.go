package count

import (
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/words"
)

// DefaultGroups is what a zero [Config.Groups] stands for.
const DefaultGroups = 100

// DefaultPatience is what a zero [Config.Patience] stands for.
const DefaultPatience = 30 * time.Second

// Limits on a program.
const (
	maxNamedSymbols = 10000
	maxTerms        = 4096
	maxRows         = 1 << 20 // terms, with $g filled in
	maxRanging      = 2       // ranges over $g inside one another
	maxTransitions  = 8192    // distinct ones of a monitor, for AssumeMarkov
)

// Config describes the sequences that a [Program] reads. The zero value is
// ready to use.
type Config struct {
	// Stream says that sequences are cuts from an endless process, and have no
	// START or END.
	Stream bool
	// Sequences says what one sequence is: "request", "key", "trace" or "stream".
	// Key tells apart the kinds of key, and Idle is the quiet time that ends one.
	// Saved counts carry over while all three stay the same.
	Sequences, Key string
	Idle           time.Duration

	// Recent says that the monitors are watched for good. Unless they ask for all
	// time, they are then about the newest steady stretch or their window, and
	// promise their confidence for each year.
	Recent bool
	// Patience is how long a request may be in flight and yet be left out with
	// the newest trials. After that it widens every interval, so that a service
	// that hangs loses its verdicts.
	Patience time.Duration
	// Wait, if not zero, is how long sequences wait for a request in flight. After that it
	// may belong to one that has gone on without it, and so puts a trial in doubt.
	Wait time.Duration

	// Groups caps the values of a key that a monitor's $g tells apart. The rest
	// share the pool.
	Groups int
	// Pools lists further symbols that stand for many values, such as route=unknown.
	Pools []string

	// TraceURL makes links of the trace ids in examples.
	TraceURL example.TraceURL

	// Keys lists the keys that symbols can have, and Words says whether there
	// are bare words. An expression that names anything else is an error. If
	// Keys is nil and Words is false, any symbol may occur.
	Keys  []string
	Words bool
	// Renamed has the keys that rules give in place of their own.
	Renamed map[string]string
	// Numbers, unless nil, lists the names that numbers can have.
	Numbers []string
	// Closed lists keys whose values in the expressions are known to be spelt
	// right. Once such a key has occurred, a value of it that has not, such as
	// status=error, gets no warning.
	Closed []string
	// EventKeys lists the keys that a dropped event could have given, with "" for
	// bare words. Nil is all of them.
	EventKeys []string
	// Setting is for the sentences of results.
	Setting words.Setting
}
