package main

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// method is a unary gRPC method that takes an order's number and returns
// nothing. It stands in for generated code, so that the example needs no protoc.
type method struct{ service, name string }

var (
	placeOrder = method{"shop.Checkout", "PlaceOrder"}
	charge     = method{"shop.Payments", "Charge"}
)

func (m method) call(ctx context.Context, conn *grpc.ClientConn, order uint64) error {
	return conn.Invoke(ctx, "/"+m.service+"/"+m.name, wrapperspb.UInt64(order), new(emptypb.Empty))
}

// register serves the method with handle. It runs no interceptors.
func (m method) register(server *grpc.Server, handle func(ctx context.Context, order uint64) error) {
	handler := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		order := new(wrapperspb.UInt64Value)
		if err := decode(order); err != nil {
			return nil, err
		}
		return new(emptypb.Empty), handle(ctx, order.GetValue())
	}
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: m.service,
		Methods:     []grpc.MethodDesc{{MethodName: m.name, Handler: handler}},
	}, nil)
}
