package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/page"
	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

type explainCommand struct {
	con         *console
	in          inputFlags
	model, html string
	json        bool
}

func newExplain(con *console) *cobra.Command {
	e := &explainCommand{con: con}
	cmd := &cobra.Command{
		Use:   "explain [flags] --model MODEL FILE...",
		Short: "Name the operations that changed, the likeliest cause first",
		Long: `Compare traces with a model from learn, and print the operations that differ: each
a service and a span name, with what changed and the ids of traces that show it.
The likeliest cause comes first. Changes too slight to be drift are named too.`,
		Example: `  otelmon learn -o model.json normal.jsonl.gz
  otelmon explain --model model.json incident.jsonl.gz`,
		Args: needFiles,
		RunE: e.run,

		DisableFlagsInUseLine: true,
	}
	flags := cmd.Flags()
	flags.StringVar(&e.model, "model", "", "the file `MODEL` that learn wrote from traces")
	flags.BoolVar(&e.json, "json", false, "print one JSON object a line")
	flags.StringVar(&e.html, "html", "", "also write a report with the call graph to `FILE`")
	flags.StringVar(&e.in.format, "format", "", "the `FORMAT` of the files, where their content does not tell: otlp")
	flags.StringVar(&e.in.encoding, "encoding", "", "the `NAME` of the text encoding, such as windows-1252, if it is not UTF-8")
	return cmd
}

func (e *explainCommand) run(cmd *cobra.Command, files []string) error {
	model, err := readModel(e.model)
	if err != nil {
		return err
	}
	if model.Operations.Size() == 0 {
		return fileError(e.model, fmt.Errorf("the model has no operations; learn it again from traces in which each span name comes at least %d times, or use score", sightings.Enough))
	}
	if err := checkOutputs(append([]string{e.model}, files...), e.html); err != nil {
		return err
	}
	e.in.countOnly = true
	src, err := e.in.openPlain(e.con, files)
	if err != nil {
		return err
	}
	if src.first.Format != input.OTLP {
		return errors.New("explain reads traces; for other sequences, score names the transitions that changed")
	}
	w := watchOperations(cmd.Context(), src, model, 0, true)
	if err := src.read(nil); err != nil {
		return err
	}
	w.warnOfUnknown(e.con)
	suspects := w.Suspects()
	if err := e.report(src, model.Operations, suspects, w.Counts().Alarms > 0); err != nil {
		return err
	}
	if e.json {
		for _, s := range suspects {
			if err := writeJSON(e.con.out, s); err != nil {
				return err
			}
		}
		return nil
	}
	switch counts := w.Counts(); {
	case len(suspects) == 0:
		fmt.Fprintf(e.con.out, "Traces: %d. No operation differs from the model.\n", counts.Traces)
	case counts.Alarms == 0:
		fmt.Fprintf(e.con.out, "Traces: %d. No drift, so these may be chance.\n", counts.Traces)
	default:
		fmt.Fprintf(e.con.out, "Traces: %d. Drift came on.\n", counts.Traces)
	}
	writeSuspects(e.con.out, suspects)
	return nil
}

func (e *explainCommand) report(src *source, m *operations.Model, suspects []operations.Suspect, drift bool) error {
	return writeBytes(e.html, func() []byte {
		t := &page.Traffic{}
		t.Graph, t.Suspects, t.Drift.On = m.Graph(), suspects, drift
		l := src.look()
		return page.Report(&page.View{Warnings: e.con.warnings, Traffic: t}, filesTitle(src.files), l.sequences, l.symbols)
	})
}

// writeSuspects leaves any error in out.
func writeSuspects(out *bufio.Writer, suspects []operations.Suspect) {
	for i, s := range suspects {
		fmt.Fprintf(out, "\n%2d. %s\n    %s\n", i+1, printable(strings.TrimSpace(s.Service+"  "+s.Operation)), printable(s.Change))
		if len(s.Traces) > 0 {
			fmt.Fprintf(out, "    traces %s\n", strings.Join(s.TraceIDs(), " "))
		}
	}
}
