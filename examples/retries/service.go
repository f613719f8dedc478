package main

import (
	"context"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/otelmon/otelmon-go/otelmon"
)

// retryPolicy has gRPC itself try a payment up to three times.
const retryPolicy = `{"methodConfig": [{
	"name": [{"service": "shop.Payments"}],
	"retryPolicy": {"maxAttempts": 3, "retryableStatusCodes": ["UNAVAILABLE"],
		"initialBackoff": "0.002s", "maxBackoff": "0.01s", "backoffMultiplier": 2}
}]}`

// checkout is a gRPC service that charges each order at another one.
type checkout struct {
	server   *grpc.Server
	payments *grpc.ClientConn
	mon      *otelmon.Observer
}

func newCheckout(paymentsAddr string) (*checkout, error) {
	payments, err := grpc.NewClient(paymentsAddr,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(retryPolicy),
		grpc.WithStatsHandler(otelgrpc.NewClientHandler()), // a span for each attempt
	)
	if err != nil {
		return nil, err
	}
	mon, err := otelmon.New(
		// An order gives a symbol for each attempt: pay=error pay=error pay=ok.
		otelmon.WithSymbols(otelmon.Result("shop.Payments/Charge").As("pay")),
		otelmon.RetrySuccess("retry", "pay", 0.5),
		otelmon.WithMonitor("first_try", "P(pay=ok) >= 0.6"),
		otelmon.WithMonitor("recovered", "P(.* pay=ok | first pay=error) >= 0.4"),
		otelmon.WithMonitor("paid", "P(.* pay=ok) >= 0.95"),
	)
	if err != nil {
		return nil, err
	}
	otel.SetTracerProvider(sdktrace.NewTracerProvider(
		sdktrace.WithSpanProcessor(mon),
		// With AlwaysRecord around your sampler, otelmon sees unsampled requests too.
		sdktrace.WithSampler(sdktrace.AlwaysRecord(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(0.01)))),
	))

	server := grpc.NewServer(grpc.StatsHandler(otelgrpc.NewServerHandler()))
	placeOrder.register(server, func(ctx context.Context, order uint64) error {
		return charge.call(ctx, payments, order)
	})
	return &checkout{server, payments, mon}, nil
}
