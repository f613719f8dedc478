package promql

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/words"
)

// literal returns a template that gives a text as it is.
func literal(text string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	return "{{ " + strconv.Quote(text) + " }}"
}

// subject returns a template that names the result of an alert.
func (m *monitor) subject() string {
	text := "{{ $labels.monitor }}{{ with $labels." + groupLabel + " }} ({{ . }}){{ end }}{{ with $labels.job }} of {{ . }}{{ end }}"
	for _, label := range m.by {
		if label != "job" {
			text += fmt.Sprintf("{{ with $labels.%[1]s }} with %[1]s {{ . }}{{ end }}", label)
		}
	}
	return text
}

// violation returns a template for the sentence of a violated result.
func (m *monitor) violation() string {
	d := m.description
	text := "{{ with $labels." + groupLabel + " }}Group {{ . }}: {{ end }}" + literal(d.Measures) + d.Pause()
	basis := fmt.Sprintf("with %.10g%% confidence, on all replicas %s", 100*m.Confidence, words.InTheLast(m.Window))
	if m.goal != "" { // the rules have only a share
		return text + " misses the goal of " + d.Goal + " (" + basis + "). Replicas have their own figures in otelmon_lower and otelmon_upper."
	}

	labels := append(slices.Clone(m.by), groupLabel)
	of := fmt.Sprintf(`{{ $of := printf "%s=%%q" $labels.%s }}`, strings.Join(labels, "=%q,"), strings.Join(labels, " $labels."))
	scale, unit := 1.0, map[words.Unit]string{words.Percent: "%", words.Points: " percentage points"}[d.Unit]
	if unit != "" {
		scale = 100
	}
	step := lastDigit(m.threshold)
	query := func(round, name string) string {
		expr := fmt.Sprintf("%s(otelmon_fleet:%s{%s,%%s} / %g) * %.12g + 0", round, name, is(idLabel, m.id), step, step*scale)
		return fmt.Sprintf("query (printf %q $of)", expr)
	}
	figure := func(name string) string {
		return fmt.Sprintf(`{{ %s | first | value | printf "%%.12g" }}%s`, name, unit)
	}
	return of + "{{ $lower := " + query("floor", "lower") + " }}{{ $upper := " + query("ceil", "upper") + " }}{{ $estimate := " + query("round", "estimate") + " }}" +
		text + " is {{ if $estimate }}about " + figure("$estimate") + " ({{ end }}" +
		"{{ if and $lower $upper }}between " + figure("$lower") + " and " + figure("$upper") +
		"{{ else if $lower }}at least " + figure("$lower") + "{{ else if $upper }}at most " + figure("$upper") + "{{ else }}infinite{{ end }}" +
		" {{ if not $estimate }}({{ end }}" + basis + "), so the goal of " + d.Goal + " is violated."
}

// lastDigit returns the step to which figures are rounded: about a hundredth of the threshold, or
// of what that lacks to 1.
func lastDigit(threshold float64) float64 {
	size := math.Abs(threshold)
	if threshold > 0.5 && threshold < 1 {
		size = 1 - threshold
	} else if size == 0 {
		size = 0.01
	}
	return math.Pow10(int(math.Floor(math.Log10(size)+1e-9)) - 2)
}
