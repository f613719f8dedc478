package main

import "sync/atomic"

// The bank's rules. Scores and amounts are uniform, so these fix the true rates.
const (
	scores = 100
	// A loan needs this score. While the bank is unfair, group A needs a higher one.
	pass, unfairPass = 20, 60
	fairRate         = float64(scores-pass) / scores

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
	unfair atomic.Bool
	// careless is the fault that -change brings: no loan is checked by a person.
	careless atomic.Bool
}

func (b *bank) decide(a application) (check, decision string) {
	check, decision = "automatic", "deny"
	if a.Amount >= largeAmount && !b.careless.Load() {
		check = "manual"
	}
	if a.Score >= unfairPass || a.Score >= pass && (a.Group != "A" || !b.unfair.Load()) {
		decision = "grant"
	}
	return check, decision
}

// rateA returns the share of group A's applications that are granted now.
func (b *bank) rateA() float64 {
	if b.unfair.Load() {
		return float64(scores-unfairPass) / scores
	}
	return fairRate
}
