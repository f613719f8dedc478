package integration

import (
	"context"
	"fmt"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmongrpc"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// moody answers as the name of the service that it is asked about says.
type moody struct {
	health.UnimplementedHealthServer
}

func answer(ctx context.Context, mood string) error {
	otelmon.Emit(ctx, "handled")
	switch mood {
	case "down":
		return status.Error(codes.Unavailable, "")
	case "missing":
		return status.Error(codes.NotFound, "")
	case "panic":
		panic("boom")
	}
	return nil
}

func (moody) Check(ctx context.Context, r *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	return &health.HealthCheckResponse{}, answer(ctx, r.GetService())
}

func (moody) Watch(r *health.HealthCheckRequest, s health.Health_WatchServer) error {
	return answer(s.Context(), r.GetService())
}

// serveGRPC returns a client, and a function that waits for the server to finish.
func serveGRPC(t *testing.T, opts ...grpc.ServerOption) (health.HealthClient, func()) {
	s := grpc.NewServer(append(opts, grpc.WaitForHandlers(true))...)
	health.RegisterHealthServer(s, moody{})
	return health.NewHealthClient(dial(t, s)), s.GracefulStop
}

func intercept(mon *otelmontest.Observer) []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(otelmongrpc.UnaryServerInterceptor(mon.Observer)),
		grpc.ChainStreamInterceptor(otelmongrpc.StreamServerInterceptor(mon.Observer)),
	}
}

func TestGRPC(t *testing.T) {
	const calls = 300
	moods := []string{"up", "down", "missing"}
	for _, c := range []struct {
		interceptors, spans bool
		oneIn               int
		want                int64
	}{{true, false, 100, calls}, {false, true, 1, calls}, {false, true, 100, calls / 100}, {true, true, 1, calls}, {true, true, 100, calls}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			mon := otelmontest.New(t, otelmon.WithSymbols(otelmon.Entry(), otelmon.EventName()),
				otelmon.WithMonitor("errors", "P(status=error . handled END | route=$g)"))
			tp := provider(c.oneIn)
			opts := []grpc.ServerOption{grpc.StatsHandler(otelgrpc.NewServerHandler(otelgrpc.WithTracerProvider(tp)))}
			if c.spans {
				tp.RegisterSpanProcessor(mon)
			}
			if c.interceptors {
				opts = append(opts, intercept(mon)...)
			}
			client, finish := serveGRPC(t, opts...)
			for i := range calls {
				_, _ = client.Check(t.Context(), &health.HealthCheckRequest{Service: moods[i%3]})
			}
			for i := range calls {
				stream, err := client.Watch(t.Context(), &health.HealthCheckRequest{Service: moods[i%3]})
				if err != nil {
					t.Fatal(err)
				}
				_, _ = stream.Recv()
			}
			finish()
			mon.WantCounts("errors", c.want/3, c.want, "grpc.health.v1.Health/Check")
			mon.WantCounts("errors", c.want/3, c.want, "grpc.health.v1.Health/Watch")
		})
	}
}

func TestGRPCPanicCodeAndBaggage(t *testing.T) {
	mon := otelmontest.New(t, otelmon.WithSymbols(otelmon.Status(), otelmon.Attr("rpc.response.status_code").As("code")),
		otelmon.WithKey(otelmon.BaggageKey("session"), time.Minute),
		otelmon.WithMonitor("visit", "P(status=ok code=NOT_FOUND status=error code=INTERNAL END)"))
	client, finish := serveGRPC(t, append([]grpc.ServerOption{recovering(codes.Aborted)}, intercept(mon)...)...)
	ctx := metadata.AppendToOutgoingContext(t.Context(), "baggage", "session=one")
	_, _ = client.Check(ctx, &health.HealthCheckRequest{Service: "missing"})
	if _, err := client.Check(ctx, &health.HealthCheckRequest{Service: "panic"}); status.Code(err) != codes.Aborted {
		t.Errorf("the panic was not passed on: %v", err)
	}
	finish()
	mon.Advance(time.Minute)
	mon.WantCounts("visit", 1, 1)
}

func TestOnlyTheClientsDeadlineFailsACall(t *testing.T) {
	const limit = time.Second
	mon := otelmontest.New(t, otelmon.WithSymbols(otelmon.Status()), otelmon.WithMonitor("errors", "P(status=error)"))
	leaving, leave := context.WithTimeout(t.Context(), limit)
	defer leave()
	ownDeadline := grpc.ChainUnaryInterceptor(func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		return next(ctx, req)
	})
	dawdle := grpc.ChainUnaryInterceptor(func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		if req.(*health.HealthCheckRequest).GetService() == "leave" {
			leave()
			time.Sleep(limit)
		}
		<-ctx.Done()
		return next(ctx, req)
	})
	client, finish := serveGRPC(t, append(append([]grpc.ServerOption{ownDeadline}, intercept(mon)...), dawdle)...)
	if _, err := client.Check(leaving, &health.HealthCheckRequest{Service: "leave"}); status.Code(err) != codes.Canceled {
		t.Errorf("a client that left got %v", err)
	}
	if _, err := client.Check(t.Context(), &health.HealthCheckRequest{}); err != nil {
		t.Errorf("after the server's own deadline, the client got %v", err)
	}
	finish()
	mon.WantCounts("errors", 0, 2)
}
