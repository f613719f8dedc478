package otelmongrpc_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmongrpc"
)

// Each method of a server gets its errors and its latency.
func Example() {
	mon, err := otelmon.New()
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer(
		grpc.ChainUnaryInterceptor(otelmongrpc.UnaryServerInterceptor(mon)),
		grpc.ChainStreamInterceptor(otelmongrpc.StreamServerInterceptor(mon)),
	)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())

	if err := callOnce(server); err != nil {
		log.Fatal(err)
	}
	for _, r := range mon.Snapshot().Results {
		fmt.Println(r.Monitor, r.Group)
	}
	_ = mon.Shutdown(context.Background())
	// Output:
	// errors grpc.health.v1.Health/Check
	// latency grpc.health.v1.Health/Check
}

func callOnce(server *grpc.Server) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_, err = grpc_health_v1.NewHealthClient(conn).Check(context.Background(), new(grpc_health_v1.HealthCheckRequest))
	return err
}
