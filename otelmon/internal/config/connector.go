package config

// Traces says when the connector takes a trace to be complete.
type Traces struct {
	// Wait is how long nothing must have arrived of a trace.
	Wait Duration `yaml:"wait" mapstructure:"wait"`
	// RootWait replaces Wait while the trace has no root span.
	RootWait Duration `yaml:"root_wait" mapstructure:"root_wait"`
	// Remember is how long afterwards its spans are known as late or repeated.
	Remember Duration `yaml:"remember" mapstructure:"remember"`
}

// Learner holds the settings of the connector's background learner.
type Learner struct {
	Disabled bool `yaml:"disabled" mapstructure:"disabled"`
	// Model is the path of a model to start from.
	Model string `yaml:"model" mapstructure:"model"`
	// Reference names what is normal. A stored model of another name is dropped.
	Reference string `yaml:"reference" mapstructure:"reference"`

	BufferSymbols int      `yaml:"buffer_symbols" mapstructure:"buffer_symbols"`
	CPUShare      float64  `yaml:"cpu_share" mapstructure:"cpu_share"`
	AnomalyRate   float64  `yaml:"anomaly_rate" mapstructure:"anomaly_rate"`
	Tolerance     float64  `yaml:"tolerance" mapstructure:"tolerance"`
	Warmup        Duration `yaml:"warmup" mapstructure:"warmup"`
	Growth        Duration `yaml:"growth" mapstructure:"growth"`
}
