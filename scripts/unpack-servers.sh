#!/bin/sh
# Unpacks Debian packages under DEPS/servers. Installing a server would start a network service;
# this gives the same programs and changes nothing on the system.
set -eu

deps=${1:?usage: unpack-servers.sh DEPS PACKAGE...}
shift
servers=$(realpath -m "$deps/servers")
mkdir -p "$servers/unpacked"
work=$(mktemp -d "$servers/download.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

private_apt() {
    apt-get -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# The system's package lists may be absent or stale, and only root may update them.
download() {
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" 2>/dev/null && return
    if [ ! -d lists ]; then
        mkdir -p lists/partial cache
        private_apt update
    fi
    private_apt download "$1"
}

for package in "$@"; do
    [ ! -e "$servers/unpacked/$package" ] || continue
    echo "Unpacking $package into $servers"
    download "$package"
    dpkg -x "$package"_*.deb "$servers"
    touch "$servers/unpacked/$package"
done
