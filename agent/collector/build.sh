#!/bin/sh
# Builds the collector for one major version of CUPTI, and the program that doctor records.
# usage: build.sh OUTDIR MAJOR [COMPILER FLAG...]
# The flags must say where cupti_activity.h and cuda.h are. CC names the compiler.
set -eu
here=$(dirname "$0") out=$1 major=$2
shift 2
mkdir -p "$out"
${CC:-cc} -std=gnu11 -O2 -Wall -Wextra -D_GNU_SOURCE -DCUPTI_MAJOR="$major" -I"$here/stubs" \
  -shared -fPIC -fvisibility=hidden -pthread -shared-libgcc -Wl,-z,nodelete "$@" \
  "$here"/src/*.c -ldl -o "$out/libstreamgap-cupti$major.so"
${CC:-cc} -std=gnu11 -O2 -Wall -Wextra "$@" "$here/selftest/selftest.c" -ldl -o "$out/streamgap-selftest"
