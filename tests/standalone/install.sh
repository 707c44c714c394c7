#!/bin/sh
# install.sh ARCHIVE|GIT_URL [MAKE_ARGUMENT...]
# Installs into a temporary prefix, deletes the sources, and uses Tenon in each way that it offers.
. tests/standalone/support.sh
origin=$1 source=$work/source prefix=$work/prefix
shift
answer="output    1   2   4   5   4   0   0   0"

case $origin in
*.tar.gz) mkdir "$source" && tar -xzf "$origin" -C "$source" --strip-components 1 ;;
*) git clone --quiet "$origin" "$source" ;;
esac
make -C "$source" BUILD=build PREFIX="$prefix" DESTDIR="$work/staged" "$@" install >/dev/null
cp -a "$work/staged$prefix" "$prefix"
make -C "$source" PREFIX="$prefix" DESTDIR="$work/staged" uninstall >/dev/null
[ -z "$(find "$work/staged" ! -type d)" ] || fail "uninstall left files behind"
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --disable-pip-version-check "$source/python"

cp -r "$source/examples/custom_op" "$work/example"
cp "$source/examples/digits/digits.pte" "$source/tests/standalone/cmake_consumer/"* "$work/example"
rm -rf "$source"
cd "$work/example"
unset MAKEFLAGS TENON_LIBRARY PYTHONPATH
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"

expect 0 "[1, 10]" "$prefix/bin/tenon" run digits.pte
expect 1 "example::median_filter.out" "$prefix/bin/tenon" run model.pte

expect 0 "$answer" make run
expect 0 median_filter_kernel make run
expect 0 "100%" make check

cc main.c kernels.c build/filters.c -Ibuild $(pkg-config --cflags --libs tenon-static) -o static
expect 0 "$answer" ./static
expect 1 0 grep -c libtenon.so static

cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build cmake >/dev/null
expect 0 "$answer" cmake/with_shared
expect 0 "$answer" cmake/with_static
expect 0 "[1, 8]" "$prefix/bin/tenon" run model.pte --plugin cmake/libfilters.so

expect 0 "[[1.0, 2.0, 4.0, 5.0, 4.0, 0.0, 0.0, 0.0]]" \
    env LD_LIBRARY_PATH="$prefix/lib" "$work/venv/bin/python" -c '
import numpy, tenon
tenon.load_plugin("build/libfilters.so")
signal = numpy.float32([[1, 2, 90, 4, 5, -6, -7, -8]])
print(tenon.load("model.pte").run(signal)[0].tolist())'

echo "installed from $origin: passed"
