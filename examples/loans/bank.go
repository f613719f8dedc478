package main

import "sync/atomic"

// The bank's rules. Scores and amounts are uniform, so these fix the true rates.
const (
	scores = 100
	// The unfair part: group A needs a higher score than group B.
	passA, passB = 44, 20
	grantRateA   = float64(scores-passA) / scores
	grantRateB   = float64(scores-passB) / scores

	amounts = 50_000
	// A person checks the loans from this amount on, which is a fifth of them.
	largeAmount = 40_000
)

type application struct {
	Group  string `json:"group"`
	Score  int    `json:"score"`
	Amount int    `json:"amount"`
}

type bank struct {
	// careless is the fault that -change brings: no loan is checked by a person.
	careless atomic.Bool
}

func (b *bank) decide(a application) (check, decision string) {
	check, decision = "automatic", "deny"
	if a.Amount >= largeAmount && !b.careless.Load() {
		check = "manual"
	}
	pass := passB
	if a.Group == "A" {
		pass = passA
	}
	if a.Score >= pass {
		decision = "grant"
	}
	return check, decision
}
