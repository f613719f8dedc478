package integration

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"connectrpc.com/connect"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/otel/propagation"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

type number = wrapperspb.Int64Value

var rpcKinds = slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return kind == timedOut })

func withDeadline(ctx context.Context, kind string, id int) (context.Context, context.CancelFunc) {
	if kind == overdue && goesWrong(kind, id) {
		return context.WithTimeout(ctx, rpcTimeout)
	}
	return context.WithTimeout(ctx, time.Minute)
}

func (c *cell) runGRPC() {
	service := grpc.ServiceDesc{ServiceName: "shop.Shop"}
	for _, kind := range rpcKinds {
		handle := func(ctx context.Context, id any) (any, error) {
			if c.work(ctx, kind, int(id.(*number).GetValue()), nil) != nil {
				return nil, status.Error(codes.Unavailable, "")
			}
			return id, nil
		}
		service.Methods = append(service.Methods, grpc.MethodDesc{
			MethodName: kind,
			Handler: func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
				id := new(number)
				if err := decode(id); err != nil {
					return nil, err
				}
				return intercept(ctx, id, &grpc.UnaryServerInfo{FullMethod: "/shop.Shop/" + kind}, handle)
			},
		})
	}
	opts := []grpc.ServerOption{
		grpc.StatsHandler(otelgrpc.NewServerHandler(otelgrpc.WithTracerProvider(c.tp), otelgrpc.WithPropagators(propagation.TraceContext{}))),
		recovering(codes.Internal),
	}
	if c.way.middleware {
		opts = append(opts, intercept(c.mon)...)
	}
	s := grpc.NewServer(opts...)
	s.RegisterService(&service, nil)
	conn := dial(c.t, s)
	c.kinds, c.route = rpcKinds, func(kind string) string { return "shop.Shop/" + kind }
	c.call = func(ctx context.Context, kind string, id int) bool {
		ctx, cancel := withDeadline(metadata.AppendToOutgoingContext(ctx, "traceparent", c.traceparent(kind, id)), kind, id)
		defer cancel()
		return conn.Invoke(ctx, "/shop.Shop/"+kind, wrapperspb.Int64(int64(id)), new(number)) != nil
	}
	c.run(c.sees())
}

// recovering turns a panic into an error with this code.
func recovering(code codes.Code) grpc.ServerOption {
	return grpc.ChainUnaryInterceptor(func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (_ any, err error) {
		defer func() {
			if recover() != nil {
				err = status.Error(code, "recovered")
			}
		}()
		return next(ctx, req)
	})
}

// dial starts a server, and connects to it.
func dial(t *testing.T, s *grpc.Server) *grpc.ClientConn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = s.Serve(listener) }()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(); s.Stop() })
	return conn
}

// unaryRoute is the manual's interceptor for connect-go.
var unaryRoute = connect.UnaryInterceptorFunc(func(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, r connect.AnyRequest) (connect.AnyResponse, error) {
		otelmon.SetRoute(ctx, r.Spec().Procedure)
		return next(ctx, r)
	}
})

// procedures also serves streams, and a service without the middleware.
type procedures struct{}

func (procedures) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, r connect.AnyRequest) (connect.AnyResponse, error) {
		otelmon.SetRoute(ctx, r.Spec().Procedure)
		response, err := next(ctx, r)
		blame(ctx, err)
		return response, err
	}
}

func (procedures) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		otelmon.SetRoute(ctx, conn.Spec().Procedure)
		err := next(ctx, conn)
		blame(ctx, err)
		return err
	}
}

func (procedures) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}

func blame(ctx context.Context, err error) {
	switch connect.CodeOf(err) {
	case connect.CodeUnknown, connect.CodeDeadlineExceeded, connect.CodeUnimplemented,
		connect.CodeInternal, connect.CodeUnavailable, connect.CodeDataLoss:
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			otelmon.SetFailed(ctx)
		}
	}
}

var connectProtocols = []struct {
	name    string
	options []connect.ClientOption
}{{"Connect", nil}, {"gRPC", []connect.ClientOption{connect.WithGRPC()}}, {"gRPC-Web", []connect.ClientOption{connect.WithGRPCWeb()}}}

func http2() *http.Protocols {
	p := new(http.Protocols)
	p.SetUnencryptedHTTP2(true)
	return p
}

func (c *cell) runConnect(options ...connect.ClientOption) {
	service, interceptor := http.NewServeMux(), connect.Interceptor(procedures{})
	if c.way.middleware {
		interceptor = unaryRoute
	}
	for _, kind := range rpcKinds {
		service.Handle("/shop.Shop/"+kind, connect.NewUnaryHandlerSimple("/shop.Shop/"+kind, func(ctx context.Context, id *number) (*number, error) {
			return id, c.work(ctx, kind, int(id.GetValue()), nil)
		}, connect.WithInterceptors(interceptor)))
	}
	// Generated code registers a service as one subtree.
	mux := http.NewServeMux()
	mux.Handle("/shop.Shop/", authenticate(service))
	mon, otel := c.wraps()
	client, url := c.serveHTTP(otel(mon(mux)), http2())
	c.kinds, c.route = rpcKinds, func(kind string) string { return "/shop.Shop/" + kind }
	c.call = func(ctx context.Context, kind string, id int) bool {
		ctx, cancel := withDeadline(ctx, kind, id)
		defer cancel()
		req := connect.NewRequest(wrapperspb.Int64(int64(id)))
		req.Header().Set("traceparent", c.traceparent(kind, id))
		_, err := connect.NewClient[number, number](client, url(healthy, id)+c.route(kind), options...).CallUnary(ctx, req)
		return err != nil
	}
	c.run(c.sees())
}

// A stream fails after its status code has been sent.
func TestConnectStreams(t *testing.T) {
	const procedure = "/shop.Shop/Watch"
	for _, p := range connectProtocols {
		for _, interceptors := range [][]connect.Interceptor{{procedures{}}, nil} {
			if interceptors == nil && p.name != "gRPC" {
				continue // only that protocol has its status where the middleware sees it
			}
			mon := otelmontest.New(t, otelmon.WithSymbols(otelmon.Entry()), otelmon.WithMonitor("all", "P(. status=error)"))
			c := &cell{t: t, mon: mon, truth: map[string]*share{"": {}}}
			client, url := c.serveHTTP(mon.Middleware(connect.NewServerStreamHandler(procedure,
				func(_ context.Context, code *connect.Request[number], stream *connect.ServerStream[number]) error {
					if err := stream.Send(code.Msg); err != nil || code.Msg.GetValue() == 0 {
						return err
					}
					return connect.NewError(connect.Code(code.Msg.GetValue()), errFailed)
				}, connect.WithInterceptors(interceptors...))), http2())
			for _, code := range []connect.Code{0, connect.CodeNotFound, connect.CodeUnavailable} {
				stream, err := connect.NewClient[number, number](client, url(healthy, 0)+procedure, p.options...).
					CallServerStream(t.Context(), connect.NewRequest(wrapperspb.Int64(int64(code))))
				if err != nil {
					t.Fatal(err)
				}
				if !stream.Receive() || stream.Receive() || (stream.Err() == nil) != (code == 0) {
					t.Errorf("%s, %v: the stream ends with %v", p.name, code, stream.Err())
				}
				_ = stream.Close()
			}
			c.settle()
			mon.WantCounts("all", 1, 3)
		}
	}
}
