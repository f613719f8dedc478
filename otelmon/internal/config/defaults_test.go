package config

import "testing"

func TestEmptyConnectorWatchesEachService(t *testing.T) {
	for _, text := range []string{"connectors:\n  otelmon:\n", "connectors: {otelmon: {traces: {wait: 5s}}}"} {
		_, got := compile(t, text)
		if len(got.Monitors) != 2 || got.Monitors[0].Expr != "P(status=error | service=$s route=$g)" ||
			got.Monitors[1].Expr != "Q(0.99, sum(duration) until . | service=$s route=$g)" {
			t.Errorf("%s gives %+v", text, got.Monitors)
		}
	}
	if _, got := compile(t, "connectors: {otelmon: {monitors: [{name: m, expr: P(status=error | route=$$g)}]}}"); len(got.Monitors) != 1 || got.AnySymbol {
		t.Errorf("a monitor without rules gives %+v", got)
	}
}
