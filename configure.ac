AC_INIT([Trivet], m4_esyscmd_s([sed -n 's/^#define TRIVET_VERSION "\(.*\)"/\1/p' include/trivet.h]))
AC_CONFIG_SRCDIR([include/trivet.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects no-define tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AC_CHECK_TOOL([OBJDUMP], [objdump])
AC_SYS_LARGEFILE
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the Debian package pkgconf])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_VAR([PYTHON], [the Python that runs the tests @<:@/usr/bin/python3@:>@])
: "${PYTHON:=/usr/bin/python3}"

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl Everything that is missing is reported at once, as a command that installs it.
missing=
test -n "$PKG_CONFIG" || missing="$missing pkgconf"
test -n "$OBJCOPY" || missing="$missing binutils"

dnl TRIVET_NEED(list, pkg-config module, Debian package)
AC_DEFUN([TRIVET_NEED], [
    AC_MSG_CHECKING([for $2])
    PKG_CHECK_EXISTS([$2],
        [AC_MSG_RESULT([yes]); $1="$$1 $2"],
        [AC_MSG_RESULT([no]); missing="$missing $3"])
])
TRIVET_NEED([LIBRARY_MODULES], [sqlite3], [libsqlite3-dev])
TRIVET_NEED([LIBRARY_MODULES], [rasqal], [librasqal3-dev])
TRIVET_NEED([LIBRARY_MODULES], [raptor2], [libraptor2-dev])
TRIVET_NEED([LIBRARY_MODULES], [libcurl], [libcurl4-gnutls-dev])
TRIVET_NEED([LIBRARY_MODULES], [libarchive], [libarchive-dev])
TRIVET_NEED([LIBRARY_MODULES], [libpcre2-8], [libpcre2-dev])
TRIVET_NEED([LIBRARY_MODULES], [libzstd], [libzstd-dev])
TRIVET_NEED([LIBRARY_MODULES], [zlib], [zlib1g-dev])
TRIVET_NEED([LIBRARY_MODULES], [liblzma], [liblzma-dev])
TRIVET_NEED([LIBRARY_MODULES], [nettle], [nettle-dev])
TRIVET_NEED([LIBRARY_MODULES], [jansson], [libjansson-dev])
TRIVET_NEED([LIBRARY_MODULES], [yajl], [libyajl-dev])
TRIVET_NEED([LIBRARY_MODULES], [libxml-2.0], [libxml2-dev])
TRIVET_NEED([LOADED_MODULES], [geos], [libgeos-dev])
TRIVET_NEED([LOADED_MODULES], [proj], [libproj-dev])
TRIVET_NEED([PROGRAM_MODULES], [libmicrohttpd], [libmicrohttpd-dev])
TRIVET_NEED([PROGRAM_MODULES], [libedit], [libedit-dev])
AC_CHECK_HEADER([bzlib.h], [], [missing="$missing libbz2-dev"])
AC_CHECK_HEADER([xxhash.h], [], [missing="$missing libxxhash-dev"])
AC_CHECK_HEADER([libstemmer.h], [], [missing="$missing libstemmer-dev"])
AC_CHECK_HEADER([unistr.h], [], [missing="$missing libunistring-dev"])

dnl BROWSER_FILES(VARIABLE, what it names, default, a path under that, Debian's package)
AC_DEFUN([BROWSER_FILES], [
AC_ARG_VAR([$1], [$2 @<:@$3@:>@])
test -n "$$1" || for $1 in $3; do :; done
test -f "$$1$4" || missing="$missing $5"
])
BROWSER_FILES([CODEMIRROR], [the folder of CodeMirror 5], [/usr/share/javascript/codemirror],
    [/lib/codemirror.js], [libjs-codemirror])
BROWSER_FILES([LEAFLET], [the folder of Leaflet 1], [/usr/share/javascript/leaflet],
    [/leaflet.min.js], [libjs-leaflet])
BROWSER_FILES([CHART_JS], [the folder of Chart.js 3], [/usr/share/javascript/chart.js],
    [/chart.min.js], [libjs-chart.js])
BROWSER_FILES([D3], [the folder that has D3's modules], [/usr/share/nodejs],
    [/d3-force/dist/d3-force.min.js], [node-d3-force])
test -f "$D3/d3-zoom/dist/d3-zoom.min.js" || missing="$missing node-d3-zoom"
BROWSER_FILES([COASTLINES], [a shapefile of the world's coasts], [/usr/share/plplot*/globe.shp],
    [], [libplplot-data])

AS_IF([test -n "$missing"],
    [AC_MSG_ERROR([some packages are missing. On Debian, run: apt-get install$missing])])

PKG_CHECK_EXISTS([cmocka], [TEST_MODULES=cmocka],
    [AC_MSG_WARN([make check needs cmocka. On Debian, run: apt-get install libcmocka-dev])])

dnl GEOS and PROJ are not linked, but loaded by these names when a query first needs them.
soname() {
    $OBJDUMP -p "$($PKG_CONFIG --variable=libdir $1)/$2.so" | sed -n 's/^ *SONAME *//p'
}
SONAMES="-DGEOS_SONAME=$(soname geos libgeos_c) -DPROJ_SONAME=$(soname proj libproj)"

dnl As system headers, so that our warnings do not apply to them.
AC_SUBST([DEPENDENCY_CFLAGS],
    ["$SONAMES $($PKG_CONFIG --cflags $LIBRARY_MODULES $LOADED_MODULES $PROGRAM_MODULES $TEST_MODULES |
        sed 's/\(^\| \)-I/ -isystem /g')"])
AC_SUBST([LIBRARY_LIBS], ["$($PKG_CONFIG --libs $LIBRARY_MODULES) -lbz2 -lstemmer -lunistring -lm"])
AC_SUBST([PROGRAM_LIBS], ["$($PKG_CONFIG --libs $PROGRAM_MODULES)"])
AC_SUBST([TEST_LIBS], ["$($PKG_CONFIG --libs cmocka 2>/dev/null)"])

AC_CONFIG_FILES([Makefile trivet.pc:packaging/trivet.pc.in])
AC_OUTPUT
