package wire

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
)

// The sizes of the bodies, which otelhttp writes unless they are zero.
const (
	RequestSize  = attribute.Key("http.request.body.size")
	ResponseSize = attribute.Key("http.response.body.size")
)

// OtherMethod stands for every method that is not standard, so that a client
// cannot invent values.
const OtherMethod = "_OTHER"

// Method returns the value of http.request.method.
func Method(r *http.Request) string {
	switch method := strings.ToUpper(r.Method); method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
		http.MethodDelete, http.MethodConnect, http.MethodOptions, http.MethodTrace:
		return method
	default:
		return OtherMethod
	}
}

// AppendRequest appends the wanted attributes that otelhttp writes at the start of
// a server span, other than the method and the route.
func AppendRequest(attrs []attribute.KeyValue, r *http.Request, wants func(string) bool) []attribute.KeyValue {
	text := func(key, value string) {
		if value != "" && wants(key) {
			attrs = append(attrs, attribute.String(key, value))
		}
	}
	scheme, usualPort := "http", 80
	if r.TLS != nil {
		scheme, usualPort = "https", 443
	}
	text("url.scheme", scheme)
	if r.URL != nil {
		text("url.path", r.URL.Path)
	}
	if r.Method != Method(r) {
		text("http.request.method_original", r.Method)
	}
	text("user_agent.original", first(r.Header, "User-Agent"))

	protocol, version, _ := strings.Cut(r.Proto, "/")
	if !strings.EqualFold(protocol, "http") {
		text("network.protocol.name", strings.ToLower(protocol))
	}
	text("network.protocol.version", version)

	host, port := SplitAddress(r.Host)
	text("server.address", host)
	if port > 0 && port != usualPort && wants("server.port") {
		attrs = append(attrs, attribute.Int("server.port", port))
	}
	peer, port := SplitAddress(r.RemoteAddr)
	text("network.peer.address", peer)
	if peer != "" && port > 0 && wants("network.peer.port") {
		attrs = append(attrs, attribute.Int("network.peer.port", port))
	}
	forwarded, _, _ := strings.Cut(first(r.Header, "X-Forwarded-For"), ",")
	text("client.address", cmp.Or(forwarded, peer))
	return attrs
}

// SplitAddress splits host:port. The port is zero if there is none.
func SplitAddress(address string) (host string, port int) {
	if strings.LastIndexByte(address, ':') <= strings.LastIndexByte(address, ']') {
		return strings.Trim(address, "[]"), 0
	}
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0
	}
	n, _ := strconv.ParseUint(digits, 10, 16)
	return host, int(n)
}

// Body counts what is read of a request's body.
type Body struct {
	io.ReadCloser
	Bytes atomic.Int64
}

func (b *Body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.Bytes.Add(int64(n))
	return n, err
}
