type: otelmon
display_name: otelmon Connector
description: Says whether what must be true of traces and logs is true now, as metrics with intervals and verdicts.
github_project: otelmon/otelmon-go
scope_name: github.com/otelmon/otelmon-go/otelmon/connector

status:
  class: connector
  stability:
    alpha: [traces_to_metrics, logs_to_metrics]
  disable_codecov_badge: true

attributes:
  connector:
    description: The connector's name in the configuration.
    type: string
  outcome:
    description: What became of the span or log record. Only spans are repeated or invalid.
    type: string
    enum: [accepted, late, shed, repeated, invalid]

telemetry:
  metrics:
    connector_otelmon_failed_exports:
      enabled: true
      stability: alpha
      description: Exports that the metrics pipeline refused. The next one makes up for them.
      unit: "{export}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [connector]
    connector_otelmon_forgotten_traces:
      enabled: true
      stability: alpha
      description: Traces whose span ids were forgotten early, at limits::remembered.
      unit: "{trace}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [connector]
    connector_otelmon_held_items:
      enabled: true
      stability: alpha
      description: What open traces count towards limits::held.
      unit: "{item}"
      gauge: {value_type: int, async: true}
      attributes: [connector]
    connector_otelmon_log_records:
      enabled: true
      stability: alpha
      description: Log records by outcome, if a rule reads events or attributes.
      unit: "{record}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [connector, outcome]
    connector_otelmon_open_traces:
      enabled: true
      stability: alpha
      description: Traces whose wait is not over.
      unit: "{trace}"
      gauge: {value_type: int, async: true}
      attributes: [connector]
    connector_otelmon_spans:
      enabled: true
      stability: alpha
      description: Spans by outcome. Those of an open trace count when it closes.
      unit: "{span}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [connector, outcome]

tests:
  config:
