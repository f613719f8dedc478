# Alerts for otelmon's metrics. docs/metrics.md explains each.
# Replicas alert apart, since their intervals cannot be averaged.
groups:
  - name: otelmon
    rules:
      # The interval already allows for chance. The wait is only against a verdict
      # that comes and goes at the threshold.
      - alert: OtelmonViolated
        expr: otelmon_verdict == -1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'Monitor {{ $labels.monitor }}{{ with $labels.group }} ({{ . }}){{ end }} of {{ $labels.job }} is violated'
          description: Its whole interval is on the wrong side of the threshold.

      - alert: OtelmonUndecided
        expr: otelmon_verdict == 0
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }}{{ with $labels.group }} ({{ . }}){{ end }} of {{ $labels.job }} has been undecided for 6 hours'
          description: The value is close to the threshold, or trials are too few, open or lost. A longer window holds more of them.

      # Every monitor has otelmon_warnings, even before its first trial.
      - alert: OtelmonNoTrials
        expr: |
          group by (job, monitor) (otelmon_warnings)
          unless
          sum by (job, monitor) (rate(otelmon_trials_total{outcome!="lost"}[15m])) > 0
        for: 45m
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }} of {{ $labels.job }} has had no data for about an hour'
          description: No replica has settled a trial, so any verdict is about old traffic.

      # By job, so that a replica that is replaced does not count.
      - alert: OtelmonMonitorGone
        expr: |
          group by (job, monitor) (last_over_time(otelmon_warnings[6h]))
          unless
          group by (job, monitor) (otelmon_warnings)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }} of {{ $labels.job }} is no longer exported'
          description: The service is down or not scraped, or the monitor was removed. This ends by itself after 6 hours.

      # Every observer has otelmon_dropped_total, even without monitors.
      - alert: OtelmonAbsent
        expr: absent(otelmon_dropped_total)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: There are no otelmon metrics at all
          description: No other otelmon alert can fire. Check the MeterProvider, its exporter and the scrape.

      # A short burst, such as a scanner, turns drift on for a moment.
      - alert: OtelmonDrift
        expr: otelmon_model_drift == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'The behaviour of {{ $labels.job }} has changed'
          description: |-
            {{ range query (printf "otelmon_model_suspect{job=%q,instance=%q} == 1" $labels.job $labels.instance) -}}
            The likeliest cause is {{ .Labels.suspect_operation }} in {{ .Labels.suspect_service }}. {{ end -}}
            The live page says what changed. If the change is intended, call AcceptDrift.

      # The reasons that are left out occur in a healthy service.
      - alert: OtelmonShedding
        expr: rate(otelmon_dropped_total{reason!~"shutdown|no_key|no_request|learner"}[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'otelmon in {{ $labels.job }} keeps dropping data ({{ $labels.reason }})'
          description: Intervals widen, or values and series go missing. Raise the limit, or remove the cause.

      # A service's first requests often lack a symbol that is soon seen.
      - alert: OtelmonExpressionWarning
        expr: max without (group) (otelmon_warnings) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }} of {{ $labels.job }} may not mean what its author thinks'
          description: A symbol may be misspelt, or in another order. The live page and OTel's error handler have the text.
