# promtool test rules deploy/prometheus-alerts.test.yml
rule_files:
  - prometheus-alerts.yml
evaluation_interval: 1m

tests:
  - name: violated at once, for one replica and one group alone, and through a gap
    interval: 1m
    input_series:
      - {series: 'otelmon_verdict{job="loans", instance="a", monitor="parity"}', values: 0 0 -1 0x8 -1 0x30}
      - {series: 'otelmon_verdict{job="loans", instance="b", monitor="parity"}', values: 1x40}
      - {series: 'otelmon_verdict{job="loans", instance="a", monitor="grants", group="<b>\"{{ 1 }}"}', values: 0 0 -1x8 1x30}
      - {series: 'otelmon_verdict{job="loans", instance="a", monitor="grants", group="B"}', values: 1x40}
      - {series: 'otelmon_verdict{job="loans", instance="a", monitor="objective", group="B"}', values: -1x40}
      - {series: 'otelmon_budget{job="loans", instance="a", monitor="objective", group="B"}', values: 0.01x40}
    alert_rule_test:
      - {alertname: OtelmonViolated, eval_time: 1m}
      - alertname: OtelmonViolated
        eval_time: 2m
        exp_alerts: &both
          - exp_labels: {severity: critical, job: loans, instance: a, monitor: parity}
            exp_annotations:
              summary: Monitor parity of loans is violated
              description: &violated Its whole interval is on the wrong side of the threshold.
              page: http://a/debug/otelmon/?monitor=parity
          - exp_labels: {severity: critical, job: loans, instance: a, monitor: grants, group: '<b>"{{ 1 }}'}
            exp_annotations:
              summary: Monitor grants (<b>"{{ 1 }}) of loans is violated
              description: *violated
              page: http://a/debug/otelmon/?monitor=grants&group=%3Cb%3E%22%7B%7B+1+%7D%7D
      - {alertname: OtelmonViolated, eval_time: 10m, exp_alerts: *both}
      - {alertname: OtelmonViolated, eval_time: 30m}

  - name: a violation says what is measured and found, in its unit, rounded outwards, with users' text as text
    interval: 1m
    input_series:
      - {series: 'otelmon_info{job="s", instance="a", monitor="e", measures="The share of {{ 1 }} %d", goal="at least 99.9%", unit="percent"}', values: 1x2}
      - {series: 'otelmon_verdict{job="s", instance="a", monitor="e", group="%s\"} or vector(1)"}', values: -1x2}
      - {series: 'otelmon_threshold{job="s", instance="a", monitor="e", group="%s\"} or vector(1)"}', values: 0.999x2}
      - {series: 'otelmon_estimate{job="s", instance="a", monitor="e", group="%s\"} or vector(1)"}', values: 0.997512x2}
      - {series: 'otelmon_lower{job="s", instance="a", monitor="e", group="%s\"} or vector(1)"}', values: 0.996019x2}
      - {series: 'otelmon_upper{job="s", instance="a", monitor="e", group="%s\"} or vector(1)"}', values: 0.998951x2}
      - {series: 'otelmon_info{job="s", instance="a", monitor="l", measures="The median", goal="less than 300 ms", unit="seconds"}', values: 1x2}
      - {series: 'otelmon_verdict{job="s", instance="a", monitor="l"}', values: -1x2}
      - {series: 'otelmon_threshold{job="s", instance="a", monitor="l"}', values: 0.3x2}
      - {series: 'otelmon_lower{job="s", instance="a", monitor="l"}', values: 0.45678x2}
      - {series: 'otelmon_info{job="s", instance="a", monitor="d", measures="A, minus B", goal="more than 0 percentage points", unit="points"}', values: 1x2}
      - {series: 'otelmon_verdict{job="s", instance="a", monitor="d"}', values: -1x2}
      - {series: 'otelmon_threshold{job="s", instance="a", monitor="d"}', values: 0x2}
      - {series: 'otelmon_lower{job="s", instance="a", monitor="d"}', values: -0.05001x2}
      - {series: 'otelmon_upper{job="s", instance="a", monitor="d"}', values: -0.00001x2}
    alert_rule_test:
      - alertname: OtelmonViolated
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: critical, job: s, instance: a, monitor: e, group: '%s"} or vector(1)'}
            exp_annotations:
              summary: Monitor e (%s"} or vector(1)) of s is violated
              description: >-
                Group %s"} or vector(1): The share of {{ 1 }} %d is about 99.751% (between 99.601% and 99.896%),
                so the goal of at least 99.9% is violated.
              page: http://a/debug/otelmon/?monitor=e&group=%25s%22%7D+or+vector%281%29
          - exp_labels: {severity: critical, job: s, instance: a, monitor: l}
            exp_annotations:
              summary: Monitor l of s is violated
              description: The median is at least 456 ms, so the goal of less than 300 ms is violated.
              page: http://a/debug/otelmon/?monitor=l
          - exp_labels: {severity: critical, job: s, instance: a, monitor: d}
            exp_annotations:
              summary: Monitor d of s is violated
              description: A, minus B, is between -5.01 percentage points and 0 percentage points, so the goal of more than 0 percentage points is violated.
              page: http://a/debug/otelmon/?monitor=d

  - name: a configuration file that stays out of force
    interval: 1m
    input_series:
      - {series: 'otelmon_config_ok{job="shop", instance="a"}', values: 1x4 0x10 1x10}
    promql_expr_test:
      - {expr: &reload 'count(ALERTS{alertname="OtelmonConfigNotReloaded", alertstate="firing"})', eval_time: 8m}
      - {expr: *reload, eval_time: 12m, exp_samples: [{value: 1}]}
      - {expr: *reload, eval_time: 20m}

  - name: nothing from the pushed series of replicas that shut down or were killed
    interval: 1m
    input_series:
      - {series: 'otelmon_running{job="shop", instance="shut down"}', values: 1 1 0}
      - {series: 'otelmon_verdict{job="shop", instance="shut down", monitor="m"}', values: 0 0 -1}
      - {series: 'otelmon_running{job="shop", instance="killed"}', values: 1x6}
      - {series: 'otelmon_model_drift{job="shop", instance="killed"}', values: 1x6}
      - {series: 'otelmon_withheld{job="shop", instance="killed", monitor="m", cause="x"}', values: _x5 1 1}
      - {series: 'otelmon_dropped_total{job="shop", instance="lives", reason="age"}', values: 0x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m}

  - name: withheld, once for all groups, with the cause and a replica that has it
    interval: 1m
    input_series:
      - {series: 'otelmon_withheld{job="shop", instance="a", monitor="m", group="A", cause="Sampled. Use the middleware."}', values: 1x20}
      - {series: 'otelmon_withheld{job="shop", instance="a", monitor="m", group="B", cause="Sampled. Use the middleware."}', values: 1x20}
      - {series: 'otelmon_warnings{job="shop", instance="a", monitor="m", group="A"}', values: 1x20}
      - {series: 'otelmon_verdict{job="shop", instance="well", monitor="m", group="A"}', values: -1x20}
      - {series: 'otelmon_info{job="shop", instance="a", monitor="m", measures="The share"}', values: 1x20}
    alert_rule_test:
      - {alertname: OtelmonWithheld, eval_time: 4m}
      - {alertname: OtelmonExpressionWarning, eval_time: 20m}
      - alertname: OtelmonWithheld
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, monitor: m, cause: Sampled. Use the middleware.}
            exp_annotations:
              summary: Monitor m of shop can give no verdict
              description: Sampled. Use the middleware.
              measures: The share
              page: http://a/debug/otelmon/?monitor=m

  - name: no trials, where they have stopped or never came, but not for an idle replica
    interval: 1m
    input_series:
      - {series: 'otelmon_silent{job="shop", instance="a", monitor="stopped"}', values: 0x19 1x70}
      - {series: 'otelmon_trials_total{job="shop", instance="a", monitor="stopped", outcome="success"}', values: 0+5x10 50x80}
      - {series: 'otelmon_trials_total{job="shop", instance="a", monitor="stopped", outcome="lost"}', values: 0+5x90}
      - {series: 'otelmon_warnings{job="shop", instance="a", monitor="no_groups"}', values: 0x90}
      - {series: 'otelmon_warnings{job="shop", instance="a", monitor="busy"}', values: 0x90}
      - {series: 'otelmon_warnings{job="shop", instance="a", monitor="windowed"}', values: 0x90}
      - {series: 'otelmon_trials_total{job="shop", instance="a", monitor="windowed", outcome="success"}', values: 0+1x40 40x50}
      - {series: 'otelmon_silent{job="shop", instance="a", monitor="busy"}', values: 0x90}
      - {series: 'otelmon_silent{job="shop", instance="b", monitor="busy"}', values: 1x90}
      - {series: 'otelmon_trials_total{job="shop", instance="a", monitor="busy", outcome="failure"}', values: 0+100x20 0+1x70}
      - {series: 'otelmon_trials_total{job="shop", instance="b", monitor="busy", outcome="failure"}', values: 7x90}
    alert_rule_test:
      - {alertname: OtelmonNoTrials, eval_time: 25m}
      - alertname: OtelmonNoTrials
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, monitor: stopped}
            exp_annotations:
              summary: Monitor stopped of shop gets no data
              description: &no_trials No replica settles a trial. Requests may hang, or no longer arrive, or the condition never occurs.
              measures: ""
              page: ""
          - exp_labels: {severity: warning, job: shop, monitor: no_groups}
            exp_annotations:
              summary: Monitor no_groups of shop gets no data
              description: *no_trials
              measures: ""
              page: http://a/debug/otelmon/?monitor=no_groups

  - name: a silent group, but not a pool, and not while the others fade too
    interval: 1m
    input_series:
      - {series: 'otelmon_silent{job="shop", monitor="m", group="/pay"}', values: 0x39 1x20}
      - {series: 'otelmon_silent{job="shop", monitor="m", group="(overflow)"}', values: 0x39 1x20}
      - {series: 'otelmon_trials_total{job="shop", monitor="m", group="/pay"}', values: 0+500x30 15000x30}
      - {series: 'otelmon_trials_total{job="shop", monitor="m", group="/health"}', values: 0+6x60}
      - {series: 'otelmon_silent{job="evening", monitor="m", group="/pay"}', values: 0x39 1x20}
      - {series: 'otelmon_trials_total{job="evening", monitor="m", group="/"}', values: 0+500x30 15000+20x30}
    alert_rule_test:
      - {alertname: OtelmonGroupSilent, eval_time: 39m}
      - {alertname: OtelmonNoTrials, eval_time: 55m}
      - alertname: OtelmonGroupSilent
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, monitor: m, group: /pay}
            exp_annotations:
              summary: Group /pay of monitor m of shop has fallen silent
              description: The other groups go on as usual. Its requests may hang, or no longer arrive.
              measures: ""
              page: ""

  - name: an objective's counts are exact over replicas, a restart and a new route, and leave out a withheld replica
    interval: 1m
    input_series:
      - {series: 'otelmon_budget{job="shop", instance="a", monitor="m", group="/"}', values: 0.01x20}
      - {series: 'otelmon_born{job="shop", instance="a", run="old"}', values: -9000x4 stale}
      - {series: 'otelmon_objective{job="shop", instance="a", run="old", monitor="m", group="/", count="good"}', values: 5000+100x4 stale}
      - {series: 'otelmon_objective{job="shop", instance="a", run="old", monitor="m", group="/", count="bad"}', values: 900x4 stale}
      - {series: 'otelmon_born{job="shop", instance="a", run="new"}', values: _x6 330x14}
      - {series: 'otelmon_objective{job="shop", instance="a", run="new", monitor="m", group="/", count="good"}', values: _x6 1588 stale _ 1588x11}
      - {series: 'otelmon_objective{job="shop", instance="a", run="new", monitor="m", group="/", count="bad"}', values: _x6 3 stale _ 12x11}
      - {series: 'otelmon_objective{job="shop", instance="a", run="new", life="9", monitor="m", group="/new", count="bad"}', values: _x18 7x2}
      - {series: 'otelmon_objective{job="shop", instance="b", run="b", monitor="m", group="/", count="bad"}', values: 0+100x20}
      - {series: 'otelmon_withheld{job="shop", instance="b", monitor="m", group="/", cause="x"}', values: 1x20}
    promql_expr_test:
      - {expr: 'sum(round(100 * otelmon:burn_rate{window="1h"}))', eval_time: 20m, exp_samples: [{value: 60}]}
      - {expr: 'sum(round(100 * otelmon:budget_left))', eval_time: 20m, exp_samples: [{value: 40}]}
      - {expr: 'sum(otelmon:objective_trials{window="1h", group="/new"})', eval_time: 20m, exp_samples: [{value: 7}]}

  - name: the trials of an expression that was replaced are not judged by the new one's budget
    interval: 1m
    input_series:
      - {series: 'otelmon_budget{job="shop", monitor="m", objective="P(retry) <= 0.6"}', values: 0.6x4 stale}
      - {series: 'otelmon_objective{job="shop", run="a", monitor="m", objective="P(retry) <= 0.6", count="bad"}', values: 0+500x4 stale}
      - {series: 'otelmon_objective{job="shop", run="a", monitor="m", objective="P(retry) <= 0.6", count="good"}', values: 0+500x4 stale}
      - {series: 'otelmon_budget{job="shop", monitor="m", objective="P(error) <= 0.01"}', values: _x5 0.01x10}
      - {series: 'otelmon_objective{job="shop", run="a", life="5", monitor="m", objective="P(error) <= 0.01", count="bad"}', values: _x5 0x10}
      - {series: 'otelmon_objective{job="shop", run="a", life="5", monitor="m", objective="P(error) <= 0.01", count="good"}', values: _x5 0+1000x10}
      - {series: 'otelmon_pending{job="shop", monitor="m"}', values: 0x15}
    promql_expr_test:
      - {expr: 'max(otelmon:burn_rate{objective="P(error) <= 0.01"})', eval_time: 7m, exp_samples: [{value: 0}]}
    alert_rule_test:
      - {alertname: OtelmonBudgetBurning, eval_time: 7m}
      - {alertname: OtelmonBudgetLeaking, eval_time: 7m}

  - name: a page for an outage under a loose objective, but not for trials that are in doubt or ended first
    interval: 1m
    input_series:
      - {series: 'otelmon_budget{job="loose", monitor="m"}', values: 0.3x10}
      - {series: 'otelmon_info{job="loose", instance="best", monitor="m", measures="The share", goal="at most 30%"}', values: 1x10}
      - {series: 'otelmon_verdict{job="loose", instance="best", monitor="m"}', values: 1x10}
      - {series: 'otelmon_verdict{job="loose", instance="worst", monitor="m"}', values: -1x10}
      - {series: 'otelmon_objective{job="loose", run="a", monitor="m", count="bad"}', values: 0+60x10}
      - {series: 'otelmon_budget{job="doubted", monitor="m"}', values: 0.01x10}
      - {series: 'otelmon_objective{job="doubted", run="b", monitor="m", count="bad"}', values: 0+60x10}
      - {series: 'otelmon_objective{job="doubted", run="b", monitor="m", count="doubted"}', values: 0+60x10}
      - {series: 'otelmon_budget{job="open", monitor="m"}', values: 0.01x10}
      - {series: 'otelmon_objective{job="open", run="c", monitor="m", count="bad"}', values: 0 60x9}
      - {series: 'otelmon_pending{job="open", monitor="m"}', values: 0 9000x9}
    alert_rule_test:
      - alertname: OtelmonBudgetBurning
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: loose, monitor: m}
            exp_annotations:
              summary: Objective m of loose is burning its budget fast
              description: &bad >-
                The share should be at most 30%. On all replicas together, the share of bad cases was about 100% in the last 5 minutes,
                100% in the last hour, 100% in the last 6 hours, where 30% is allowed. That is too many to be chance.
              page: http://worst/debug/otelmon/?monitor=m
      - alertname: OtelmonBudgetLeaking
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: loose, monitor: m}
            exp_annotations:
              summary: Objective m of loose is being missed
              description: *bad
              page: http://worst/debug/otelmon/?monitor=m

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
              page: http://a/debug/otelmon/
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
              description: A symbol may be misspelt or in another order, or a goal in the wrong unit. The live page and OTel's error handler say which, and what to write.
              measures: ""
              page: ""
