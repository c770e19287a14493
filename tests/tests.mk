# Each tests/unit/test_*.c is one cmocka program. The other files there are shared by all of them.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

$(BUILD)/libsupport.a: $(UNIT_SUPPORT)
$(call objects,$(wildcard tests/unit/*.c)): | build/.packages-test

$(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.c.o $(BUILD)/libsupport.a $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -lcmocka

$(BUILD)/tests/%.run: $(BUILD)/tests/%
	$<

TESTS ?= tests
DATA ?= data

.PHONY: test test-unit test-server test-sanitized bench quality

test: | $(addprefix build/.packages-,build test python browser deploy) ## Run every test
	$(MAKE) -Otarget all $(VENV)/.installed test-unit test-simd test-fuzz
	$(MAKE) test-server
	$(MAKE) test-sanitized

test-unit: $(UNIT_TESTS:%=%.run) ## Run the cmocka tests

test-server: $(BUILD)/graphkin $(VENV)/.installed ## Run pytest against real servers; TESTS narrows it
	GRAPHKIN_PROGRAM=$< $(PYTHON) -m pytest -q -n auto --dist loadfile $(TESTS)

# The thread sanitizer is slow, so it gets the tests in which threads meet.
test-sanitized: ## Run the tests under the address, undefined-behaviour and thread sanitizers
	$(MAKE) -Otarget SANITIZE=address,undefined all test-unit test-faults
	$(MAKE) SANITIZE=address,undefined test-server TESTS=tests/api
	$(MAKE) -Otarget SANITIZE=thread all build/thread/tests/test_pool.run
	$(MAKE) SANITIZE=thread test-server TESTS="$(THREADED_TESTS)"

THREADED_TESTS := $(addprefix tests/api/test_,http.py jobs.py learning.py matrix.py) \
	$(addprefix tests/faults/test_,concurrency.py cache.py)

bench: $(BUILD)/graphkin $(VENV)/.installed | build/.packages-bench ## Run the benchmarks on DATA; ONLY="matrix search" narrows them
	GRAPHKIN_PROGRAM=$< GRAPHKIN_DATA=$(DATA) $(PYTHON) -m tests.bench $(ONLY)

quality: $(BUILD)/graphkin $(VENV)/.installed ## Measure the answers beside the peers' on DATA; ONLY="screening" narrows it
	GRAPHKIN_PROGRAM=$< GRAPHKIN_DATA=$(DATA) $(PYTHON) -m tests.quality $(ONLY)

$(VENV)/.installed: tests/requirements.txt | build/.packages-test
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install -q --disable-pip-version-check -r $<
	@touch $@
