# Runs the tests of vector code on instruction sets that this processor may lack: NEON under qemu,
# and AVX-512 with SIMDe standing in for its intrinsics. Each builds into a folder of its own.
SIMD_TESTS := assign transport matching histograms search
SIMD_RUNS = $(SIMD_TESTS:%=build/$(1)/simd/test_%.run)

.PHONY: test-simd test-neon test-avx512

test-simd: $(if $(filter x86_64,$(MACHINE)),test-neon test-avx512) ## Run the NEON and AVX-512 code in emulation

test-neon: | build/.packages-build build/.packages-test
	$(MAKE) BUILD=build/neon SANITIZE= CC=aarch64-linux-gnu-gcc CFLAGS=-O2 CPPFLAGS=-Itests/simd \
		LDFLAGS=-static EMULATOR=qemu-aarch64 $(call SIMD_RUNS,neon)

# The processor is said to support everything, so the AVX2 slot gets portable code.
test-avx512: | build/.packages-build build/.packages-test
	$(MAKE) BUILD=build/avx512 SANITIZE= CFLAGS=-O2 \
		CPPFLAGS="-Itests/simd '-D__builtin_cpu_supports(feature)=1'" \
		SET_FLAGS_avx2="-DLANES_PORTABLE -O0" SET_FLAGS_avx512="-DLANES_AVX512 -O1 -Wno-psabi" \
		$(call SIMD_RUNS,avx512)

$(BUILD)/simd/test_%: $(BUILD)/objects/tests/unit/test_%.c.o \
		$(call objects,tests/unit/support.c tests/unit/plain.c tests/simd/lapack.c) $(BUILD)/libcore.a
	@mkdir -p $(@D)
	$(CC) -pthread $(LDFLAGS) -o $@ $^ -lm

$(BUILD)/simd/%.run: $(BUILD)/simd/%
	$(EMULATOR) $<
