// Command otelmon measures probabilities in recorded sequences, learns an
// automaton of them, and scores new ones against it. It reads text, tables, logs
// and traces. Its manual is docs/command.md.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// Exit statuses, on which scripts depend.
const (
	exitOK        = 0
	exitViolated  = 1
	exitBad       = 2
	exitUndecided = 3
)

// errViolated ends a run whose output already says which monitor is violated.
var errViolated = errors.New("a monitor is violated")

// errUndecided ends a run that required all monitors to hold, and has said which do not.
var errUndecided = errors.New("a monitor is undecided")

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	con := newConsole(stdin, stdout, stderr)
	root := newRoot(con)
	root.SetArgs(args)
	err := root.Execute()
	if flushErr := con.flush(); flushErr != nil {
		err = flushErr
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errViolated):
		return exitViolated
	case errors.Is(err, errUndecided):
		return exitUndecided
	default:
		con.say("otelmon: ", err.Error())
		return exitBad
	}
}

func newRoot(con *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "otelmon",
		Short: "Measure, learn and score sequences in text, tables, logs and traces",
		Long: `otelmon turns text, tables, logs and traces into sequences of symbols. It measures
probabilities in them, with intervals that hold however often you look, and
learns an automaton against which it scores new sequences.

Exit status: 0; 1 if a monitor ends violated; 2 for bad usage or input; 3 if one
ends undecided under eval --require-holds.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.SetOut(con.out)
	root.SetErr(con.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newEval(con), newSymbols(con), newLearn(con), newScore(con), newExplain(con), newSuggest(con), newRules(con))
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(refuseRepeats)
	}
	return root
}
