package integration

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

func TestARequestThatChiRejectsOnItsWayCountsForItsRoute(t *testing.T) {
	guard := func(level string) func(http.Handler) http.Handler {
		return func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.FormValue("down") == level {
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
				next.ServeHTTP(w, r)
			})
		}
	}
	mon, router, ok := otelmontest.New(t), chi.NewRouter(), func(http.ResponseWriter, *http.Request) {}
	router.Use(mon.Middleware, guard("top"))
	router.Route("/api", func(api chi.Router) {
		api.Use(guard("api"))
		api.Route("/items", func(items chi.Router) {
			items.Use(guard("items"))
			items.Get("/", ok)
			items.Get("/{id}", ok)
		})
	})
	router.Get("/static/*", ok)
	routes := map[string]string{"/api/items/7": "/api/items/{id}", "/api/items/": "/api/items", "/static/a.css": "/static/*"}
	for _, down := range []string{"", "top", "api", "items"} {
		for path := range routes {
			router.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path+"?down="+down, nil))
		}
	}
	mon.WantCounts("errors", 3, 4, "/api/items/{id}")
	mon.WantCounts("errors", 3, 4, "/api/items")
	mon.WantCounts("errors", 1, 4, "/static/*")
	if results := mon.Snapshot().Results; len(results) != 2*len(routes) {
		t.Errorf("got %v", results)
	}
}
