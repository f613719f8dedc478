# Rules for otelmon's metrics, for Prometheus 2.42 or later. docs/alerts.md explains each.
# Do not reorder or split a group: each rule reads those before it.
groups:
  # Objectives, summed over the replicas of a job. The label objective has the expression, so that
  # the trials of one that has been edited keep their own budget.
  - name: otelmon objectives
    rules:
      - record: otelmon:budget
        expr: max by (cluster, namespace, job, monitor, group, objective) (last_over_time(otelmon_budget[10m]))

      - record: otelmon:objective_seen
        expr: max by (cluster, namespace, job, monitor, group, objective, run, life, count) (otelmon_objective)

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
            unless on (run, monitor, group) (otelmon_objective and ignoring (objective, run, life, count, cause) otelmon_withheld)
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
            + ignoring (window, objective) group_left () (
              sum by (cluster, namespace, job, monitor, group) (otelmon_pending) or 0 * max without (objective) (otelmon:budget)
            )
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
          description: &objective >-
            {{ $of := printf "cluster=%q,namespace=%q,job=%q,monitor=%q" $labels.cluster $labels.namespace $labels.job $labels.monitor -}}
            {{ with query (printf "otelmon_info{%s}" $of) }}{{ $info := (first .).Labels -}}
            {{ with $labels.group }}Group {{ . }}: {{ end -}}
            {{ $info.measures }}{{ if match ", " $info.measures }},{{ end }} should be {{ $info.goal }}. {{ end -}}
            {{ $of = printf "%s,group=%q,objective=%q" $of $labels.group $labels.objective -}}
            {{ $bad := "otelmon:burn_rate{%[1]s,window=%[2]q} * ignoring (window) otelmon:budget{%[1]s}" -}}
            On all replicas together, the share of bad cases was about
            {{ with query (printf $bad $of "5m") }}{{ . | first | value | humanizePercentage }} in the last 5 minutes, {{ end -}}
            {{ with query (printf $bad $of "1h") }}{{ . | first | value | humanizePercentage }} in the last hour, {{ end -}}
            {{ with query (printf $bad $of "6h") }}{{ . | first | value | humanizePercentage }} in the last 6 hours, {{ end -}}
            {{ with query (printf "otelmon:budget{%s}" $of) }}where {{ . | first | value | humanizePercentage }} is allowed. {{ end -}}
            That is too many to be chance.
          # The monitor on the live page of a replica, the worst if the alert has several. If that
          # page is not served beside the metrics, change its address here.
          page: &page >-
            {{ $instance := $labels.instance }}{{ if not $instance -}}
            {{ $of := printf "job=%q,monitor=%q" $labels.job $labels.monitor -}}
            {{ with $labels.cluster }}{{ $of = printf "%s,cluster=%q" $of . }}{{ end -}}
            {{ with $labels.namespace }}{{ $of = printf "%s,namespace=%q" $of . }}{{ end -}}
            {{ with $labels.group }}{{ $of = printf "%s,group=%q" $of . }}{{ end -}}
            {{ $ranks := printf "otelmon_verdict{%[1]s} or 2 + otelmon_warnings{%[1]s}" $of -}}
            {{ with $labels.cause }}{{ $ranks = printf "otelmon_withheld{%s,cause=%q}" $of . }}{{ end -}}
            {{ with query (printf "sort((%s) unless on (job, instance) otelmon:stopped)" $ranks) }}{{ $instance = . | first | label "instance" }}{{ end -}}
            {{ end -}}
            {{ with $instance }}http://{{ . }}/debug/otelmon/{{ with $labels.monitor }}?monitor={{ urlquery . }}{{ end -}}
            {{ with $labels.group }}&group={{ urlquery . }}{{ end }}{{ end }}

      - alert: OtelmonBudgetLeaking
        expr: max without (window) (otelmon:burn_rate{window=~"1h|6h"} > 1) and ignoring (window) otelmon:burn_sure
        keep_firing_for: 1h
        labels:
          severity: warning
        annotations:
          summary: 'Objective {{ $labels.monitor }}{{ with $labels.group }} ({{ . }}){{ end }} of {{ $labels.job }} is being missed'
          description: *objective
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

      # The last digit of a violation's figures is about a hundredth of its threshold, or of what that lacks to 1.
      - record: otelmon:last_digit
        expr: |
          10 ^ (floor(log10(1 - otelmon_threshold > 0 < 0.5 or abs(otelmon_threshold) > 0 or otelmon_threshold + 0.01)) - 2)
          and otelmon_verdict == -1

      # The interval already allows for chance, so there is no wait. Replicas alert
      # apart, since their intervals cannot be averaged. Objectives have their own alerts.
      - alert: OtelmonViolated
        expr: otelmon_verdict == -1 unless ignoring (objective) otelmon_budget unless on (job, instance) otelmon:stopped
        keep_firing_for: 15m
        labels:
          severity: critical
        annotations:
          summary: 'Monitor {{ $labels.monitor }}{{ with $labels.group }} ({{ . }}){{ end }} of {{ $labels.job }} is violated'
          # The ends of the interval are rounded outwards.
          description: >-
            {{ $of := printf "cluster=%q,namespace=%q,job=%q,instance=%q,observer=%q,monitor=%q"
            $labels.cluster $labels.namespace $labels.job $labels.instance $labels.observer $labels.monitor -}}
            {{ with query (printf "otelmon_info{%s}" $of) }}{{ $info := (first .).Labels -}}
            {{ $scale := 1 }}{{ $unit := "" -}}
            {{ if eq $info.unit "percent" }}{{ $scale = 100 }}{{ $unit = "%" -}}
            {{ else if eq $info.unit "points" }}{{ $scale = 100 }}{{ $unit = " percentage points" -}}
            {{ else if match " [mµn]s$" $info.goal }}{{ $scale = 1000 }}{{ $unit = " ms" -}}
            {{ else if eq $info.unit "seconds" }}{{ $unit = " s" }}{{ end -}}
            {{ $of = printf "%s,group=%q" $of $labels.group -}}
            {{ $figure := "%[1]s(otelmon_%[2]s{%[3]s} / otelmon:last_digit{%[3]s}) * otelmon:last_digit{%[3]s} * %[4]d + 0" -}}
            {{ $lower := query (printf $figure "floor" "lower" $of $scale) }}{{ $upper := query (printf $figure "ceil" "upper" $of $scale) -}}
            {{ $estimate := query (printf $figure "round" "estimate" $of $scale) -}}
            {{ with $labels.group }}Group {{ . }}: {{ end -}}
            {{ $info.measures }}{{ if match ", " $info.measures }},{{ end }} is
            {{ with $estimate }}about {{ . | first | value | printf "%.12g" }}{{ $unit }} ({{ end -}}
            {{ if and $lower $upper }}between {{ else if $lower }}at least {{ else if $upper }}at most {{ else }}infinite{{ end -}}
            {{ with $lower }}{{ . | first | value | printf "%.12g" }}{{ $unit }}{{ if $upper }} and {{ end }}{{ end -}}
            {{ with $upper }}{{ . | first | value | printf "%.12g" }}{{ $unit }}{{ end }}{{ if $estimate }}){{ end -}}
            , so the goal of {{ $info.goal }} is violated.
            {{- else }}Its whole interval is on the wrong side of the threshold.{{ end }}
          page: *page

      - alert: OtelmonWithheld
        expr: group by (job, monitor, cause) (otelmon_withheld unless on (job, instance) otelmon:stopped)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Monitor {{ $labels.monitor }} of {{ $labels.job }} can give no verdict'
          description: '{{ $labels.cause }}'
          measures: &measures >-
            {{ with query (printf "otelmon_info{job=%q,monitor=%q}" $labels.job $labels.monitor) }}{{ . | first | label "measures" }}{{ end }}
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
          measures: *measures
          page: *page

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
          measures: *measures
          page: *page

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
          page: *page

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
          description: A symbol may be misspelt or in another order, or a goal in the wrong unit. The live page and OTel's error handler say which, and what to write.
          measures: *measures
          page: *page

      - alert: OtelmonConfigNotReloaded
        expr: count by (job) (otelmon_config_ok == 0 unless on (job, instance) otelmon:stopped)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'The configuration file of {{ $labels.job }} is not in force'
          description: It has a mistake, or a change that needs a restart, so its last good version stays. The live page and OTel's error handler say which. A restart fails on a mistake.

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
