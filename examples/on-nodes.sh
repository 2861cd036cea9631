#!/bin/sh
# Runs the questions on one node, whose tool asks the ticket office on another.
set -eu
cd "$(dirname "$0")"

lilith-node --role coordinator --strict-roles --plugin tickets.mjs >&2 &
coordinator=$!
lilith-node --role ticket-office --strict-roles --plugin tickets.mjs >&2 &
office=$!
trap 'kill "$coordinator" "$office"; wait' EXIT

lilith gaia run questions.jsonl --nats "$NATS_URL" --tools take_ticket \
  --no-supervisor --no-compaction --no-heuristics --no-learn --json
