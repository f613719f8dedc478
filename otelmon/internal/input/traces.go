package input

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// part is the spans and events that one trace gives to one sequence.
type part struct {
	of     *heldTrace
	forest *tree.Forest
	start  symbol.Instant
}

// emitTraces passes on the sequences of a complete file.
func (c *capture) emitTraces() error {
	var (
		sorter tree.Sorter
		bare   occurrences
		parts  []part
	)
	for _, t := range c.traces {
		if t.id.IsValid() && c.opts.Key == "" && c.opts.Several {
			c.keys = append(c.keys, tree.TraceKey(t.id))
		}
		if forest := c.converter.Finish(&t.Trace); forest.Len() > 0 {
			parts = append(parts, part{t, forest, forest.Start()})
		} else {
			bare.add(t.line)
		}
	}
	c.noteAll(bare, "left out log records that have no span here and give no symbol")

	sequences := slices.Collect(slices.Chunk(parts, 1))
	if c.opts.Key != "" {
		if sequences = c.groupByKey(&sorter, parts); len(sequences) == 0 {
			return fmt.Errorf("no span, event or log record has the attribute %q", c.opts.Key)
		}
	} else if c.opts.Whole && len(parts) > 0 {
		sequences = [][]part{parts}
	}
	var joined tree.Forest
	for _, parts := range sequences {
		slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.start, b.start) })
		if err := c.emitParts(&sorter, &joined, parts); err != nil {
			return err
		}
	}
	if sorter.Repeats > 0 {
		c.note(0, "left out repeats of spans (%d), so that each counts once", sorter.Repeats)
	}
	return nil
}

// groupByKey returns the parts of each key, in the order of the keys' first traces.
func (c *capture) groupByKey(sorter *tree.Sorter, traces []part) [][]part {
	var (
		sequences [][]part
		keyless   occurrences
		index     = map[tree.Key]int{}
	)
	type keyed struct {
		key tree.Key
		part
	}
	var own []keyed
	for _, t := range traces {
		own = own[:0]
		sorter.ByKey(t.forest, 0, func(key tree.Key, f *tree.Forest) {
			if key == (tree.Key{}) {
				keyless.add(t.of.line)
				return
			}
			if f != t.forest {
				kept := new(tree.Forest)
				kept.Append(f)
				f = kept
			}
			own = append(own, keyed{key, part{t.of, f, f.Start()}})
		})
		// ByKey's order changes from run to run.
		slices.SortFunc(own, func(a, b keyed) int {
			return cmp.Or(cmp.Compare(a.start, b.start), slices.Compare(a.forest.Symbols(), b.forest.Symbols()))
		})
		for _, k := range own {
			if _, ok := index[k.key]; !ok {
				index[k.key] = len(sequences)
				sequences = append(sequences, nil)
				c.keys = append(c.keys, k.key)
			}
			sequences[index[k.key]] = append(sequences[index[k.key]], k.part)
		}
	}
	if len(sequences) > 0 {
		c.noteAll(keyless, fmt.Sprintf("left out a trace, or a part of one, without the attribute %q", c.opts.Key))
	}
	return sequences
}

// emitParts passes on parts that are in order of time, as a new sequence after
// each long pause.
func (c *capture) emitParts(sorter *tree.Sorter, joined *tree.Forest, parts []part) error {
	idle := symbol.Instant(c.opts.Idle)
	for len(parts) > 0 {
		first := parts[0]
		origin := Origin{Line: first.of.line, Start: first.start, End: max(first.start, first.of.End())}
		if first.of.id.IsValid() {
			origin.Key = first.of.id.String()
		}
		n := 1
		for ; n < len(parts) && (idle == 0 || parts[n].start-origin.End <= idle); n++ {
			origin.End = max(origin.End, parts[n].of.End())
		}
		forest := first.forest
		if n > 1 {
			forest = joined
			forest.Reset()
			for _, p := range parts[:n] {
				forest.Append(p.forest)
			}
		}
		steps := sorter.Steps(forest)
		if len(steps) > 0 {
			origin.End = max(origin.End, steps[len(steps)-1].At)
		}
		if err := c.emit(&origin, steps); err != nil {
			return err
		}
		parts = parts[n:]
	}
	return nil
}
