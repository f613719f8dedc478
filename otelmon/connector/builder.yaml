# A Collector with the otelmon connector, and what config.yaml and the manual use.
# From this directory:
#
#   go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 --config builder.yaml
#   build/otelcol-otelmon --config config.yaml
dist:
  name: otelcol-otelmon
  description: OpenTelemetry Collector with the otelmon connector
  output_path: build

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0

connectors:
  - gomod: github.com/otelmon/otelmon-go/otelmon/connector v0.0.0
    name: otelmonconnector

processors:
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/tailsamplingprocessor v0.165.0

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0

extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0

# Both modules come from the checkout. These paths start at output_path.
replaces:
  - github.com/otelmon/otelmon-go/otelmon/connector => ..
  - github.com/otelmon/otelmon-go => ../../..
