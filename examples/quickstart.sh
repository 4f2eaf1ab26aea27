#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Installs what is missing, builds the plugin and the command, and runs a formula on two arrays.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../tools/setup.sh"

# Of the build's output, a terminal gets ninja's count of steps.
show_steps() {
  local line
  while read -r line; do
    [[ ! -t 1 || ! $line =~ ^\[[0-9]+/[0-9]+\] ]] || printf '%s\r' "${BASH_REMATCH[0]}"
  done
  [[ ! -t 1 ]] || printf '\033[K'
}

build_quietly() {
  local log=$source_dir/build/quickstart.log
  mkdir -p "$source_dir/build"
  echo "Building; the log is $log"
  build "$@" 2>&1 | tee "$log" | show_steps || {
    tail -n 30 "$log" >&2
    die "The build failed."
  }
}

# show FORMULA INPUT...
show() {
  printf '$ cudaops "%s" %s\n' "$1" "${*:2}"
  "$source_dir/build/command/cudaops" "$@"
}

install_packages "${build_packages[@]}" "${codec_packages[@]}"
ensure_meson
build_quietly gst/libgstcudaops.so command/cudaops

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
python3 - <<'END'
import array
for name, values in ("x.f32", [3, 5, 8, 7]), ("y.f32", [4, 12, 15, 24]):
    with open(name, "wb") as file:
        array.array("f", values).tofile(file)
END

echo
show a x.f32
show a y.f32
show "sqrt(a * a + b * b)" x.f32 y.f32 --backend=auto -v 2>messages | tee shown || die "$(<messages)"
cat messages
[[ $(tail -n 1 shown) == "[5, 13, 17, 25]" ]] || die "The result is wrong."

printf '\nTo use this build:\n  export PATH=%q:%s GST_PLUGIN_PATH=%q\n' \
  "$source_dir/build/command" "\$PATH" "$source_dir/build/gst"
