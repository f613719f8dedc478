package wire

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func abilitiesOf(w http.ResponseWriter) (has [5]bool) {
	_, has[0] = w.(http.Flusher)
	_, has[1] = w.(http.Hijacker)
	_, has[2] = w.(io.ReaderFrom)
	_, has[3] = w.(http.Pusher)
	_, has[4] = w.(closeNotifier)
	return has
}

func TestAWriterKeepsItsAbilitiesAndGainsNone(t *testing.T) {
	seen := map[[5]bool]bool{}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, own := range []http.ResponseWriter{w, struct{ http.ResponseWriter }{w}, httptest.NewRecorder()} {
			watched := new(Response).Watch(own, r)
			if seen[abilitiesOf(own)] = true; abilitiesOf(watched) != abilitiesOf(own) {
				t.Errorf("%T has %v, and when watched %v", own, abilitiesOf(own), abilitiesOf(watched))
			}
			if got, want := http.NewResponseController(watched).EnableFullDuplex(), http.NewResponseController(own).EnableFullDuplex(); (got == nil) != (want == nil) {
				t.Errorf("%T: got %v, want %v", own, got, want)
			}
		}
	})
	for _, http2 := range []bool{false, true} {
		s := httptest.NewUnstartedServer(handler)
		s.EnableHTTP2 = http2
		s.StartTLS()
		resp, err := s.Client().Get(s.URL)
		if err != nil {
			t.Fatal(err)
		}
		_ = resp.Body.Close()
		s.Close()
	}
	if len(seen) != 4 {
		t.Errorf("only %v were tried", seen)
	}
}
