package page

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func fetch(h http.Handler, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	return w
}

func TestNobodyWaitsForAnothersQuestion(t *testing.T) {
	entered, release, done := make(chan bool), make(chan bool), make(chan int)
	l := NewLive(func() View { return View{} }, nil).WithQuestions(func() []*engine.Sample {
		entered <- true
		<-release
		return nil
	})
	for _, target := range []string{"/?format=json&ask=P(a)", "/"} {
		go func() { done <- fetch(l, target).Code }()
		<-entered
	}
	for _, target := range []string{"/?ask=P(b)", "/?format=json&ask=P(b)"} {
		if w := fetch(l, target); w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") == "" || !strings.Contains(w.Body.String(), "P(b)") {
			t.Errorf("%s: status %d, %s", target, w.Code, w.Body)
		}
	}
	if w := fetch(l, "/"); w.Code != http.StatusOK {
		t.Errorf("the overview has the status %d", w.Code)
	}
	for expr, want := range map[string]string{strings.Repeat("a", 1<<20): "can have 1000 bytes", strings.Repeat("P(a)%2B", 8) + "P(a)": "can have 8 terms", "max(P(a|b=$g)/min(P(a|b=$g)))": "inside another"} {
		if w := fetch(l, "/?format=json&ask="+expr); w.Code != http.StatusBadRequest || w.Body.Len() > 500 || !strings.Contains(w.Body.String(), want) {
			t.Errorf("want %q, got the status %d and %.500s", want, w.Code, w.Body)
		}
	}
	close(release)
	<-done
	<-done
}

func TestAdviceIsMadeAnewOnlyForAReason(t *testing.T) {
	v, made := View{Time: time.Unix(1e9, 0), Intake: &report.Intake{Requests: 100}}, 0
	l := NewLive(func() View { return v }, nil).WithQuestions(func() []*engine.Sample { made++; return nil })
	for i, change := range []func(){
		func() {},
		func() { v.Time = v.Time.Add(adviceLife) },
		func() { v.Intake.Requests *= 3 },
		func() { v.Results = []markov.Result{{Monitor: "m", Expr: "P(a)"}} },
	} {
		change()
		for _, target := range []string{"/?format=json", "/?graph=chain"} {
			fetch(l, target)
		}
		before := made
		for _, target := range []string{"/", "/", "/?ask="} {
			v.Intake.Requests++
			fetch(l, target)
		}
		if before != i || made != i+1 {
			t.Fatalf("at change %d, advice was made %d and then %d times", i, before, made)
		}
	}
}

func TestABadConfigurationHeadsEveryView(t *testing.T) {
	v := fullView(t, "pay")
	v.Config = &report.Config{Path: "/etc/<m>.yaml", Loaded: v.Time}
	if body := request(v, "GET", "/").Body.String(); !strings.Contains(body, "<code>/etc/&lt;m&gt;.yaml</code>, loaded at 01:46:40 UTC") || strings.Contains(body, "alarm\"") {
		t.Errorf("a good file gives %s", body)
	}
	v.Config.Error = "line 3: <b>\n    ^"
	v.Warnings = v.Config.Warnings()
	for _, target := range []string{"/", "/?monitor=pay", "/?graph=chain"} {
		body := request(v, "GET", target).Body.String()
		contains(t, body, "<title>Bad configuration", `<main><div class="card alarm"`, "line 3: &lt;b&gt;\n    ^")
		if strings.Count(body, "line 3") != 1 {
			t.Errorf("%s tells of it twice", target)
		}
	}
	contains(t, request(v, "GET", "/?format=json").Body.String(), `"config":{"path":`, `"error":"line 3`)
}

func TestResultsHaveTheirSentences(t *testing.T) {
	v := fullView(t, "pay")
	v.Results[0].Sentence, v.Results[1].Sentence = "The <first>.", "The <second>."
	contains(t, request(v, "GET", "/").Body.String(), `"sentence">The &lt;first&gt;.`, `"sentence">The &lt;second&gt;.`, `title="The &lt;second&gt;."`)
}
