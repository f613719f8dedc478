package wire

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
)

// ChiRecord is chi's record of the routing of a request so far, a *chi.Context.
type ChiRecord interface{ RoutePattern() string }

// ChiRoutes gives the routes of the chi router that one middleware is in, without linking chi.
// The zero value is ready to use, and it is safe for concurrent use.
type ChiRoutes struct {
	find atomic.Pointer[func(method, path string) string]
}

// Pattern returns the whole pattern of a request, of which the router has left one in it. record
// is nil if chi has not looked at the request since the middleware did.
//
// A request that was answered on its way, as by authentication, gets the pattern that it was bound
// for. Else such failures would make a route of their own, on which no request succeeds.
func (c *ChiRoutes) Pattern(r *http.Request, left string, record ChiRecord) string {
	if record != nil && c.find.Load() == nil {
		c.find.Store(new(finder(record)))
	}
	isPart := func(pattern string) bool { return pattern == "" || strings.HasSuffix(pattern, "/*") }
	extend := func(whole string) {
		if whole != "" && strings.HasPrefix(whole, strings.TrimSuffix(left, "/*")) {
			left = whole
		}
	}
	if record != nil && isPart(left) {
		extend(record.RoutePattern()) // a mounted router had a copy of the request
	}
	if find := c.find.Load(); find != nil && isPart(left) {
		extend((*find)(r.Method, cmp.Or(r.URL.RawPath, r.URL.Path)))
	}
	return left
}

// finder returns record.Routes.Find, which chi has from version 5.2, or else a function that finds nothing.
func finder(record ChiRecord) func(method, path string) string {
	var find reflect.Value
	fields, text := reflect.Indirect(reflect.ValueOf(record)), reflect.TypeFor[string]()
	if fields.Kind() == reflect.Struct {
		if routes := fields.FieldByName("Routes"); routes.Kind() == reflect.Interface && !routes.IsNil() {
			find = routes.Elem().MethodByName("Find")
		}
	}
	if !find.IsValid() || find.Type() != reflect.FuncOf([]reflect.Type{reflect.PointerTo(fields.Type()), text, text}, []reflect.Type{text}, false) {
		return func(_, _ string) string { return "" }
	}
	recordType := fields.Type()
	return func(method, path string) string {
		pattern := find.Call([]reflect.Value{reflect.New(recordType), reflect.ValueOf(method), reflect.ValueOf(path)})[0].String()
		if pattern == "/" {
			return pattern
		}
		return strings.TrimSuffix(pattern, "/") // as RoutePattern writes it
	}
}
