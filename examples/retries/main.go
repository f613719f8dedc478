// Retries runs two gRPC services. Checkout calls Payments, which often fails,
// and gRPC retries. otelmon tells from the spans whether the retries help.
//
//	go run -C examples ./retries
//
// The part to copy is service.go. This file is the simulation.
package main

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/otelmon/otelmon-go/examples/internal/demo"
)

const intro = `A checkout service tries each payment up to three times over gRPC. 70% of first
attempts succeed, but only 30% of retries. Does at least every second retry help?`

const (
	ordersPerRound = 30

	firstSucceeds = 0.7
	retrySucceeds = 0.3
	recovered     = 1 - (1-retrySucceeds)*(1-retrySucceeds) // by one of two retries
	paid          = firstSucceeds + (1-firstSucceeds)*recovered
)

func main() { demo.Main("retries", 12*time.Second, simulate) }

func simulate(random *rand.Rand) (*demo.Simulation, error) {
	payments := grpc.NewServer()
	charge.register(payments, flakyCharge)
	paymentsAddr, err := serve(payments)
	if err != nil {
		return nil, err
	}
	shop, err := newCheckout(paymentsAddr)
	if err != nil {
		return nil, err
	}
	shopAddr, err := serve(shop.server)
	if err != nil {
		return nil, err
	}
	customers, err := grpc.NewClient(shopAddr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.Handle("GET /debug/otelmon/", shop.mon.Handler())

	placed := 0
	return &demo.Simulation{
		Intro: intro, Observer: shop.mon, Handler: mux,
		Round: func(string) error {
			placed += ordersPerRound
			return placeOrders(customers, random)
		},
		Unit: "orders", Progress: func() string { return strconv.Itoa(placed) },
		Truths: []demo.Truth{
			{Monitor: "retry", Value: demo.Exactly(retrySucceeds)},
			{Monitor: "first_try", Value: demo.Exactly(firstSucceeds)},
			{Monitor: "recovered", Value: demo.Exactly(recovered)},
			{Monitor: "paid", Value: demo.Exactly(paid)},
		},
		Scale: [2]float64{0, 1},
		Close: func() {
			shop.server.GracefulStop()
			payments.GracefulStop()
			_, _ = customers.Close(), shop.payments.Close() // they fail only if closed twice
		},
	}, nil
}

// serve starts a server on a free port of loopback, and returns its address.
func serve(server *grpc.Server) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go server.Serve(listener) //nolint:errcheck // a failure shows in the next call
	return listener.Addr().String(), nil
}

// flakyCharge draws from the order and the attempt, so that a seed gives the same
// failures however the calls interleave.
func flakyCharge(ctx context.Context, order uint64) error {
	earlier, _ := strconv.ParseUint(strings.Join(metadata.ValueFromIncomingContext(ctx, "grpc-previous-rpc-attempts"), ""), 10, 64)
	rate := retrySucceeds
	if earlier == 0 { // a first attempt has no such header
		rate = firstSucceeds
	}
	if rand.New(rand.NewPCG(order, earlier)).Float64() < rate {
		return nil
	}
	return status.Error(codes.Unavailable, "the bank does not answer")
}

func placeOrders(conn *grpc.ClientConn, random *rand.Rand) error {
	orders := make([]uint64, ordersPerRound)
	for i := range orders {
		orders[i] = random.Uint64()
	}
	return demo.Concurrently(orders, func(order uint64) error {
		err := placeOrder.call(context.Background(), conn, order)
		if status.Code(err) == codes.Unavailable {
			return nil // all three attempts failed, which is part of the story
		}
		return err
	})
}
