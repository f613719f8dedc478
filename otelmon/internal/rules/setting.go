package rules

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/words"
)

// Setting returns what rules tell of sequences that makes sentences plainer. oneRequest is as
// for [CheckOrder].
func Setting(list []Rule, oneRequest bool) (s words.Setting) {
	s.OneEntry = oneRequest
	inbound := false
	for i := range list {
		r := &list[i]
		if r.Source == Duration {
			s.Seconds = append(s.Seconds, r.key())
		}
		if !r.readsSpans() || r.After || r.Source == Number {
			continue
		}
		key := r.key()
		shared := slices.ContainsFunc(slices.Delete(slices.Clone(list), i, i+1), func(other Rule) bool {
			keys, fixed := other.keys()
			return !fixed || slices.Contains(keys, key) || other.key() == key
		})
		// Among many entry spans, it is enough that the rules give their symbols together.
		if always := r.alwaysGives() || !oneRequest && (r.InboundOnly || r.Source == Resource); shared || !r.entryOnly() || !always {
			key = ""
		}
		if r.InboundOnly != inbound && s.Entry != nil {
			s.Entry = append(s.Entry, "")
		}
		inbound = r.InboundOnly
		s.Entry = append(s.Entry, key)
	}
	return s
}
