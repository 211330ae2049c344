#!/usr/bin/env bash
# Builds the programs of docs/walkthroughs.md into the folder given. It needs nvcc.
# NVCC_FLAGS replaces -arch=native, for a machine without the GPU or a toolkit before 11.6.
set -euo pipefail
mkdir -p "${1:?usage: build.sh DIR}"
out=$(realpath "$1")
cd "$(dirname "$0")"
read -ra flags <<<"-O2 -g -std=c++17 ${NVCC_FLAGS:--arch=native}"

program() { nvcc "${flags[@]}" "$@" -ldl -o "$out/$(basename "$1" .cu)"; }

with_library() {
  local library
  library=$(basename "$2" .cu)
  nvcc "${flags[@]}" -shared -Xcompiler -fPIC "$2" -o "$out/lib$library.so"
  program "$1" -L"$out" -l"$library" -Xlinker -rpath,\$ORIGIN
}

nvdec() {
  if echo '#include <ffnvcodec/dynlink_nvcuvid.h>' | nvcc "${flags[@]}" -E -x c++ - >/dev/null 2>&1; then
    program video/nvdec.cu
  else
    echo "skipping nvdec, which needs the ffnvcodec headers (libffmpeg-nvenc-dev in Debian)" >&2
  fi
}

jobs=()
start() {
  "$@" &
  jobs+=($!)
}
start with_library video/encode.cu video/encoder.cu
start with_library warp/warp.cu warp/imaging.cu
start nvdec
for source in timer/timer.cu detector/detector.cu texture/texture.cu overhead/launches.cu; do start program "$source"; done
for job in "${jobs[@]}"; do wait "$job"; done
