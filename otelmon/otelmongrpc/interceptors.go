// Package otelmongrpc makes a request of each call to a gRPC server, as
// [otelmon.Observer.Middleware] does for HTTP: whatever the sampling, with
// [otelmon.Emit] for its handlers, and counted once beside otelgrpc.
//
// The route is the full method, such as "shop.Payments/Charge", and rules can
// read the attribute rpc.response.status_code, such as "UNAVAILABLE". As in
// otelgrpc, the status is error for the codes that blame the server: Unknown,
// DeadlineExceeded, Unimplemented, Internal, Unavailable and DataLoss. So it is
// for a panic, which is passed on.
package otelmongrpc

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/otelmon/otelmon-go/otelmon"
)

const statusCodeKey = attribute.Key("rpc.response.status_code")

// UnaryServerInterceptor returns the interceptor for unary calls.
func UnaryServerInterceptor(o *otelmon.Observer) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (resp any, err error) {
		err = serve(ctx, o, info.FullMethod, func(ctx context.Context) error {
			resp, err = handler(ctx, req)
			return err
		})
		return resp, err
	}
}

// StreamServerInterceptor returns the interceptor for streaming calls. A whole
// stream is one request, so one that outlives [otelmon.Limits] Age is lost.
func StreamServerInterceptor(o *otelmon.Observer) grpc.StreamServerInterceptor {
	return func(srv any, ss grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		return serve(ss.Context(), o, info.FullMethod, func(ctx context.Context) error {
			return handler(srv, &stream{ss, ctx})
		})
	}
}

func serve(ctx context.Context, o *otelmon.Observer, method string, handler func(context.Context) error) error {
	ctx, request := o.StartRequest(ctx, strings.TrimPrefix(method, "/"), incoming{ctx})
	result := codes.Internal // unless the handler returns
	defer func() { request.End(blamesServer(result), statusCodeKey.String(code.Code(result).String())) }()
	err := handler(ctx)
	result = codeOf(err)
	return err
}

// codeOf returns the code that the server sends for a handler's error.
func codeOf(err error) codes.Code {
	if s, ok := status.FromError(err); ok {
		return s.Code()
	}
	return status.FromContextError(err).Code()
}

func blamesServer(c codes.Code) bool {
	switch c {
	case codes.Unknown, codes.DeadlineExceeded, codes.Unimplemented, codes.Internal, codes.Unavailable, codes.DataLoss:
		return true
	default:
		return false
	}
}

type stream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s *stream) Context() context.Context { return s.ctx }

// incoming reads a call's metadata as a propagation.TextMapCarrier.
type incoming struct{ ctx context.Context }

func (c incoming) Get(key string) string {
	return strings.Join(metadata.ValueFromIncomingContext(c.ctx, key), ",")
}

func (incoming) Set(string, string) {}

func (incoming) Keys() []string { return nil }
