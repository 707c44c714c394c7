#!/bin/sh
# selective.sh FULL_BUILD SELECTIVE_BUILD: the second was built for the digits model and a delegated one.
. tests/standalone/support.sh
full=$1 selective=$2 model=examples/digits/digits.pte

# It holds what was listed and nothing else, and gives the same answer.
cut -d ' ' -f 1 "$selective/ops.txt" | sort -u >"$work/listed"
"$selective/tenon" ops --names | sort | diff "$work/listed" -
expect 1 0 grep -cF 'aten::cat.out(' "$selective/libtenon.so"
expect 1 "example::median_filter.out" "$selective/tenon" run examples/custom_op/model.pte
"$selective/tenon" ops aten::_softmax.out >"$work/softmax"
expect 0 float32 cat "$work/softmax"
expect 1 0 grep -c float64 "$work/softmax"
for each in $model tests/interpreter/programs/delegated_quantized.pte; do
    "$full/tenon" run "$each" --isa baseline -o "$work/full" >/dev/null 2>&1
    "$selective/tenon" run "$each" -o "$work/selective" >/dev/null 2>&1
    cmp "$work/full/out0.npy" "$work/selective/out0.npy"
done

# The memory that is reported suffices, and half of it does not.
check_memory() {
    build=$1 isa=$2 threads=$3
    bytes=$("$build/tenon" inspect $model --isa "$isa" --threads "$threads" |
        sed -n 's/.*memory for a run: \([0-9]*\) bytes.*/\1/p')
    expect 0 "it suffices" "$build/tests/no_heap" $model "$isa" "$threads" "$bytes"
    expect 1 "out of memory" "$build/tests/no_heap" $model "$isa" "$threads" $((bytes / 2))
    echo "$build: $bytes bytes suffice for $isa with --threads $threads"
}

check_memory "$selective" baseline 1
for isa in baseline avx2 avx512 neon; do
    if "$full/tenon" run $model --isa $isa >/dev/null 2>&1; then
        check_memory "$full" $isa 1
        check_memory "$full" $isa 3
    fi
done
