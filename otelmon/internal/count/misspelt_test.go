package count

import "testing"

func TestLooksLike(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"d=denied", "d=deny"}: true, {"d=Deny", "d=deny"}: true, {"deny", "d=deny"}: true, {"d=tiemout", "d=timeout"}: true,
		{"code=503", "code=502"}: false, {"d=invalid", "d=valid"}: false, {"d=deny", "d=grant"}: false, {"g=A", "g=B"}: false, {"d=deny", ""}: false,
	} {
		if looksLike(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
