package page

import (
	"crypto/sha256"
	_ "embed" // for the style sheets, the script and the icon
	"encoding/base64"
	"net/http"
	"strconv"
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

const livePolicy = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"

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
	case "json":
		body, err := l.view().json()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		send(http.StatusOK, "application/json", body)
	case "", "html":
		body, status := livePage(l.view(), placeOf(query))
		send(status, "text/html; charset=utf-8", body)
	default:
		http.Error(w, "the format must be html or json", http.StatusBadRequest)
	}
}
