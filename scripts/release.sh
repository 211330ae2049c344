#!/usr/bin/env bash
# Builds a release's archives, and their checksums, in dist/VERSION. It runs on linux/amd64.
# usage: scripts/release.sh VERSION [PROGRAM/OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=.ci/tools.sh
source .ci/tools.sh

if [[ ! ${1:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
  echo "usage: scripts/release.sh VERSION [PROGRAM/OS/ARCH...], with a version such as v1.0.0" >&2
  exit 2
fi
version=$1
targets=("${@:2}")
((${#targets[@]})) || targets=(
  streamgap/{linux,darwin}/{amd64,arm64}
  streamgap-agent/{linux/amd64,linux/arm64,windows/amd64}
)
largest_agent=15000000
cupti_majors=(12 13)
# Files carry the commit's time, so that one commit always gives the same archives.
committed=$(git log -1 --format=%ct)

dist=$PWD/dist/$version
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022

build_program() {
  local binary
  binary=$folder/$program$(go env GOEXE)
  go build -trimpath -o "$binary" \
    -ldflags "-s -w -X github.com/streamgap/streamgap/internal/version.release=$version" "./cmd/$program"
  if [[ $program == streamgap-agent ]] && (($(wc -c <"$binary") > largest_agent)); then
    echo "$program for $GOOS/$GOARCH has $(wc -c <"$binary") bytes, over the limit of $largest_agent" >&2
    exit 1
  fi
}

build_collectors() {
  local compiler major
  { install_cuda_headers; install_release_compilers; } >&2
  compiler=$(echo "$tools/cc-$GOARCH"/bin/*-conda-linux-gnu-gcc)
  # conda's specs would point the loader at this machine's folders. The built-in ones do not.
  "$compiler" -dumpspecs >"$stage/specs"
  for major in "${cupti_majors[@]}"; do
    CC=$compiler sh agent/collector/build.sh "$folder/collector" "$major" \
      -s -specs="$stage/specs" -isystem "$(cuda_include "$major")"
  done
  if grep -rlF "$tools" "$folder/collector" >&2; then
    echo "these files name a folder of this machine" >&2
    exit 1
  fi
}

# print_notices prints the licences of all that is compiled into the program.
print_notices() {
  local name source file
  {
    echo "Go $(go env GOROOT)"
    [[ $program != streamgap ]] || echo "echarts web/static/echarts"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' "./cmd/$program" | sort -u
  } | while read -r name source; do
    find "$source" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort |
      while read -r file; do printf '==== %s\n\n%s\n\n' "$name" "$(cat "$file")"; done
  done
}

# add PATH... copies committed files to the same place in the archive.
add() { git ls-files -z -- "$@" | xargs -0 --no-run-if-empty cp --parents --target-directory "$folder"; }

pack() {
  local name=${folder##*/}
  find "$folder" -exec touch --date "@$committed" {} +
  if [[ $GOOS == windows ]]; then
    (cd "$stage" && find "$name" | sort | TZ=UTC zip -qX9 "$dist/$name.zip" -@)
  else
    tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner -c "$name" | gzip -9n >"$dist/$name.tar.gz"
  fi
}

rm -rf "$dist"
mkdir -p "$dist"
export CGO_ENABLED=0 GOOS GOARCH
for target in "${targets[@]}"; do
  echo "building $target" >&2
  IFS=/ read -r program GOOS GOARCH <<<"$target"
  folder=$stage/${program}_${version#v}_${GOOS}_$GOARCH
  build_program
  add LICENSE README.md docs
  [[ $program != streamgap-agent ]] || add 'probes/streamgap_probe.*'
  print_notices >"$folder/NOTICES"
  if [[ $program/$GOOS == streamgap-agent/linux ]]; then
    build_collectors
    add deploy
  fi
  pack
done
(cd "$dist" && sha256sum -- * | tee "$stage/sums" && mv "$stage/sums" SHA256SUMS)
