#!/bin/sh
# A load test as a release gate. It needs ./service, curl and otelmon. Its exit status is 0 if
# all goals hold, 1 if one is violated, and 3 if the load was too little to tell.
set -e
ADDR=${ADDR:-127.0.0.1:8080} N=${N:-2000}

OTEL_TRACES_EXPORTER=console OTEL_TRACES_SAMPLER=always_on ./service > spans.json &
service=$!
trap 'kill $service' EXIT
curl -fsS --retry 30 --retry-connrefused --retry-delay 1 "$ADDR/cart" # until it is up
curl -sS --parallel --parallel-max 8 "$ADDR/{cart,pay}?n=[1-$N]" > /dev/null
trap - EXIT
kill $service && wait $service # which writes its last spans

otelmon eval --require-holds spans.json \
    -e 'P(status=error | route=$g) <= 0.01' \
    -e 'Q(0.99, sum(duration) until . | route=$g) < 2s'
