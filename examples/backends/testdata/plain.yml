# The usual page on the burn rate of a 99.9% objective, from the clients' own counts.
groups:
  - name: plain
    rules:
      - alert: Plain
        expr: |
          sum by (job) (rate(errors_total[1h])) / sum by (job) (rate(requests_total[1h])) > 0.0144
          and sum by (job) (rate(errors_total[5m])) / sum by (job) (rate(requests_total[5m])) > 0.0144
          or sum by (job) (rate(errors_total[6h])) / sum by (job) (rate(requests_total[6h])) > 0.006
          and sum by (job) (rate(errors_total[30m])) / sum by (job) (rate(requests_total[30m])) > 0.006
