# What the shell tests share. Each runs from the top of the source tree and works in $work.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "$0: $*" >&2
    exit 1
}

# expect STATUS TEXT COMMAND...: the command ends with STATUS, having printed TEXT.
expect() {
    wanted=$1 text=$2 status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    if [ "$status" != "$wanted" ] || ! printf '%s\n' "$output" | grep -qF -- "$text"; then
        fail "$*: expected status $wanted and '$text', found status $status and:
$output"
    fi
}
