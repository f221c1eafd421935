fuzz_sources = \
	tests/fuzz/random.h \
	tests/fuzz/events.c tests/fuzz/events.h \
	tests/fuzz/image.c tests/fuzz/image.h \
	tests/fuzz/plant.c tests/fuzz/plant.h \
	tests/fuzz/rig.c tests/fuzz/rig.h \
	tests/fuzz/targets.c tests/fuzz/targets.h
fuzz_ldflags = -Wl,--wrap=log_message

check_LIBRARIES += tests/fuzz/librig.a
tests_fuzz_librig_a_SOURCES = $(fuzz_sources)
tests_fuzz_librig_a_CFLAGS = $(daemon_cflags)

check_PROGRAMS += tests/fuzz/seeds
tests_fuzz_seeds_CFLAGS = $(daemon_cflags)
tests_fuzz_seeds_LDADD = tests/fuzz/librig.a $(daemon_libs)

if HAVE_CHECK
TESTS += tests/fuzz/properties
check_PROGRAMS += tests/fuzz/properties
tests_fuzz_properties_CFLAGS = $(daemon_cflags) $(CHECK_CFLAGS)
tests_fuzz_properties_LDFLAGS = $(fuzz_ldflags)
tests_fuzz_properties_LDADD = tests/fuzz/librig.a $(daemon_libs) $(CHECK_LIBS)
endif

# `make fuzz` runs each fuzzer for FUZZ_SECONDS; `make fuzz-frames` and `make fuzz-arena` run one.
# They need clang with its libFuzzer. The corpus is kept between runs, and an input
# that fails is saved in tests/fuzz/out: give its path to the fuzzer there to repeat the failure.
FUZZ_CC = clang-15
FUZZ_SECONDS = 600
FUZZ_FLAGS =

fuzz_out = tests/fuzz/out
fuzz_all_sources = $(fuzz_sources) $(common_sources) $(proto_sources) $(proto_generated) \
	$(daemon_libdaemon_a_SOURCES) $(nodist_daemon_libdaemon_a_SOURCES)
fuzz_objects = $(patsubst %.c,$(fuzz_out)/%.o,$(filter %.c,$(fuzz_all_sources)))
fuzz_compile = $(FUZZ_CC) $(DEFS) $(AM_CPPFLAGS) $(SQLITE_CFLAGS) $(SYSTEMD_CFLAGS) -std=c11 -g -O1 \
	-fno-strict-aliasing -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

$(fuzz_objects): $(fuzz_out)/%.o: %.c $(filter-out %.c,$(fuzz_all_sources))
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(fuzz_compile) -c -o $@ $<

$(fuzz_out)/frames $(fuzz_out)/arena: tests/fuzz/fuzzer.c $(fuzz_objects)
	$(AM_V_GEN)$(fuzz_compile) -DTARGET=target_$(@F) $(fuzz_ldflags) -o $@ $^ \
	    $(filter-out %.a,$(daemon_libs))

$(fuzz_out)/corpus: tests/fuzz/seeds
	$(AM_V_GEN)$(MKDIR_P) $@/frames $@/arena && tests/fuzz/seeds $@ && touch $@

.PHONY: fuzz fuzz-frames fuzz-arena
fuzz: fuzz-frames fuzz-arena
fuzz-frames fuzz-arena: fuzz-%: $(fuzz_out)/% $(fuzz_out)/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=20 -print_final_stats=1 \
	    -entropic_scale_per_exec_time=1 -artifact_prefix=$(fuzz_out)/ \
	    $(FUZZ_FLAGS) $(fuzz_out)/corpus/$*

EXTRA_DIST += tests/fuzz/fuzzer.c

clean-local:
	rm -rf $(fuzz_out)
