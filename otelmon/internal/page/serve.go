package page

import (
	"crypto/sha256"
	_ "embed" // for the style sheets, the script and the icon
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed graph.css
	graphStyle string
	//go:embed page.js
	script string
	//go:embed icon.svg
	icon string
)

const livePolicy = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"

func styleSheet() string { return graphStyle + pageStyle }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// ServeHTTP ignores the path. The query chooses what to send.
func (l *Live) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Add("Content-Security-Policy", livePolicy) // a policy that the host has set holds too
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "this page is read-only", http.StatusMethodNotAllowed)
		return
	}
	send := func(status int, contentType string, body []byte) {
		header.Set("Content-Type", contentType)
		header.Set("Content-Length", strconv.Itoa(len(body)))
		w.WriteHeader(status)
		if r.Method == http.MethodGet {
			_, _ = w.Write(body) // fails only if the client has gone
		}
	}

	query := r.URL.Query()
	switch query.Get("format") {
	case "css":
		header.Set("Cache-Control", "private, max-age=86400") // its link has its digest
		send(http.StatusOK, "text/css; charset=utf-8", []byte(styleSheet()))
	case "js":
		header.Set("Cache-Control", "private, max-age=86400")
		send(http.StatusOK, "text/javascript; charset=utf-8", []byte(script))
	case "icon":
		header.Set("Cache-Control", "private, max-age=86400")
		send(http.StatusOK, "image/svg+xml", []byte(icon))
	case "", "html", "json":
		status, contentType, body := l.content(placeOf(query), query.Get("format") == "json")
		if status == http.StatusTooManyRequests {
			header.Set("Retry-After", "1")
		}
		send(status, contentType, body)
	default:
		http.Error(w, "the format must be html or json", http.StatusBadRequest)
	}
}

// content returns a view of the page.
func (l *Live) content(at place, asJSON bool) (status int, contentType string, body []byte) {
	status = http.StatusOK
	var answer *ask.Answer
	if at.kind == question && at.expr != "" && l.desk != nil {
		answer, status = l.desk.answer(at.expr, at.per)
		if at.expr = answer.Expr; asJSON {
			return encode(either(answer.Fault != nil && status == http.StatusOK, http.StatusBadRequest, status), answerJSONOf(answer))
		}
	}
	v := l.view()
	if v.answer = answer; l.desk != nil && (!asJSON || at.kind == question) {
		v.advice = l.desk.advise(v, at.kind == overview || at.kind == question && status == http.StatusOK)
	}
	switch {
	case asJSON && v.advice != nil:
		return encode(status, v.advice.json())
	case asJSON:
		return encode(status, v.json())
	}
	body, found := livePage(v, at)
	return max(status, found), "text/html; charset=utf-8", body
}

func encode(status int, value any) (int, string, []byte) {
	body, err := json.Marshal(value)
	if err != nil {
		return http.StatusInternalServerError, "text/plain; charset=utf-8", []byte(err.Error())
	}
	return status, "application/json", append(body, '\n')
}
