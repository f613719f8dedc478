# An example for the Collector that builder.yaml makes. It listens on loopback
# only. Try its rules and monitors on a recording first:
#
#   otelmon eval --config config.yaml traces.jsonl
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
      http:
        endpoint: 127.0.0.1:4318

extensions:
  health_check:
    endpoint: 127.0.0.1:13133
  # Keeps counts and the model over a restart. Each Collector needs a directory of its own.
  file_storage:
    directory: storage
    create_directory: true
    fsync: true

connectors:
  # Every setting is optional. With none, it gives errors and latency by service and route.
  otelmon:
    storage: file_storage
    symbols:
      # service, route, status and duration of each request that a service answers
      - read: inbound
      # pay=ok or pay=error; put the name of a span of yours here
      - read: result
        spans: [grpc.hipstershop.PaymentService/Charge]
        as: pay
    monitors:
      - name: errors_by_route
        expr: P(status=error | service=$s route=$g) <= 0.01
        # for the burn rate and its alerts
        objective: true
      - name: recovery
        expr: P(.* pay=ok | pay=error) >= 0.9
    traces:
      wait: 10s

processors:
  # Has room for the connector at its default limits.
  memory_limiter:
    check_interval: 1s
    limit_mib: 4000
  tail_sampling:
    policies:
      - name: errors
        type: status_code
        status_code:
          status_codes: [ERROR]
      - name: some_of_the_rest
        type: probabilistic
        probabilistic:
          sampling_percentage: 1

exporters:
  prometheus:
    endpoint: 127.0.0.1:8889
  # Your trace store.
  otlp_http:
    endpoint: http://127.0.0.1:14318

service:
  extensions: [health_check, file_storage]
  pipelines:
    # otelmon gets every trace. Behind the sampler, which keeps all errors and 1%
    # of the rest, it would measure an error rate of 1% as 50%.
    traces/monitored:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [otelmon]
    traces/stored:
      receivers: [otlp]
      processors: [memory_limiter, tail_sampling]
      exporters: [otlp_http]
    logs:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [otelmon]
    metrics:
      receivers: [otelmon]
      exporters: [prometheus]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: 127.0.0.1
                port: 8888
