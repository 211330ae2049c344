#!/bin/sh
# Builds the patterns and records each, faulty and mended, into the folder given. Needs nvcc and a GPU.
set -e
out=$1
mkdir -p "$out"
nvcc -O2 -g -std=c++17 -arch=native "$(dirname "$0")/patterns.cu" -lcublas -o "$out/patterns"
for name in fanout cublas thrust half-full readback scratch harmless; do
  for variant in bad fixed; do
    "${AGENT:-streamgap-agent}" run --output "$out/$name-$variant.sgap" -- "$out/patterns" $name $variant >"$out/$name-$variant.txt"
  done
done
