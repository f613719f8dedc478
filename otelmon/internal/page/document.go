package page

import (
	"math"
	"net/http"
	"net/url"

	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

type place struct{ paused bool }

func placeOf(query url.Values) place { return place{query.Has("paused")} }

func livePage(v *View, at place) ([]byte, int) {
	var b markup.Builder
	b.Put(`<!doctype html><html lang="en"><meta charset="utf-8"><title>otelmon</title><link rel="stylesheet" href="?format=css&amp;v={}">`, url.QueryEscape(digest(styleSheet())))
	if !at.paused {
		b.Put(`<meta http-equiv="refresh" content="2">`)
	}
	for _, m := range v.monitors() {
		b.Put(`<h2>{}</h2><code>{}</code>`, m[0].Monitor, m[0].Expr)
		for _, r := range m {
			b.Put(`<p>{} {}</p>`, r.Group, r.String())
		}
	}
	b.Put(`<a href="?format=json">JSON</a></html>`)
	return b.Bytes(), http.StatusOK
}
