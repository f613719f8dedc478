# promtool test rules deploy/prometheus-alerts.test.yml
rule_files:
  - prometheus-alerts.yml
evaluation_interval: 1m

tests:
  - name: violated, for one replica and one group alone, and not for a moment
    interval: 1m
    input_series:
      - {series: 'otelmon_verdict{job="loans", instance="a", monitor="parity"}', values: 0 0 -1x8 0x5}
      - {series: 'otelmon_verdict{job="loans", instance="b", monitor="parity"}', values: 1x15}
      - {series: 'otelmon_verdict{job="loans", instance="c", monitor="parity"}', values: 0 0 0 0 -1 -1 0x9}
      - {series: 'otelmon_verdict{job="loans", instance="a", monitor="grants", group="<b>\"{{ 1 }}"}', values: 0 0 -1x8 1x5}
      - {series: 'otelmon_verdict{job="loans", instance="a", monitor="grants", group="B"}', values: 1x15}
    alert_rule_test:
      - {alertname: OtelmonViolated, eval_time: 3m}
      - alertname: OtelmonViolated
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: loans, instance: a, monitor: parity}
            exp_annotations:
              summary: Monitor parity of loans is violated
              description: &violated Its whole interval is on the wrong side of the threshold.
          - exp_labels: {severity: critical, job: loans, instance: a, monitor: grants, group: '<b>"{{ 1 }}'}
            exp_annotations:
              summary: Monitor grants (<b>"{{ 1 }}) of loans is violated
              description: *violated
      - {alertname: OtelmonViolated, eval_time: 12m}

  - name: undecided too long, but not after a verdict in between
    interval: 1m
    input_series:
      - {series: 'otelmon_verdict{job="loans", monitor="parity"}', values: 0x370}
      - {series: 'otelmon_verdict{job="loans", monitor="errors"}', values: 0x100 1 0x270}
    alert_rule_test:
      - {alertname: OtelmonUndecided, eval_time: 5h55m}
      - alertname: OtelmonUndecided
        eval_time: 6h5m
        exp_alerts:
          - exp_labels: {severity: warning, job: loans, monitor: parity}
            exp_annotations:
              summary: Monitor parity of loans has been undecided for 6 hours
              description: The value is close to the threshold, or trials are too few, open or lost. A longer window holds more of them.

  - name: no trials, where they are all lost or no group has come, but not for an idle or restarted replica
    interval: 1m
    input_series:
      - {series: 'otelmon_warnings{job="shop", instance="a", monitor="stopped"}', values: 0x90}
      - {series: 'otelmon_trials_total{job="shop", instance="a", monitor="stopped", outcome="success"}', values: 0+5x10 50x80}
      - {series: 'otelmon_trials_total{job="shop", instance="a", monitor="stopped", outcome="lost"}', values: 0+5x90}
      - {series: 'otelmon_warnings{job="shop", instance="a", monitor="no_groups"}', values: _x20 0x70}
      - {series: 'otelmon_warnings{job="shop", instance="a", monitor="busy"}', values: 0x90}
      - {series: 'otelmon_warnings{job="shop", instance="b", monitor="busy"}', values: 0x90}
      - {series: 'otelmon_trials_total{job="shop", instance="a", monitor="busy", outcome="failure"}', values: 0+100x20 0+1x70}
      - {series: 'otelmon_trials_total{job="shop", instance="b", monitor="busy", outcome="failure"}', values: 0x90}
    alert_rule_test:
      - {alertname: OtelmonNoTrials, eval_time: 60m}
      - alertname: OtelmonNoTrials
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, monitor: stopped}
            exp_annotations:
              summary: Monitor stopped of shop has had no data for about an hour
              description: &no_trials No replica has settled a trial, so any verdict is about old traffic.
          - exp_labels: {severity: warning, job: shop, monitor: no_groups}
            exp_annotations:
              summary: Monitor no_groups of shop has had no data for about an hour
              description: *no_trials

  - name: a monitor that is gone, but not a replica that is replaced
    interval: 1m
    input_series:
      - {series: 'otelmon_warnings{job="shop", instance="old", monitor="removed"}', values: 0x10 stale}
      - {series: 'otelmon_warnings{job="shop", instance="old", monitor="kept"}', values: 0x10 stale}
      - {series: 'otelmon_warnings{job="shop", instance="new", monitor="kept"}', values: _x14 0x400}
    alert_rule_test:
      - {alertname: OtelmonMonitorGone, eval_time: 15m}
      - alertname: OtelmonMonitorGone
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, monitor: removed}
            exp_annotations:
              summary: Monitor removed of shop is no longer exported
              description: The service is down or not scraped, or the monitor was removed. This ends by itself after 6 hours.
      - {alertname: OtelmonMonitorGone, eval_time: 6h15m}

  - name: no metrics at all, until some come
    interval: 1m
    input_series:
      - {series: 'otelmon_dropped_total{job="shop", reason="age"}', values: _x20 0x10}
    alert_rule_test:
      - {alertname: OtelmonAbsent, eval_time: 5m}
      - alertname: OtelmonAbsent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: There are no otelmon metrics at all
              description: No other otelmon alert can fire. Check the MeterProvider, its exporter and the scrape.
      - {alertname: OtelmonAbsent, eval_time: 25m}

  - name: drift that lasts, but not a burst
    interval: 1m
    input_series:
      - {series: 'otelmon_model_drift{job="shop", instance="a"}', values: 0x4 1x15 0x5}
      - {series: 'otelmon_model_drift{job="shop", instance="b"}', values: 0x12 1x4 0x8}
      - {series: 'otelmon_model_suspect{job="shop", instance="a", suspect_service="shipping", suspect_operation="GetQuote"}', values: _x5 1x15}
      - {series: 'otelmon_model_suspect{job="shop", instance="a", suspect_service="cart", suspect_operation="GetCart"}', values: _x5 2x15}
    alert_rule_test:
      - {alertname: OtelmonDrift, eval_time: 10m}
      - alertname: OtelmonDrift
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, instance: a}
            exp_annotations:
              summary: The behaviour of shop has changed
              description: The likeliest cause is GetQuote in shipping. The live page says what changed. If the change is intended, call AcceptDrift.
      - {alertname: OtelmonDrift, eval_time: 24m}

  - name: shedding that goes on, but not once, and not for a harmless reason
    interval: 1m
    input_series:
      - {series: 'otelmon_dropped_total{job="shop", reason="memory"}', values: 0+10x20 200x20}
      - {series: 'otelmon_dropped_total{job="shop", reason="age"}', values: 0x12 500x28}
      - {series: 'otelmon_dropped_total{job="shop", reason="learner"}', values: 0+10x40}
      - {series: 'otelmon_dropped_total{job="shop", reason="no_key"}', values: 0+10x40}
      - {series: 'otelmon_dropped_total{job="shop", reason="no_request"}', values: 0+10x40}
      - {series: 'otelmon_dropped_total{job="shop", reason="shutdown"}', values: 0+10x40}
    alert_rule_test:
      - {alertname: OtelmonShedding, eval_time: 5m}
      - alertname: OtelmonShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, reason: memory}
            exp_annotations:
              summary: otelmon in shop keeps dropping data (memory)
              description: Intervals widen, or values and series go missing. Raise the limit, or remove the cause.
      - {alertname: OtelmonShedding, eval_time: 30m}

  - name: a warning that stays, once for all groups, but not one at the start
    interval: 1m
    input_series:
      - {series: 'otelmon_warnings{job="loans", monitor="misspelt", group="A"}', values: 1x20}
      - {series: 'otelmon_warnings{job="loans", monitor="misspelt", group="B"}', values: 1x20}
      - {series: 'otelmon_warnings{job="loans", monitor="slow_start"}', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: OtelmonExpressionWarning, eval_time: 10m}
      - alertname: OtelmonExpressionWarning
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: loans, monitor: misspelt}
            exp_annotations:
              summary: Monitor misspelt of loans may not mean what its author thinks
              description: A symbol may be misspelt, or in another order. The live page and OTel's error handler have the text.
