#!/usr/bin/env bash
# Prints what recording costs: each program's loop in ms, as the median (and range) of runs taken in turn.
# usage: measure.sh BUILD_DIR [RUNS]. AGENT and NSYS name the two recorders. It needs PyTorch.
set -euo pipefail
build=$1 runs=${2:-5} agent=${AGENT:-streamgap-agent} nsys=${NSYS:-nsys}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

bare() { "$@"; }
collector() { "$agent" run --backend collector --output "$scratch/run.sgap" -- "$@" && rm "$scratch/run.sgap"; }
armed() { "$agent" run --backend collector --armed -- "$@"; }
nsight() { "$nsys" profile -t cuda,nvtx -s none --cpuctxsw=none -f true -o "$scratch/run" "$@"; }
recorders=(bare collector nsight armed)

measure() {
  local name=$1 run recorder
  shift
  for ((run = 0; run < runs; run++)); do
    for recorder in "${recorders[@]}"; do
      "$recorder" "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && exit 1; }
      sed -n 's/.*wall_ms=\([0-9.]*\).*/\1/p' "$scratch/log" >>"$scratch/$name.$recorder"
    done
  done
  printf '%-10s' "$name"
  for recorder in "${recorders[@]}"; do
    sort -n "$scratch/$name.$recorder" |
      awk '{ ms[NR] = $1 } END { printf "%-28s", sprintf("%.1f (%.1f-%.1f)", ms[int((NR + 1) / 2)], ms[1], ms[NR]) }'
  done
  echo
}

printf '%-10s%-28s%-28s%-28s%s\n' "" "${recorders[@]}"
measure launches "$build/launches" 200000
measure encode "$build/encode" fixed
measure train python3 "$(dirname "$0")/train.py" fixed
