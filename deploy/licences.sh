#!/bin/sh
# Usage: licences.sh PROGRAM FOLDER
# Copies into the folder the licence notices of the Debian or Ubuntu packages that the program loads
# or has linked in, and lists the exact source packages that those were built from.
set -eu

linked_in="liblinear-dev liblapack-dev liblapacke-dev libblas-dev libxxhash-dev"
# dpkg knows a library under either /lib or /usr/lib, which are one folder.
loaded=$(ldd "$1" | awk '$2 == "=>" {sub("^/usr", "", $3); print "*" $3}' | xargs dpkg -S |
    grep -v ^diversion | cut -d: -f1 | sort -u)

mkdir -p "$2"
for package in $linked_in $loaded; do
    cp -L "/usr/share/doc/$package/copyright" "$2/$package.txt"
    # shellcheck disable=SC2016
    dpkg-query -W -f '${Package}: apt-get source ${source:Package}=${source:Version}\n' "$package"
done >"$2/SOURCES.txt"
# The notices refer to these for the full texts.
cp -RL /usr/share/common-licenses "$2/"
