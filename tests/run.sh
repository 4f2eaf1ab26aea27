#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Installs what is missing, builds, and runs the tests: on the CPU, on the stand-in driver, and on
# the GPU where there is one. Arguments go to `meson test`.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../tools/setup.sh"

# run_tests LOG_NAME ARGUMENT...
run_tests() {
  # The summary reads failures from the log.
  meson test -C build --no-rebuild --print-errorlogs --logbase "$@" || true
}

cd "$source_dir"
install_test_packages
build all

rm -f build/meson-logs/run-*.json
run_tests run-host "$@"
if start_on_gpu &>/dev/null; then
  echo "Running the CPU suite's programs on the GPU"
  run_tests run-gpu --suite cpu "$@" \
    --wrapper "env CUDAOPS_TEST_BACKEND=cuda CK_FORK=no LD_LIBRARY_PATH='${LD_LIBRARY_PATH:-}'"
else
  echo "There is no GPU here, so the CUDA back end ran only on the stand-in driver."
fi
tools/summarise-tests build/meson-logs/run-*.json
