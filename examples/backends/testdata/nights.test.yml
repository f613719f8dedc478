# Apart from deploy's tests, since two days need a longer step.
rule_files:
  - ../../../deploy/prometheus-alerts.yml
evaluation_interval: 5m

tests:
  - name: a service that is deployed daily alerts on its first quiet night alone, and when the quiet goes on
    interval: 5m
    input_series:
      - {series: 'otelmon_silent{job="shop", monitor="m"}', values: 0x15 1x79 0x207 1x280}
      - {series: 'otelmon_trials_total{job="shop", monitor="m"}', values: 0+10x11 120x83 0+10x203 2040x284}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="OtelmonNoTrials", alertstate="firing"})', eval_time: 4h, exp_samples: [{value: 1}]}
      - {expr: 'count_over_time(ALERTS{alertname="OtelmonNoTrials"}[24h])', eval_time: 33h}
      - {expr: 'count(ALERTS{alertname="OtelmonNoTrials", alertstate="firing"})', eval_time: 46h, exp_samples: [{value: 1}]}
