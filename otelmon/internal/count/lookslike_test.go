package count

import (
	"strings"
	"testing"
)

func TestAFailureIsNoSlipForItsSuccess(t *testing.T) {
	for pairs, slip := range map[string]bool{
		"eror error, step=chekcout step=checkout, decision=grant decision=granted, Paid paid, order-paid order_paid, cancelled canceled": true,
		"token_invalid token_valid, checksum_mismatch checksum_match, user.unauthorized user.authorized, nack ack, code=500 code=200":    false,
		"db_disconnected db_connected, job_aborted job_started, order_failed order_filled, not_found found, login_fail login":            false,
	} {
		for pair := range strings.SplitSeq(pairs, ", ") {
			if want, have, _ := strings.Cut(pair, " "); looksLike(want, have) != slip || looksLike(have, want) != slip {
				t.Errorf("%s: a slip is %v", pair, !slip)
			}
		}
	}
}
