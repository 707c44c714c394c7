#!/bin/sh
# sizes.sh SMALL.so FULL.so IMAGE.elf DATA...: prints each size, and fails if one is over its limit.
. tests/standalone/support.sh
small=$1 full=$2 image=$3 status=0
shift 3

check() {
    printf '%-56s %9d bytes, limit %9d\n' "$1" "$2" "$3"
    [ "$2" -le "$3" ] || status=1
}

stripped_size() {
    strip -o "$work/stripped" "$1"
    wc -c <"$work/stripped"
}

arm-none-eabi-objcopy -O binary "$image" "$work/flash"
check "libtenon.so, baseline only, -Os" "$(stripped_size "$small")" 1000000
check "libtenon.so, tuned" "$(stripped_size "$full")" 4000000
check "Cortex-M flash, without the model and the images" $(($(wc -c <"$work/flash") - $(cat "$@" | wc -c))) 112000
exit $status
