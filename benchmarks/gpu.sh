#!/usr/bin/env bash
# The GPU tests and benchmarks, offline. Each step ends within ten minutes. See docs/performance.md.
# Usage: benchmarks/gpu.sh [BUNDLE [DEVICE [STEP...]]]. With DEVICE cpu it rehearses without a card.
set -u
every=(tests kernel_tests whole_fit one_pass throughput epoch stages un_words un_pieces)
bundle=$(realpath "${1:-gpu-bundle}")
device=${2:-cuda}
steps=("${@:3}")
[ $# -gt 2 ] || steps=("${every[@]}")
cd "$(dirname "$0")/.." || exit

refuse() { echo "error: $1" >&2; exit 2; }
[ -d "$bundle/wheels" ] || refuse "$bundle is no bundle. Make one with python -m benchmarks.bundle."
[[ $device =~ ^(cuda|cpu)$ ]] || refuse "the device is cuda or cpu, not $device."
for name in "${steps[@]}"; do
    [[ " ${every[*]} " == *" $name "* ]] || refuse "no step is called $name. Choose from ${every[*]}."
done

site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
python3 -m pip install --quiet --no-index --no-deps --no-compile --target "$site" \
    "$bundle"/wheels/*.whl || exit
export PYTHONPATH="$PWD:$site" PYTHONUNBUFFERED=1 HF_HUB_OFFLINE=1

patience=1 one_text_in=1 rehearsal=()
if [ "$device" = cpu ]; then
    patience=10 one_text_in=50 rehearsal=(trainer.epochs=1)
else  # or every test would be skipped, and its step would pass
    python3 -c 'import torch; exit(not torch.cuda.is_available())' || refuse "torch finds no GPU."
fi

# run SECONDS MODULE ARGUMENT...
run() { timeout --kill-after=15 $(($1 * patience)) python3 -m "${@:2}"; }
gpu_tests() { run "$1" pytest --verbose --tb=short --durations=5 tests/gpu -k "$2"; }
measure() { run "$1" benchmarks --data "$bundle" --device "$device" "${@:2}"; }

# The paper's ProdLDA. It is a sweep, so after its time limit the same step goes on from a checkpoint.
un() {
    local out=outputs/gpu/$device-$1
    mkdir -p "$out" && cp "$bundle/llama_tokenizer.model" "$out" &&
        run 30 benchmarks.un_texts "$bundle" "$out/un.parquet" $one_text_in &&
        run 450 train -m experiment=un model=prodlda "trainer=$device" "${rehearsal[@]}" "${@:2}" \
            "data.path=$out/un.parquet" cleaning.pretokenized=true "hydra.sweep.dir=$out/runs" &&
        run 70 topicpiece compare "$out/runs" --recoveries --device "$device"
}

step() {
    case $1 in
    tests) gpu_tests 300 'not triton and not compile' ;;
    kernel_tests) gpu_tests 400 'triton or compile' ;;
    whole_fit) measure 180 whole_fit ;;
    one_pass) measure 120 one_pass ;;
    throughput) measure 400 throughput ;;
    epoch) measure 450 epoch ;;
    stages) measure 150 coherence recovery ;;
    un_words) un words tokenizer=word ;;
    un_pieces) un pieces "tokenizer.name=outputs/gpu/$device-pieces/llama_tokenizer.model" ;;
    esac
}

# A step that hangs or fails leaves the others their turn.
status=0 outcomes=()
for name in "${steps[@]}"; do
    echo "## $name"
    SECONDS=0
    step "$name"
    case $? in
    0) outcome=passed ;;
    124) outcome="reached its time limit" status=1 ;;
    *) outcome=failed status=1 ;;
    esac
    outcomes+=("$name $outcome after $SECONDS s")
done
printf '%s\n' "${outcomes[@]}"
exit $status
