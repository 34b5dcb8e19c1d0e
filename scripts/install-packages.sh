#!/bin/sh
# Installs the missing Debian packages of the named lists in scripts/packages/.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "No apt here, so nothing is installed; CMake names any library that is missing." >&2
    exit 0
fi

missing=
for list in "$@"; do
    while read -r package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing="$missing $package"
    done <"$(dirname "$0")/packages/$list.txt"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
    echo "Installing:$missing"
    as_root=
else
    echo "Using sudo to install:$missing"
    as_root=sudo
fi
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word a package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
