# Each source is compiled once. The program and the tests link the objects statically, and the
# installed libraries are made from the same objects, with all but trivet.h's symbols hidden.

UNIT_TESTS =
FUZZERS =
BENCHMARKS =
include $(srcdir)/sources.am

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(DEPENDENCY_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow $(WERROR) -pthread -fPIC -fvisibility=hidden \
	-fno-semantic-interposition
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr
# The sources need nothing from configure, so its definitions stay off the command line.
DEFS = $(filter -D_FILE_OFFSET_BITS%,@DEFS@)

EXTRA_DIST = autogen.sh quickstart.sh .clang-format .clang-tidy pyproject.toml setup.py MANIFEST.in $(HTTP_ASSETS) $(RULE_FILES) \
	$(OTHER_FILES)

# The program

noinst_LIBRARIES = libcore.a libhttp.a libextension.a
bin_PROGRAMS = trivet
trivet_LDADD = libhttp.a libcore.a $(PROGRAM_LIBS) $(LIBRARY_LIBS)

# The workbench's files are built in by the assembler. A line of the list has a file's name under
# /ui, and the files that it is made of.
ASSETS_OBJECT = http/assets.$(OBJEXT)
$(ASSETS_OBJECT): http/assets.list $(HTTP_ASSETS)

CODEMIRROR_JS = lib/codemirror.js mode/sparql/sparql.js addon/hint/show-hint.js \
	addon/edit/matchbrackets.js addon/comment/comment.js
CODEMIRROR_CSS = lib/codemirror.css addon/hint/show-hint.css
D3_MODULES = collection dispatch timer quadtree force color ease interpolate selection transition \
	drag zoom

http/assets.list: Makefile
	$(AM_V_GEN)$(MKDIR_P) http && { \
	list() { printf 'asset "%s"' "$$1"; shift; printf ', "%s"' "$$@"; echo; }; \
	for file in $(HTTP_ASSETS); do list "$${file#http/ui}" "$(srcdir)/$$file"; done; \
	list /lib/codemirror.js $(CODEMIRROR_JS:%=$(CODEMIRROR)/%); \
	list /lib/codemirror.css $(CODEMIRROR_CSS:%=$(CODEMIRROR)/%); \
	list /lib/d3.js $(foreach name,$(D3_MODULES),$(D3)/d3-$(name)/dist/d3-$(name).min.js); \
	list /lib/chart.js $(CHART_JS)/chart.min.js; \
	list /lib/leaflet.js $(LEAFLET)/leaflet.min.js; \
	list /lib/leaflet.css $(LEAFLET)/leaflet.css; \
	list /lib/coastlines.shp $(COASTLINES); } >$@

# So are the standard rules.
RULES_OBJECT = reasoning/rule_file.$(OBJEXT)
$(RULES_OBJECT): AM_CFLAGS += -Wa,-I$(srcdir)
$(RULES_OBJECT): $(RULE_FILES)

# The libraries

# Raised whenever trivet.h changes in a way that breaks programs already compiled.
ABI = 0
SONAME = libtrivet.so.$(ABI)
SHARED = $(SONAME).$(VERSION)
LINK_SHARED = $(AM_V_CCLD)$(CC) $(AM_CFLAGS) $(CFLAGS) $(AM_LDFLAGS) $(LDFLAGS) -shared -o $@

include_HEADERS = include/trivet.h
pkgconfig_DATA = trivet.pc
noinst_DATA = $(SHARED) libtrivet.a trivet.so
CLEANFILES = $(noinst_DATA) $(SONAME) libtrivet.so libtrivet.o http/assets.list

# Never unloaded, as its worker threads last as long as the process.
$(SHARED): $(libcore_a_OBJECTS) $(srcdir)/packaging/exports.map
	$(LINK_SHARED) -Wl,-z,nodelete,-soname,$(SONAME) \
		-Wl,--version-script,$(srcdir)/packaging/exports.map $(libcore_a_OBJECTS) $(LIBRARY_LIBS)
	$(AM_V_at)$(LN_S) -f $@ $(SONAME) && $(LN_S) -f $@ libtrivet.so

# One object, in which internal names are local and cannot clash with a program's own.
libtrivet.a: $(libcore_a_OBJECTS)
	$(AM_V_AR)$(LD) -r -o libtrivet.o $(libcore_a_OBJECTS)
	$(AM_V_at)$(OBJCOPY) --wildcard --keep-global-symbol='trivet_*' libtrivet.o
	$(AM_V_at)rm -f $@ && $(AR) $(ARFLAGS) $@ libtrivet.o && $(RANLIB) $@

# The SQLite extension carries its own copy of the library.
trivet.so: $(libextension_a_OBJECTS) libcore.a
	$(LINK_SHARED) -Wl,-z,nodelete,--exclude-libs,ALL $(libextension_a_OBJECTS) libcore.a \
		$(LIBRARY_LIBS)

install-exec-local: $(noinst_DATA)
	$(MKDIR_P) "$(DESTDIR)$(pkglibdir)"
	$(INSTALL_DATA) $(SHARED) libtrivet.a "$(DESTDIR)$(libdir)"
	$(INSTALL_DATA) trivet.so "$(DESTDIR)$(pkglibdir)"
	cd "$(DESTDIR)$(libdir)" && $(LN_S) -f $(SHARED) $(SONAME) && $(LN_S) -f $(SHARED) libtrivet.so
	$(AM_V_at)test -n "$(DESTDIR)" || test "$$(id -u)" != 0 || PATH="$$PATH:/sbin" ldconfig

uninstall-local:
	cd "$(DESTDIR)$(libdir)" && rm -f $(SHARED) $(SONAME) libtrivet.so libtrivet.a
	rm -f "$(DESTDIR)$(pkglibdir)/trivet.so"

# The C files of the Python package, which setup.py takes from python/files/

PYTHON_FILES = python/files/libtrivet-python.so python/files/trivet \
	python/files/libtrivet-geos.so python/files/libtrivet-proj.so
PYTHON_OBJECTS = python/glue.o python/libraries.o
CLEANFILES += $(PYTHON_FILES) $(PYTHON_OBJECTS)
LOOK_BESIDE = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN'

python-files: $(PYTHON_FILES)

python/glue.o: python/native/glue.c python/native/glue.h include/trivet.h
	$(AM_V_CC)$(MKDIR_P) python/files && $(COMPILE) -c -o $@ $<

# GEOS and PROJ are loaded through two empty libraries that need them. A wheel can so carry them
# under names that no other package's copies have.
python/libraries.o: indexes/geo/geometry/libraries.c indexes/geo/geometry/libraries.$(OBJEXT)
	$(AM_V_CC)$(MKDIR_P) python/files && $(COMPILE) -UGEOS_SONAME -DGEOS_SONAME=libtrivet-geos.so \
		-UPROJ_SONAME -DPROJ_SONAME=libtrivet-proj.so -c -o $@ $<

python/files/libtrivet-geos.so python/files/libtrivet-proj.so: python/files/libtrivet-%.so: \
		python/libraries.o
	$(LINK_SHARED) -Wl,--no-as-needed $$($(PKG_CONFIG) --libs $*)

python/files/libtrivet-python.so: $(PYTHON_OBJECTS) $(libcore_a_OBJECTS)
	$(LINK_SHARED) $(LOOK_BESIDE) -Wl,-z,nodelete,-Bsymbolic \
		-Wl,--version-script,$(srcdir)/packaging/exports.map \
		$(filter-out indexes/geo/geometry/libraries.$(OBJEXT),$^) $(LIBRARY_LIBS)

python/files/trivet: python/libraries.o $(trivet_OBJECTS) libhttp.a libcore.a
	$(AM_V_CCLD)$(LINK) $(LOOK_BESIDE) $< $(trivet_OBJECTS) $(trivet_LDADD)

# Documentation

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = packaging/bash-completion/trivet
man_MANS = trivet.1
dist_doc_DATA = README.md CHANGELOG.md CONTRIBUTING.md
nobase_dist_doc_DATA = $(DOCS)
CLEANFILES += $(man_MANS)

trivet.1: trivet$(EXEEXT) $(srcdir)/packaging/make-man-page.sh
	$(AM_V_GEN)sh $(srcdir)/packaging/make-man-page.sh ./trivet$(EXEEXT) >$@.new && mv $@.new $@

# Tests

check_LIBRARIES = libsupport.a
check_DATA = $(PYTHON_FILES)
check_PROGRAMS = $(UNIT_TESTS) $(BENCHMARKS)
EXTRA_PROGRAMS = $(FUZZERS)
CLEANFILES += $(FUZZERS)
BENCH_LINK = libcore.a $(LIBRARY_LIBS)
TEST_LINK = libsupport.a $(trivet_LDADD) $(TEST_LIBS)

TESTS = $(UNIT_TESTS) $(SCRIPT_TESTS)
TEST_EXTENSIONS = .sh .py
SH_LOG_COMPILER = bash
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export TRIVET='$(abs_builddir)/trivet' TRIVET_BUILD='$(abs_builddir)' \
	TRIVET_SOURCE='$(abs_srcdir)' CC='$(CC)' CFLAGS='$(CFLAGS)' PYTHON='$(PYTHON)';

installcheck-local:
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/install/use_installed.sh '$(DESTDIR)$(prefix)'

# Long runs, which docs/testing.md describes

FUZZ_SECONDS = 600
FUZZ_CFLAGS = -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=undefined
DIFFERENTIAL_SEEDS = 10000
GROWTH_SHAPES = 10000
SOAK_SECONDS = 600
KILLS = 1000
TRANSFERS = 12500

differential: tests/differential/test_differential
	$< --seeds $(DIFFERENTIAL_SEEDS)

growth: trivet$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(PY_LOG_COMPILER) $(srcdir)/tests/growth/test_growth.py \
		--shapes $(GROWTH_SHAPES)

soak: trivet$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(PY_LOG_COMPILER) $(srcdir)/tests/http/test_soak.py $(SOAK_SECONDS)

faults: $(filter tests/faults/%,$(UNIT_TESTS))
	for test in $^; do $(AM_TESTS_ENVIRONMENT) TRIVET_EVERY_FAULT=1 $$test || exit; done

kills: trivet$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(PY_LOG_COMPILER) $(srcdir)/tests/faults/test_kills.py $(KILLS)

transfers: trivet$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(PY_LOG_COMPILER) $(srcdir)/tests/bucket/test_transfers.py $(TRANSFERS)

bucket-latency: trivet$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(PY_LOG_COMPILER) $(srcdir)/tests/bucket/latency.py $(DATA_SET) \
		$(srcdir)/bench/race/queries

scaling: trivet$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(PY_LOG_COMPILER) $(srcdir)/tests/faults/scaling.py

round-trip: trivet$(EXEEXT)
	$(PYTHON) -B $(srcdir)/tests/diff/round_trip.py ./$< $(DATA_SETS)

fuzz:
	$(MKDIR_P) fuzzing
	cd fuzzing && { test -f Makefile || '$(abs_srcdir)/configure' CC=clang CFLAGS='$(FUZZ_CFLAGS)'; }
	$(MAKE) -C fuzzing run-fuzzers FUZZ_LIMIT=-max_total_time=$(FUZZ_SECONDS)

# For a build that was configured with clang and sanitizers.
run-fuzzers: $(FUZZERS:%=%.run)
%.run: %
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/fuzz/run.sh $< $(FUZZ_LIMIT)

installations: dist
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/install/three_ways.sh $(distdir).tar.gz

experiments: trivet$(EXEEXT)
	$(PYTHON) -B $(srcdir)/bench/experiments/run.py --trivet ./$< --work experiments-work \
		--docs $(srcdir)/docs $(EXPERIMENTS_FLAGS)

# Both need bench/race/install-peers.sh to have run.
race: trivet$(EXEEXT)
	$(PYTHON) -B $(srcdir)/bench/race/race.py --trivet ./$< $(RACE_FLAGS)

FIGURES = throughput threads cold graphs modes closure schema
figures: trivet$(EXEEXT)
	for figure in $(FIGURES); do \
		$(PYTHON) -B $(srcdir)/bench/race/figures.py $$figure --trivet ./$< $(FIGURES_FLAGS) || exit; \
	done

benchmarks: $(BENCHMARKS)

# For tools that run in the source folder.
print-flags:
	@echo -std=c11 -D_GNU_SOURCE -I. -Iinclude $(DEPENDENCY_CFLAGS)

distclean-local:
	rm -rf fuzzing experiments-work

.PHONY: differential growth soak faults kills scaling round-trip fuzz run-fuzzers installations \
	experiments race figures benchmarks print-flags transfers bucket-latency python-files
