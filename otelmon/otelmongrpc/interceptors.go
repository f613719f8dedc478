// Package otelmongrpc makes a request of each call to a gRPC server, as
// [otelmon.Observer.Middleware] does for HTTP: whatever the sampling, with
// [otelmon.Emit] for its handlers, and counted once beside otelgrpc.
//
// The route is the full method, such as "shop.Payments/Charge", and rules can
// read the attributes that otelgrpc writes, such as rpc.response.status_code. As
// there, the status is error for the codes that blame the server: Unknown,
// DeadlineExceeded, Unimplemented, Internal, Unavailable and DataLoss. So it is
// for a panic, which is passed on. A call that outlasts its client's deadline is
// DeadlineExceeded, whatever the handler returns.
package otelmongrpc

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/internal/wire"
)

// UnaryServerInterceptor makes a request of each unary call. Put it first in the chain, so that
// it sees what the other interceptors answer.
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
	method = strings.TrimPrefix(method, "/")
	deadline := watchDeadline(ctx)
	ctx, request := o.StartRequest(ctx, method, incoming{ctx})
	result := codes.Internal // unless the handler returns
	defer func() {
		if deadline.Missed() {
			result = codes.DeadlineExceeded
		}
		var room [5]attribute.KeyValue
		attrs := append(room[:0], attribute.String("rpc.system.name", "grpc"), attribute.String("rpc.method", method),
			attribute.String("rpc.response.status_code", code.Code(result).String()))
		request.End(wire.BlamesServer(uint32(result)), appendAddress(ctx, attrs)...)
	}()
	err := handler(ctx)
	result = codeOf(err)
	return err
}

// watchDeadline watches the client's deadline, if it has one. That is in the
// stream's own context: an interceptor may have put an earlier one in ctx.
func watchDeadline(ctx context.Context) *wire.Deadline {
	if stream, ok := grpc.ServerTransportStreamFromContext(ctx).(interface{ Context() context.Context }); ok {
		ctx = stream.Context()
	}
	if at, ok := ctx.Deadline(); ok {
		return wire.WatchDeadline(ctx, at)
	}
	return nil
}

// appendAddress appends the server's address, if a rule of the request in ctx reads it.
func appendAddress(ctx context.Context, attrs []attribute.KeyValue) []attribute.KeyValue {
	const addressKey, portKey = "server.address", "server.port"
	if call, ok := ctx.(interface{ Wants(string) bool }); !ok || !call.Wants(addressKey) && !call.Wants(portKey) {
		return attrs
	}
	p, ok := peer.FromContext(ctx)
	if !ok || p.LocalAddr == nil {
		return attrs
	}
	if host, port := wire.SplitAddress(p.LocalAddr.String()); port > 0 {
		return append(attrs, attribute.String(addressKey, host), attribute.Int(portKey, port))
	}
	return append(attrs, attribute.String(addressKey, p.LocalAddr.String()))
}

// codeOf returns the code that the server sends for a handler's error.
func codeOf(err error) codes.Code {
	if s, ok := status.FromError(err); ok {
		return s.Code()
	}
	return status.FromContextError(err).Code()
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
