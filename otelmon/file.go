package otelmon

import (
	"errors"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/defaults"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// fileInterval is the time between two looks at the configuration file.
const fileInterval = 500 * time.Millisecond

// fileStarter adds a configuration file to what the options say in c. implied adds the rules
// that ready-made monitors need to a list. check looks for a change of the file, and makes it.
type fileStarter = func(c *live.Config, implied func([]rules.Rule) []rules.Rule) (check func(*live.Source), err error)

// SetFile is for package otelmonconfig, which is apart so that only its users link a YAML parser.
func (c *config) SetFile(start fileStarter) {
	if c.file != nil {
		c.fail(errors.New("there are two configuration files; put everything in one"))
	}
	c.file = start
}

// declare completes the rules and monitors. It returns the check of the file, if there is one.
func (c *config) declare() (check func(*live.Source), err error) {
	if c.file != nil {
		return c.file(&c.source, c.implied.addTo)
	}
	c.source.Rules = c.implied.addTo(c.source.Rules)
	defaults.Fill(&c.source.Config)
	return nil, nil
}
