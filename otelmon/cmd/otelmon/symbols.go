package main

import (
	"bufio"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

func newSymbols(con *console) *cobra.Command {
	var in inputFlags
	cmd := &cobra.Command{
		Use:   "symbols [flags] FILE...",
		Short: "Print the sequences, one a line",
		Long: `Print the sequences that the other commands would read, one a line. Each symbol
is spelt as an expression needs it, and the lines format reads the output back.`,
		Example: `  otelmon symbols --symbol name --symbol status traces.jsonl | head
  otelmon symbols --key visitor --time at --symbol page visits.csv | sort | uniq -c`,
		RunE: func(_ *cobra.Command, files []string) error {
			src, err := in.openPlain(con, files)
			if err != nil {
				return err
			}
			p := &printer{out: con.out, alphabet: src.alphabet}
			if err := src.read(p); err != nil {
				return err
			}
			src.warnOfGaps(p.gaps)
			return nil
		},
	}
	in.register(cmd)
	return cmd
}

// printer writes each sequence on a line.
type printer struct {
	out      *bufio.Writer
	alphabet *symbol.Alphabet
	spelt    []string // by symbol
	space    string   // goes before the next symbol
	gaps     int
}

func (p *printer) Begin(*input.Origin) { p.space = "" }

func (p *printer) Steps(steps []symbol.Step) (err error) {
	for len(p.spelt) < p.alphabet.Len() {
		p.spelt = append(p.spelt, spell(p.alphabet.Text(symbol.ID(len(p.spelt)))))
	}
	for _, step := range steps {
		if step.Symbol == symbol.Gap {
			p.gaps++
			continue
		}
		_, _ = p.out.WriteString(p.space) // a bufio.Writer repeats its first error
		_, err = p.out.WriteString(p.spelt[step.Symbol])
		p.space = " "
	}
	return err
}

func (p *printer) End() error { return p.out.WriteByte('\n') }

// spell returns a symbol as an expression writes it.
func spell(text string) string { return printable(syntax.QuoteSymbol(text)) }
