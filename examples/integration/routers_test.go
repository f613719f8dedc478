package integration

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	chimiddleware "github.com/go-chi/chi/v5/middleware"
	gorilla "github.com/gorilla/mux"
	"github.com/labstack/echo/v4"
	echo5 "github.com/labstack/echo/v5"

	"github.com/otelmon/otelmon-go/otelmon"
)

type wrap = func(http.Handler) http.Handler

// endpoint answers a request, unless it fails: that it leaves to the router.
type endpoint func(w http.ResponseWriter, r *http.Request) error

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if e(w, r) != nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

var errFailed = errors.New("failed")

// router builds a service with the route /shop/KIND/ID for each kind of failure.
type router struct {
	name string
	// id is how the router's patterns write the last segment.
	id string
	// manual says that the manual recommends this, and spans that its routes also
	// reach a span processor without the middleware.
	manual, spans bool
	// inside says that build applies the middleware, and nothing else may.
	inside bool
	build  func(mon wrap, e endpoint) http.Handler
}

// authenticate copies the request, as all authentication does.
func authenticate(next http.Handler) http.Handler {
	type user struct{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), user{}, "u")))
	})
}

func newServeMux(e endpoint) http.Handler {
	mux := http.NewServeMux()
	for _, kind := range kinds {
		mux.Handle("POST /shop/"+kind+"/{id}", e)
	}
	return mux
}

func newChi(e endpoint, use ...wrap) http.Handler {
	r := chi.NewRouter()
	r.Use(use...)
	r.Route("/shop", func(r chi.Router) {
		r.Use(chimiddleware.RequestID)
		for _, kind := range kinds {
			r.Method(http.MethodPost, "/"+kind+"/{id}", e)
		}
	})
	return r
}

func newGorilla(e endpoint, use ...gorilla.MiddlewareFunc) http.Handler {
	r := gorilla.NewRouter()
	r.Use(use...)
	for _, kind := range kinds {
		r.Handle("/shop/"+kind+"/{id}", e)
	}
	return r
}

func gorillaRoute(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pattern, _ := gorilla.CurrentRoute(r).GetPathTemplate()
		otelmon.SetRoute(r.Context(), pattern)
		next.ServeHTTP(w, r)
	})
}

func init() { gin.SetMode(gin.ReleaseMode) }

func newGin(e endpoint, use ...gin.HandlerFunc) http.Handler {
	r := gin.New()
	r.Use(gin.RecoveryWithWriter(io.Discard))
	r.Use(use...)
	for _, kind := range kinds {
		r.POST("/shop/"+kind+"/:id", func(c *gin.Context) {
			if e(c.Writer, c.Request) != nil {
				c.Status(http.StatusInternalServerError)
			}
		})
	}
	return r
}

func ginRoute(c *gin.Context) { otelmon.SetRoute(c.Request.Context(), c.FullPath()) }

func newEcho(e endpoint, use ...echo.MiddlewareFunc) http.Handler {
	r := echo.New()
	r.Logger.SetOutput(io.Discard)
	r.Use(use...)
	for _, kind := range kinds {
		r.POST("/shop/"+kind+"/:id", func(c echo.Context) error { return e(c.Response(), c.Request()) })
	}
	return r
}

func echoRoute(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		otelmon.SetRoute(c.Request().Context(), c.Path())
		return next(c)
	}
}

func newEcho5(e endpoint, use ...echo5.MiddlewareFunc) http.Handler {
	r := echo5.New()
	r.Use(use...)
	for _, kind := range kinds {
		r.POST("/shop/"+kind+"/:id", func(c *echo5.Context) error { return e(c.Response(), c.Request()) })
	}
	return r
}

var routers = []router{
	{name: "ServeMux", id: "{id}", manual: true, build: func(mon wrap, e endpoint) http.Handler { return mon(newServeMux(e)) }},
	{name: "ServeMux behind authentication", id: "{id}", manual: true, build: func(mon wrap, e endpoint) http.Handler { return authenticate(mon(newServeMux(e))) }},
	{name: "hidden ServeMux", id: "{id}", build: func(_ wrap, e endpoint) http.Handler { return authenticate(newServeMux(e)) }},
	{name: "chi", id: "{id}", manual: true, inside: true, build: func(mon wrap, e endpoint) http.Handler { return newChi(e, mon, authenticate) }},
	{name: "hidden chi", id: "{id}", build: func(_ wrap, e endpoint) http.Handler { return newChi(e) }},
	{name: "gorilla", id: "{id}", manual: true, spans: true, build: func(_ wrap, e endpoint) http.Handler { return newGorilla(e, gorillaRoute) }},
	{name: "hidden gorilla", id: "{id}", build: func(_ wrap, e endpoint) http.Handler { return newGorilla(e) }},
	{name: "gin", id: ":id", manual: true, spans: true, build: func(_ wrap, e endpoint) http.Handler { return newGin(e, ginRoute) }},
	{name: "hidden gin", id: ":id", build: func(_ wrap, e endpoint) http.Handler { return newGin(e) }},
	{name: "echo", id: ":id", manual: true, spans: true, build: func(_ wrap, e endpoint) http.Handler { return newEcho(e, echoRoute) }},
	{name: "echo's WrapMiddleware", id: ":id", manual: true, spans: true, inside: true, build: func(mon wrap, e endpoint) http.Handler {
		return newEcho(e, echo.WrapMiddleware(mon), echoRoute)
	}},
	{name: "echo 5", id: ":id", manual: true, inside: true, build: func(mon wrap, e endpoint) http.Handler { return newEcho5(e, echo5.WrapMiddleware(mon)) }},
}
