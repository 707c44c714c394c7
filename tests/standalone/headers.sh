#!/bin/sh
# headers.sh BUILD HEADER...: each header stands alone, and together they are all that is exported.
. tests/standalone/support.sh
build=$1
shift
flags="-Wall -Wextra -Werror -Iinclude -I$build/include -fsyntax-only"

for header; do
    echo "#include <tenon/${header##*/}>" >"$work/alone"
    ${CC:-cc} -std=c11 -Wpedantic $flags -xc "$work/alone"
    ${CXX:-c++} -std=c++11 $flags -xc++ "$work/alone"
done

# A public name is the first tn_ word after a TN_API.
cat "$@" | tr '\n' ' ' | grep -oE 'TN_API [A-Za-z0-9_ *]+' | grep -oE '\btn_[a-z0-9_]+' | sort -u >"$work/declared"
nm --dynamic --defined-only "$build/libtenon.so" | cut -d ' ' -f 3 | sort >"$work/exported"
diff "$work/declared" "$work/exported"
expect 0 "soname: [libtenon.so." readelf --dynamic "$build/libtenon.so"

unprefixed=$(nm --extern-only --defined-only "$build/libtenon.a" | awk 'NF == 3 && $3 !~ /^tn_/')
[ -z "$unprefixed" ] || fail "libtenon.a defines names without tn_: $unprefixed"
echo "$# headers and $(wc -l <"$work/exported") exported symbols: passed"
