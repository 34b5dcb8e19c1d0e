#!/bin/sh
# Builds Debian 13's patched libssh2 as a static library under PREFIX, unless the system's is
# 1.11.1 or newer. The source comes through a private apt configuration: the system is unchanged.
set -eu

prefix=$(realpath -m "${1:?usage: build-libssh2.sh PREFIX}")
if [ -f "$prefix/lib/libssh2.a" ] || pkg-config --atleast-version=1.11.1 libssh2 ||
    ! command -v apt-get >/dev/null; then
    exit 0
fi

work=$prefix/libssh2-source
rm -rf "$work"
mkdir -p "$work/lists/partial" "$work/cache" "$work/none"
cd "$work"

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/none" \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# Prints a source line for suite $2 on the mirror that this machine uses for its suite $1.
source_line() {
    # shellcheck disable=SC2016 # apt expands these fields
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk -v have="$1" -v want="$2" '$1 == have {
            print "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]", $2, want, "main"
            exit
        }'
}

codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
{
    source_line "$codename" trixie
    source_line "$codename-security" trixie-security
} >sources.list

echo "Building libssh2 from Debian 13's source package into $prefix"
private_apt update
private_apt source libssh2 >fetch.log # apt takes the newest revision of the two suites
cmake -S libssh2-*/ -B objects -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCRYPTO_BACKEND=OpenSSL \
    -DBUILD_SHARED_LIBS=OFF -DBUILD_EXAMPLES=OFF -DBUILD_TESTING=OFF \
    -DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON >build.log
cmake --build objects --parallel "$(nproc)" --target install >>build.log
rm -rf lists cache objects
