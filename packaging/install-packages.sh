#!/bin/sh
# Installs those Debian packages of the given groups that are missing, through sudo when not root.
#
#   install-packages.sh build|test|lint|browser|deb...
set -eu

packages_of() {
    case $1 in
    build)
        echo build-essential autoconf automake pkgconf libsqlite3-dev librasqal3-dev \
            libraptor2-dev libcurl-dev libarchive-dev libpcre2-dev libzstd-dev zlib1g-dev \
            nettle-dev libjansson-dev libyajl-dev libxml2-dev libmicrohttpd-dev libedit-dev libxxhash-dev \
            libbz2-dev liblzma-dev libstemmer-dev libunistring-dev libgeos-dev libproj-dev \
            libjs-codemirror libjs-leaflet libjs-chart.js node-d3-force node-d3-zoom libplplot-data
        ;;
    test)
        echo libcmocka-dev python3 python3-venv python3-rdflib python3-sparqlwrapper curl sqlite3 openssl \
            bzip2 xz-utils zstd zip
        ;;
    lint) echo git clang clang-format clang-tidy libclang-rt-dev llvm flake8 mypy shellcheck ;;
    browser) echo chromium firefox-esr "$(command -v npm >/dev/null || echo npm)" ;;
    deb) echo debhelper git ;;
    *) echo "$1: no such group of packages" >&2 && exit 2 ;;
    esac
}

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed; configure will name what is missing." >&2
    exit
fi

present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
    sed -n 's/^installed//p' | tr ',\n' '  ')
missing=
for group; do
    wanted=$(packages_of "$group")
    for package in $wanted; do
        case "$present " in
        *" $package "*) ;;
        *) missing="$missing $package" ;;
        esac
    done
done
[ -n "$missing" ] || exit 0

# libcurl-dev is a name that several packages provide.
missing=$(echo "$missing" | sed 's/libcurl-dev/libcurl4-gnutls-dev/')
echo "Installing:$missing" >&2
sudo=
if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null ||
        { echo "sudo is missing. As root, run: apt-get install$missing" >&2; exit 1; }
    sudo=sudo
fi
$sudo apt-get update -q
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends $missing
