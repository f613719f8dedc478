# Rules for otelmon's metrics, for Prometheus 2.42 or later. docs/metrics.md explains each.
# Do not reorder or split a group: each rule reads those before it.
groups:
  # Objectives, summed over the replicas of a job.
  - name: otelmon objectives
    rules:
      - record: otelmon:budget
        expr: max by (cluster, namespace, job, monitor, group) (last_over_time(otelmon_budget[10m]))

      - record: otelmon:objective_seen
        expr: max by (cluster, namespace, job, monitor, group, run, life, count) (otelmon_objective)

      # What came since the last evaluation. Unlike increase, this is exact. A new
      # series counts whole if its process is known or has just started.
      - record: otelmon:objective_new
        expr: |
          sum without (run, life) (
            (
              otelmon:objective_seen - last_over_time(otelmon:objective_seen[1h] offset 1ms)
              or otelmon:objective_seen
                and on (run) (last_over_time(otelmon:objective_seen[1h] offset 1ms) or otelmon_born{life=""} > time() - 600)
            )
            unless on (run, monitor, group) (otelmon_objective and ignoring (run, life, count, cause) otelmon_withheld)
          )

      - record: otelmon:objective_trials
        expr: |
          label_replace(sum_over_time(otelmon:objective_new[5m]), "window", "5m", "", "")
          or label_replace(sum_over_time(otelmon:objective_new[30m]), "window", "30m", "", "")
          or label_replace(sum_over_time(otelmon:objective_new[1h]), "window", "1h", "", "")
          or label_replace(sum_over_time(otelmon:objective_new[6h]), "window", "6h", "", "")

      - record: otelmon:burn_rate
        expr: |
          sum without (count) (otelmon:objective_trials{count="bad"})
          / (sum without (count) (otelmon:objective_trials{count=~"good|bad"}) > 0)
          / ignoring (window) group_left () otelmon:budget

      # The second part serves for the minutes until the last group has first run.
      - record: otelmon:budget_left
        expr: |
          1 - sum without (window) (
            last_over_time(otelmon:burn_rate{window="30d"}[1h]) or ignoring (window) otelmon:burn_rate{window="6h"}
          )

      # The last part is for an objective so loose that even an outage burns slowly.
      - record: otelmon:burn_high
        expr: |
          otelmon:burn_rate{window=~"5m|1h"} > 14.4
          or otelmon:burn_rate{window=~"30m|6h"} > 6
          or otelmon:burn_rate > ignoring (window) group_left () (1 + 1 / otelmon:budget) / 2

      # A window is sure if its interval lies wholly beyond the budget: if one of 32
      # bets against the budget has grown by e^21.1. Trials in doubt count as good.
      - record: otelmon:burn_bet
        expr: 2 ^ (clamp(round(2 * log2(ln(otelmon:burn_rate > 1))), -25, 6) / 2)

      - record: otelmon:burn_sure
        expr: |
          otelmon:burn_bet * sum without (count) (otelmon:objective_trials{count="bad"} or -otelmon:objective_trials{count="doubted"})
          - (
            sum without (count) (otelmon:objective_trials{count=~"good|bad|lost"})
            + ignoring (window) group_left () (sum by (cluster, namespace, job, monitor, group) (otelmon_pending) or 0 * otelmon:budget)
          ) * ln(1 + (exp(otelmon:burn_bet) - 1) * ignoring (window) group_left () otelmon:budget)
          > 21.1

      - alert: OtelmonBudgetBurning
        expr: |
          max without (window) (
            otelmon:burn_high{window="5m"} and ignoring (window) otelmon:burn_high{window="1h"}
            or otelmon:burn_high{window="30m"} and ignoring (window) otelmon:burn_high{window="6h"}
          )
          and ignoring (window) otelmon:burn_sure{window!~"3d|30d"}
        keep_firing_for: 15m
        labels:
          severity: critical
        annotations:
          summary: 'Objective {{ $labels.monitor }}{{ with $labels.group }} ({{ . }}){{ end }} of {{ $labels.job }} is burning its budget fast'
          description: The burn rate is high, and too many requests are bad for that to be chance.
          # The monitor on the live page of a replica. If that is not served beside the
          # metrics, change its address here.
          page: &page >-
            http://{{ with $labels.instance }}{{ . }}{{ else }}{{
            with query (printf "sort(otelmon_verdict{job=%q,monitor=%q})" $labels.job $labels.monitor) }}{{ . | first | label "instance" }}{{ end }}{{
            end }}/debug/otelmon/?monitor={{ urlquery $labels.monitor }}{{ with $labels.group }}&group={{ urlquery . }}{{ end }}

      - alert: OtelmonBudgetLeaking
        expr: max without (window) (otelmon:burn_rate{window=~"1h|6h"} > 1) and ignoring (window) otelmon:burn_sure
        keep_firing_for: 1h
        labels:
          severity: warning
        annotations:
          summary: 'Objective {{ $labels.monitor }}{{ with $labels.group }} ({{ . }}){{ end }} of {{ $labels.job }} is being missed'
          description: More requests are bad than the objective allows, and that is not chance. See otelmon:budget_left.
          page: *page

  - name: otelmon
    rules:
      # Series that were pushed stay for five minutes after their replica has gone.
      - record: otelmon:stopped
        expr: |
          time() - max by (job, instance) (timestamp(otelmon_running) or timestamp(otelmon_verdict)) > 150
          or max by (job, instance) (otelmon_running) == 0

      - record: otelmon:trials:rate10m
        expr: sum by (job, monitor, group) (rate(otelmon_trials_total{outcome!="lost"}[10m]))

      - record: otelmon:unusual_silence
        expr: |
          min by (job, monitor, group) (otelmon_silent unless on (job, instance) otelmon:stopped) == 1
          unless otelmon:usually_quiet

      # The interval already allows for chance, so there is no wait. Replicas alert
      # apart, since their intervals cannot be averaged. Objectives have their own alerts.
      - alert: OtelmonViolated
        expr: otelmon_verdict == -1 unless otelmon_budget unless on (job, instance) otelmon:stopped
        keep_firing_for: 15m
        labels:
          severity: critical
        annotations:
          summary: 'Monitor {{ $labels.monitor }}{{ with $labels.group }} ({{ . }}){{ end }} of {{ $labels.job }} is violated'
          description: Its whole interval is on the wrong side of the threshold.
          page: *page

      - alert: OtelmonWithheld
        expr: group by (job, monitor, cause) (otelmon_withheld unless on (job, instance) otelmon:stopped)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }} of {{ $labels.job }} can give no verdict'
          description: '{{ $labels.cause }}'
          page: *page

      - alert: OtelmonGroupSilent
        expr: |
          otelmon:unusual_silence{group!~"|unknown|.*route=unknown( .*)?|.*[(]overflow[)].*"}
          and on (job, monitor)
            sum by (job, monitor) (otelmon:trials:rate10m unless otelmon:unusual_silence)
            > 0.5 * sum by (job, monitor) (avg_over_time(otelmon:trials:rate10m[6h]) unless otelmon:unusual_silence)
        for: 2m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'Group {{ $labels.group }} of monitor {{ $labels.monitor }} of {{ $labels.job }} has fallen silent'
          description: The other groups go on as usual. Its requests may hang, or no longer arrive.

      # The second part is for a monitor that cannot tell silence itself: it has a
      # window, or has had no trial yet. Every monitor has otelmon_warnings.
      - alert: OtelmonNoTrials
        expr: |
          group by (job, monitor) (otelmon:unusual_silence) unless on (job, monitor) otelmon:trials:rate10m > 0
          or group by (job, monitor) (otelmon_warnings) and on (job, monitor) otelmon_warnings offset 50m
            unless on (job, monitor) (otelmon_silent or otelmon:usually_quiet or max_over_time(otelmon:trials:rate10m[40m]) > 0)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }} of {{ $labels.job }} gets no data'
          description: No replica settles a trial. Requests may hang, or no longer arrive, or the condition never occurs.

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
        expr: otelmon_model_drift == 1 unless on (job, instance) otelmon:stopped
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
        expr: |
          rate(otelmon_dropped_total{reason!~"shutdown|no_key|no_request|learner"}[5m]) > 0
          unless on (job, instance) otelmon:stopped
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'otelmon in {{ $labels.job }} keeps dropping data ({{ $labels.reason }})'
          description: Intervals widen, or values and series go missing. Raise the limit, or remove the cause.

      # A service's first requests often lack a symbol that is soon seen. Silence
      # and a withheld verdict have their own alerts.
      - alert: OtelmonExpressionWarning
        expr: |
          max without (group) (otelmon_warnings > 0 unless otelmon_silent == 1 unless ignoring (cause) otelmon_withheld)
          unless on (job, instance) otelmon:stopped
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }} of {{ $labels.job }} may not mean what its author thinks'
          description: A symbol may be misspelt, or in another order. The live page and OTel's error handler have the text.

  # These read many samples, and change slowly.
  - name: otelmon history
    interval: 3m
    rules:
      - record: otelmon:objective_trials
        expr: sum_over_time(otelmon:objective_new[3d])
        labels: {window: 3d}

      - record: otelmon:objective_trials
        expr: sum_over_time(otelmon:objective_new[30d])
        labels: {window: 30d}

      # Trials paused at about this time yesterday or last week, and came back. A
      # replica learns such pauses itself, but may have been replaced since.
      - record: otelmon:usually_quiet
        expr: |
          min_over_time(otelmon:trials:rate10m[2h] offset 23h) == 0 and max_over_time(otelmon:trials:rate10m[20h]) > 0
          or min_over_time(otelmon:trials:rate10m[2h] offset 167h) == 0 and max_over_time(otelmon:trials:rate10m[3d]) > 0
