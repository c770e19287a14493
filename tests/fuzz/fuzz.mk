# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target that starts from tests/fuzz/seeds/NAME. An input
# that fails is left in build/fuzz; give its path to the target's program to run it again.
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 300
FUZZ_OBJECTS := $(call objects,tests/fuzz/common.c tests/unit/zip_writer.c \
	$(addprefix server/json/,parse.c read.c write.c number.cpp) \
	$(filter-out core/graph/spectrum%,$(call sources,core/base core/graph server/chemistry server/import)))
fuzz_with = $(MAKE) BUILD=build/fuzz CC=clang CXX=clang++ CFLAGS="-O1 -g1" \
	SANITIZE=address,undefined,fuzzer-no-link $(FUZZ_TARGETS:%=build/fuzz/fuzz_%.run)

.PHONY: fuzz test-fuzz

fuzz: | build/.packages-test ## Fuzz every reader, for FUZZ_SECONDS each
	+$(fuzz_with) FUZZ_FLAGS=-max_total_time=$(FUZZ_SECONDS) FUZZ_FOUND=corpus

test-fuzz: | build/.packages-test ## Fuzz every reader briefly, from a fixed seed
	rm -rf build/fuzz/fresh
	+$(fuzz_with) FUZZ_FLAGS="-seed=1 -runs=15000 -verbosity=0" FUZZ_FOUND=fresh

$(FUZZ_TARGETS:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/objects/tests/fuzz/%.c.o $(FUZZ_OBJECTS)
	$(QUIET)$(CXX) $(COMMON_FLAGS) -fsanitize=fuzzer -o $@ $^ -ljansson -larchive -lunistring -lz -lm \
		$(IMPORT_LIBRARIES) $(RDKIT_LIBRARIES)

$(BUILD)/fuzz_%.run: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/$(FUZZ_FOUND)/$*
	ASAN_OPTIONS=quarantine_size_mb=8 $< $(FUZZ_FLAGS) -max_len=2000 -timeout=10 -print_funcs=0 \
		-dict=tests/fuzz/words.dict -artifact_prefix=$(BUILD)/ \
		$(BUILD)/$(FUZZ_FOUND)/$* tests/fuzz/seeds/$*
