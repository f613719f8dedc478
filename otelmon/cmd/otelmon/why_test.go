package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

func TestATableExplainsItsFailures(t *testing.T) {
	rows := "id,branch,decision\n"
	for i := range 600 {
		rows += fmt.Sprintf("%d,%s,%s\n", i, []string{"north", "south", "east"}[i%3], either(i%6 == 1 || i%100 == 0, "deny", "grant"))
	}
	path := file(t, "loans.csv", rows)
	args := []string{"eval", "--symbol", "decision", "--contrast", "branch", "--contrast", "id", "-e", "P(decision=grant) >= 0.95", path}
	got := otelmon("", args...)
	contains(t, got.stdout, "differs  branch=south fails 51% [", "the rest 1.0% [", "example  "+path+":597  decision=deny")
	if strings.Count(got.stdout, "differs") != 1 || strings.Contains(got.stdout, "symptom") || got.stderr != "" {
		t.Errorf("it names more than the branch: %+v", got)
	}
	contains(t, otelmon("", append(args, "--json")...).stdout, `"feature":"branch=south"`, `"examples":[{"term":"P(decision=grant)","symbols":["decision=deny"],"ended":1,"place":`)
}

func TestTheHipsterShopLeadsToItsPaymentService(t *testing.T) {
	args := []string{"eval", "--symbol", "status", "-e", "P(.* status=error) < 0.005", testenv.Data(t, "otlp/hipstershop.otlp.jsonl.gz")}
	for flags, want := range map[string]string{"": "PaymentService/Charge", "--contrast version": "version=v350.10"} {
		got := objects[struct {
			Differences []struct {
				Feature string
				Same    []string
			}
		}](t, otelmon("", append(strings.Fields("eval --json "+flags), args[1:]...)...).stdout)
		if len(got) != 1 || len(got[0].Differences) == 0 || !strings.Contains(fmt.Sprint(got[0].Differences[0]), want) {
			t.Errorf("with %q it names %+v, want %s first", flags, got, want)
		}
	}
}

func TestAReportNeverShowsAKey(t *testing.T) {
	rows := "user,step\n"
	for i := range 300 {
		rows += fmt.Sprintf("secret%d,cart\nsecret%[1]d,%s\n", i, either(i == 7, "refund", "pay"))
	}
	path := file(t, "visits.csv", rows)
	succeed(t, "eval", "--key", "user", "--symbol", "step", "--html", path+".html", "-e", "P(step=pay | step=cart)", path)
	html := written(t, path+".html")
	if contains(t, html, "visits.csv:16"); strings.Contains(html, "secret") {
		t.Error("the report shows a key")
	}
}
