#!/bin/sh
# Tests tenon-gen as a command, and what compilers make of its output. Takes the build directory.
. tests/standalone/support.sh
build=$1 gen=$1/tenon-gen
flags="-Wall -Wextra -Werror -Iinclude -I$build/include -I$work/out/deep"

expect 0 "--select FILE" "$gen" --help
expect 0 "tenon-gen 0." "$gen" --version
expect 2 "expected one YAML file" "$gen" -o "$work"
expect 2 "expected an output directory" "$gen" tests/codegen/first.yaml
expect 2 "usage:" "$gen" --unknown
expect 1 "cannot read $work/absent.yaml" "$gen" "$work/absent.yaml" -o "$work"
expect 1 "Is a directory" "$gen" "$work" -o "$work"
expect 1 "larger than the limit" "$gen" /dev/zero -o "$work"

# The output compiles as C, and the header as C++ too, among the usual macros.
cp tests/codegen/every_type.yaml "$work/my.yaml"
"$gen" "$work/my.yaml" -o "$work/out/deep"
${CC:-cc} -std=c11 -Wpedantic $flags -include errno.h -include complex.h -fsyntax-only "$work/out/deep/my.c"
${CXX:-c++} $flags -include cerrno -fsyntax-only -xc++ "$work/out/deep/my.h"

printf '#include "my.h"\nbool nothing_kernel(TnKernelContext *ctx, int *result);\n' >"$work/wrong.c"
expect 1 "conflicting types" ${CC:-cc} $flags -fsyntax-only "$work/wrong.c"
expect 1 "undefined" ${CC:-cc} $flags -fPIC -shared "$work/out/deep/my.c" -o "$work/no_kernels.so"

# Neither a full disk nor a mistake touches earlier output, or leaves anything beside it.
cp -r "$work/out" "$work/before"
generate_with_room_for_the_header_alone() (
    trap '' XFSZ
    ulimit -f 16
    "$gen" "$work/my.yaml" -o "$work/out/deep"
)
sed -i 's/pick_floats/pick_reals/' "$work/my.yaml"
expect 1 "cannot write $work/out/deep/my.c" generate_with_room_for_the_header_alone
echo "  kernals: []" >>"$work/my.yaml"
expect 1 "did you mean 'kernels'?" "$gen" "$work/my.yaml" -o "$work/out/deep"
diff -r "$work/before" "$work/out"

echo "/* Kernels that someone wrote. */" >"$work/first.c"
expect 1 "will not replace $work/first.c" "$gen" tests/codegen/first.yaml -o "$work"

# A program that calls one entry point holds no other operator.
cat >"$work/one.c" <<'END'
#include "tenon/tenon.h"
int main(void) { return tn_tanh_out(NULL, NULL, NULL); }
END
${CC:-cc} $flags "$work/one.c" "$build/libtenon.a" -Wl,--gc-sections $TENON_LIBS -o "$work/one"
names=$(strings "$work/one" | grep -o 'aten::[A-Za-z0-9_.]*' | sort -u)
[ "$names" = aten::tanh.out ] || fail "a program that calls only tanh holds: $names"

echo "tenon-gen: passed"
