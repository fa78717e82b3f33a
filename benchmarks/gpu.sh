#!/usr/bin/env bash
# The GPU tests and benchmarks, offline and within ten minutes. See docs/gpu.md.
# Usage: benchmarks/gpu.sh [BUNDLE] [DEVICE]. With DEVICE cpu it rehearses without a card.
set -u
bundle=$(realpath "${1:-gpu-bundle}")
device=${2:-cuda}
cd "$(dirname "$0")/.."

site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
python3 -m pip install --quiet --no-index --no-deps --no-compile --target "$site" \
    "$bundle"/wheels/*.whl || exit
export PYTHONPATH="$PWD:$site" PYTHONUNBUFFERED=1 HF_HUB_OFFLINE=1

# Each part has its own time limit, so one that hangs or fails leaves the others their turn.
status=0
patience=$([ "$device" = cpu ] && echo 10 || echo 1)
run() {
    timeout $(($1 * patience)) python3 -m "${@:2}" || { echo "failed ($?): ${*:2}"; status=1; }
}
run 170 pytest --quiet --tb=short tests/gpu
run 60 benchmarks --data "$bundle" --device "$device" whole_fit
run 30 benchmarks --data "$bundle" --device "$device" one_pass
run 135 benchmarks --data "$bundle" --device "$device" throughput
run 135 benchmarks --data "$bundle" --device "$device" epoch
run 50 benchmarks --data "$bundle" --device "$device" coherence recovery
exit $status
