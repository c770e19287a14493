# `make run` builds and serves, `make test` runs every test, and `make help` lists the rest.
# SANITIZE=address,undefined or SANITIZE=thread builds into a folder of its own, and V=1 shows commands.

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(firstword $(subst $(comma), ,$(SANITIZE))))
QUIET := $(if $(V),,@)
VENV ?= build/venv
PYTHON := $(VENV)/bin/python
MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

# Fused multiply-adds appear only where the source asks for them, so that every instruction set
# gives the same bits.
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O3 -g)
COMMON_FLAGS := -I. -D_GNU_SOURCE -pthread -ffp-contract=off -fno-math-errno \
	-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror) \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
C_FLAGS := -std=gnu11 $(COMMON_FLAGS) -Wstrict-prototypes -Wmissing-prototypes

# The reference LAPACK and BLAS, statically. The shared ones are whichever the system has chosen, and
# OpenBLAS starts threads before main() and retries a failed allocation for ever.
LAPACK ?= -l:liblapacke.a -l:lapack/liblapack.a -l:blas/libblas.a -l:libgfortran.so.5
LIBRARIES := -lmicrohttpd -ljansson -lsqlite3 -larchive -lz -lunistring $(LAPACK) -lstdc++ -lm

# Each *_lanes.c is compiled once an instruction set: see core/simd/simd.h.
MACHINE := $(or $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null))),$(shell uname -m))
SETS := portable $(if $(filter x86_64,$(MACHINE)),avx2 avx512) $(if $(filter aarch64,$(MACHINE)),neon)
SET_FLAGS_portable := -DLANES_PORTABLE
SET_FLAGS_avx2 := -DLANES_AVX2 -mavx2 -mfma -mbmi -mbmi2
SET_FLAGS_avx512 := -DLANES_AVX512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mbmi -mbmi2
SET_FLAGS_neon := -DLANES_NEON

sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.cpp'))
objects = $(patsubst %,$(BUILD)/objects/%.o,$(filter-out %_lanes.c,$(1)) \
	$(foreach set,$(SETS),$(addsuffix .$(set),$(filter %_lanes.c,$(1)))))
CORE_OBJECTS := $(call objects,$(call sources,core))
SERVER_OBJECTS := $(call objects,$(filter-out server/main.c,$(call sources,store server)))
ARCHIVES := $(BUILD)/libserver.a $(BUILD)/libcore.a $(BUILD)/liblinear.a
LINK = $(QUIET)$(CC) $(COMMON_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o %.a,$^) $(LIBRARIES)

.PHONY: all run clean help

all: $(BUILD)/graphkin ## Build build/graphkin

run: $(BUILD)/graphkin ## Build, then serve; pass flags as ARGS="--port 9000"
	$< serve $(ARGS)

clean: ## Remove everything that was built
	rm -rf build

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter Makefile %.mk,$(MAKEFILE_LIST)) | expand -t 16

$(BUILD)/graphkin: $(BUILD)/objects/server/main.c.o $(ARCHIVES)
	$(LINK)

$(BUILD)/libcore.a: $(CORE_OBJECTS)
$(BUILD)/libserver.a: $(SERVER_OBJECTS)
$(BUILD)/%.a:
	$(QUIET)rm -f $@ && $(AR) rcs $@ $^

# The system's LIBLINEAR, with its allocator redirected: see core/learn/liblinear.c.
$(BUILD)/liblinear.a: core/learn/liblinear.symbols | build/.packages-build
	@mkdir -p $(@D)
	$(QUIET)objcopy --redefine-syms=$< "$$($(CC) -print-file-name=liblinear.a)" $@

$(BUILD)/objects/%.c.o: %.c | build/.packages-build
	@mkdir -p $(@D)
	@echo "compiling $<"
	$(QUIET)$(CC) $(C_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/objects/%.cpp.o: %.cpp | build/.packages-build
	@mkdir -p $(@D)
	@echo "compiling $<"
	$(QUIET)$(CXX) -std=c++17 $(COMMON_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

define lanes_rule
$$(BUILD)/objects/%.c.$(1).o: %.c | build/.packages-build
	@mkdir -p $$(@D)
	@echo "compiling $$< for $(1)"
	$$(QUIET)$$(CC) $$(C_FLAGS) $$(CPPFLAGS) $$(CFLAGS) $$(if $$(SANITIZE),-O1,-O3) $$(SET_FLAGS_$(1)) -DLANES_SUFFIX=$(1) -MMD -MP -c -o $$@ $$<
endef
$(foreach set,$(SETS),$(eval $(call lanes_rule,$(set))))

# Their loops are short and multiply 64-bit keys, which plain code does faster than vectors.
$(patsubst %,$(BUILD)/objects/core/engines/mapping/%.c.o,point_set costs/stars costs/vectors): \
	C_FLAGS += -fno-tree-vectorize

# Files that EMBED() takes in are invisible to the compiler's own dependency lists.
$(BUILD)/objects/store/schema.c.o: $(wildcard store/migrations/*.sql)
$(BUILD)/objects/server/api/status.c.o: server/api/openapi.json

# Installs whichever of a group's system packages are missing.
build/.packages-%: deploy/packages.sh
	@mkdir -p $(@D)
	$(QUIET)flock $(@D) sh $< $*
	@touch $@

include $(wildcard deploy/*.mk server/*/*.mk tests/*.mk tests/*/*.mk)
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
