#!/bin/sh
# Installs the Debian or Ubuntu packages that one group of make targets needs, if any are missing.
set -eu

case $1 in
build)
    packages="gcc g++ libc6-dev libmicrohttpd-dev libjansson-dev libsqlite3-dev libarchive-dev
        zlib1g-dev libgmp-dev libxxhash-dev libunistring-dev liblinear-dev liblapacke-dev liblapack-dev libblas-dev
        librdkit-dev libboost-dev libexpat1-dev libcsv-dev"
    ;;
test)
    packages="libcmocka-dev libsimde-dev python3-venv curl git openssl clang libclang-rt-dev qemu-user"
    [ "$(uname -m)" = aarch64 ] || packages="$packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
    ;;
python) packages="python3-dev" ;;
browser) packages="chromium" ;;
deploy) packages="nginx-light systemd" ;;
lint) packages="clang-format clang-tidy shellcheck" ;;
bench) packages="wrk curl" ;;
*) echo "usage: $0 build|test|python|browser|deploy|lint|bench" >&2 && exit 2 ;;
esac

if ! command -v apt-get >/dev/null; then
    echo "No apt-get here, so these or their equivalents must be installed already: $packages"
    exit 0
fi

missing=
for package in $packages; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing$missing"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
