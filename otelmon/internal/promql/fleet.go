package promql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
)

// fleet is [Options], checked.
type fleet struct {
	selector []string // matchers
	by       []string
	labels   []string
	sticky   bool
	symbols  count.Config
	// groupLabels lists the names that otelmon's attribute "group" may have.
	groupLabels string
}

const labelName = `[a-zA-Z_][a-zA-Z0-9_]*`

var (
	isLabel = regexp.MustCompile(`^` + labelName + `$`)
	// A value may be bare, as it is once a shell has taken the quotes.
	firstMatcher = regexp.MustCompile(`^(` + labelName + `)\s*(=~|!~|!=|=)\s*` +
		`("(?:[^"\\]|\\.)*"|'[^'\\]*'|` + "`[^`]*`|[^\\s,\"'`{}=~]+" + `)\s*(?:,\s*|$)`)
)

func newFleet(opts Options) (*fleet, error) {
	f := &fleet{by: slices.Clone(opts.By), labels: opts.Labels, sticky: opts.Sticky, symbols: opts.Symbols}
	for _, label := range slices.Concat(opts.By, opts.Labels) {
		if err := checkLabel(label, "monitor", "reason", "severity", "alertname"); err != nil {
			return nil, err
		}
		if slices.Contains(opts.By, label) && slices.Contains(opts.Labels, label) {
			return nil, fmt.Errorf("the label %s cannot both split the results (--by) and be compared within one (--label)", label)
		}
	}
	if !opts.PoolJobs && !slices.Contains(opts.Labels, "job") {
		f.by = append(f.by, "job")
	}
	slices.Sort(f.by)
	f.by = slices.Compact(f.by)

	// Where a target has a label of the same name, Prometheus renames otelmon's.
	f.groupLabels = "exported_group"
	if !slices.Contains(f.by, "group") && !slices.Contains(f.labels, "group") {
		f.groupLabels += ", group"
	}
	for _, text := range opts.Selectors {
		matchers, err := parseSelector(text)
		if err != nil {
			return nil, err
		}
		f.selector = append(f.selector, matchers...)
	}
	return f, nil
}

func checkLabel(label string, alsoTaken ...string) error {
	switch {
	case !isLabel.MatchString(label):
		return fmt.Errorf("%q is not a Prometheus label: use letters, digits and _, as in service_version", label)
	case strings.HasPrefix(label, "__"), strings.HasPrefix(label, "otelmon_"),
		slices.Contains(append(alsoTaken, "term", "outcome", countLabel, "sequence", "run", "life", "cause"), label):
		return fmt.Errorf("the rules use the label %s themselves; choose a label of the replicas", label)
	}
	return nil
}

// parseSelector returns the matchers of a selector, with their values quoted anew.
func parseSelector(text string) ([]string, error) {
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	var matchers []string
	for rest != "" {
		parts := firstMatcher.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf(`the selector: expected a matcher such as job="shop", found %q`, rest)
		}
		matcher, err := newMatcher(parts[1], parts[2], parts[3])
		if err != nil {
			return nil, fmt.Errorf("the selector: %w", err)
		}
		matchers, rest = append(matchers, matcher), rest[len(parts[0]):]
	}
	return matchers, nil
}

func newMatcher(label, op, written string) (matcher string, err error) {
	value := written
	switch written[0] {
	case '"':
		value, err = strconv.Unquote(written)
	case '\'', '`':
		value = written[1 : len(written)-1]
	}
	if err != nil || !utf8.ValidString(value) {
		return "", fmt.Errorf("%s is not a valid string; write a backslash twice", written)
	}
	if strings.HasSuffix(op, "~") {
		if _, err := regexp.Compile(value); err != nil {
			return "", err
		}
	}
	return label + op + quote(value), checkLabel(label)
}
