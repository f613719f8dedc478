package outcome

import "slices"

// CanFail reports whether some word is rejected. A stream has no END.
func (a *Automaton) CanFail(stream bool) bool {
	for _, row := range a.Next {
		for c, target := range row {
			if target == Reject && (c != End || !stream) {
				return true
			}
		}
	}
	return false
}

// SingleStep reports whether the first symbol always settles a trial.
func (a *Automaton) SingleStep() bool { return slices.Max(a.Next[0]) < 0 }

// Wanders reports whether a trial can stay open after a symbol that the
// outcome does not name.
func (a *Automaton) Wanders() bool {
	return slices.ContainsFunc(a.Next, func(row []int32) bool { return row[Other] >= 0 })
}

// Awaited returns the symbols that take a trial onward from a state in which it
// can wait for any time, as after .* or [^a]*.
func (a *Automaton) Awaited() []string {
	var awaited []string
	waits := a.waits()
	for i, text := range a.Symbols {
		for state, row := range a.Next {
			if target := row[Named+i]; waits[state] && target != row[Other] && target != Reject {
				awaited = append(awaited, text)
				break
			}
		}
	}
	return awaited
}

// waits marks the states to which other symbols lead back.
func (a *Automaton) waits() []bool {
	waits := make([]bool, len(a.Next))
	for state := range a.Next {
		at := int32(state)
		for range a.Next {
			if at = a.Next[at][Other]; at < 0 || int(at) == state {
				break
			}
		}
		waits[state] = int(at) == state
	}
	return waits
}

// Witnesses returns, for each named symbol that can be part of a success, the
// named symbols of a short success that has it, if they are at most limit. A
// sequence that holds all of a witness has what the outcome asks for, though
// maybe in another place or order. An outcome that can succeed without any
// named symbol has no witnesses.
func (a *Automaton) Witnesses(limit int) [][]string {
	if a.succeedsUnnamed() {
		return nil
	}
	entries, exits := a.entries(), a.exits()
	var witnesses [][]string
	for c := Named; c < Named+len(a.Symbols); c++ {
		// States are numbered breadth first, so this is the nearest such arc.
		state := slices.IndexFunc(a.Next, func(row []int32) bool { return row[c] != Reject && row[c] != row[Other] })
		if state < 0 {
			continue
		}
		columns := []int{c}
		for at := state; at != 0; at = entries[at].state {
			columns = append(columns, entries[at].column)
		}
		for at := a.Next[state][c]; at != Accept; at = a.Next[at][exits[at]] {
			columns = append(columns, exits[at])
		}
		var witness []string
		for _, column := range columns {
			if column >= Named {
				witness = append(witness, a.Symbols[column-Named])
			}
		}
		if len(witness) <= limit {
			witnesses = append(witnesses, witness)
		}
	}
	return witnesses
}

func (a *Automaton) succeedsUnnamed() bool {
	at := int32(0)
	for range a.Next {
		if a.Next[at][End] == Accept {
			return true
		}
		if at = a.Next[at][Other]; at < 0 {
			break
		}
	}
	return at == Accept
}

// entries returns, for each state but 0, the arc by which it was first reached.
func (a *Automaton) entries() map[int]arc {
	entries := map[int]arc{}
	for state, row := range a.Next {
		for c, target := range row {
			if _, ok := entries[int(target)]; !ok && target > 0 {
				entries[int(target)] = arc{state, c}
			}
		}
	}
	return entries
}
