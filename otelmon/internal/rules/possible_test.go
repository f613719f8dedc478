package rules

import (
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

func TestTermsThatCanNeverSucceed(t *testing.T) {
	const (
		fine, never, noTrial = "", "can never succeed", "can have no trial"
	)
	entry := Request()
	tier, events, status := Rule{Source: Attr, Attribute: "tier"}, Rule{Source: EventName}, Rule{Source: Status}
	for _, c := range []struct {
		rules []Rule
		term  string
		// In one request, and in a trace or a key's sequence.
		request, several string
	}{
		{entry, "P(status=error | route=$g)", fine, fine},
		{entry, "P(route=pay | status=error)", never, never},
		{entry, "P(status=error | status=ok)", never, never},
		{entry, "P(status=error)", never, never},
		{entry, "P(duration=over-1s | route=pay)", never, never},
		{entry, "P(.{0,3} duration=over-1s END | route=pay)", fine, fine},
		{entry, "P(END | route=pay)", never, never},
		{entry, "P([^status=ok status=error] | route=pay)", never, never},
		{entry, "P(.* status=error | status=ok)", never, fine},
		{entry, "P(. route=pay | status=error)", never, fine},
		{entry, "P((. . .)* route=pay | status=error)", never, never},
		{entry, "P(. | route=pay duration=over-1s)", noTrial, noTrial},
		{append(Request(), tier), "P(status=error | tier=gold)", never, never},
		{append(Request(), tier), "P(tier=a tier=b | duration=over-1s)", fine, fine},
		{append([]Rule{tier}, entry...), "P(. status=error | tier=gold)", fine, fine},
		{append([]Rule{tier}, entry...), "P(route=pay)", fine, fine},
		{[]Rule{{Source: Route}, tier, status}, "P(status=error | route=pay)", fine, fine},
		{[]Rule{status}, "P(status=error | status=ok)", fine, fine},
		{append(Request(), events), "P(ship | cancel)", fine, fine},
		{append(Request(), events), "P(ship)", fine, fine},
		{[]Rule{{Source: Route}, events, {Source: Status, EntryOnly: true, After: true}}, "P(status=error END | retry)", fine, fine},
		{[]Rule{{Source: Route}, {Source: Status, Map: map[string]string{"ok": ""}}}, "P(END | route=pay)", fine, fine},
	} {
		monitor, err := syntax.Parse(c.term)
		if err != nil {
			t.Fatal(err)
		}
		for oneRequest, want := range map[bool]string{true: c.request, false: c.several} {
			err := CheckOrder(c.rules, monitor.Terms(), oneRequest)
			if (err == nil) != (want == fine) || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s, in one request: %v: got %v, want %q", c.term, oneRequest, err, want)
			}
		}
	}
}
