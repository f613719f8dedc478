package main

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// refuseRepeats makes a second value an error for a flag that keeps only one.
func refuseRepeats(flag *pflag.Flag) {
	if _, keepsAll := flag.Value.(pflag.SliceValue); !keepsAll {
		flag.Value = &singleValue{flag.Value, flag}
	}
}

type singleValue struct {
	pflag.Value
	flag *pflag.Flag
}

func (v *singleValue) Set(text string) error {
	before := v.String()
	if err := v.Value.Set(text); err != nil || !v.flag.Changed || v.String() == before {
		return err
	}
	return fmt.Errorf("it is given twice, first as %q, and takes one value", before)
}

// durationFlag takes a duration as expressions do, with days.
type durationFlag time.Duration

func (d *durationFlag) Set(text string) error {
	parsed, err := syntax.ParseDuration(text)
	*d = durationFlag(parsed)
	return err
}

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0" // which the help takes for no default
	}
	return time.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }
