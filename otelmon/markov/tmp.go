package markov

// Program is a set of compiled monitors.
type Program struct{ alphabet *Alphabet }

// Compile compiles monitors.
func Compile(c Config) (*Program, error) {
	c, err := c.withDefaults()
	return &Program{newAlphabet(c, nil, nil)}, err
}

// Alphabet returns the program's alphabet.
func (p *Program) Alphabet() *Alphabet { return p.alphabet }
