module github.com/otelmon/otelmon-go/examples

go 1.26.0

require github.com/otelmon/otelmon-go v0.0.0

replace github.com/otelmon/otelmon-go => ../
