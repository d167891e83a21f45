#!/bin/sh
# Creates the namespace unless it is there. Temporal opens its port some time before it is ready.
set -eu

for _ in $(seq 60); do
  temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 720h || true
  sleep 2
done
echo "The namespace $TEMPORAL_NAMESPACE could not be created." >&2
exit 1
