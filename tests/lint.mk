# Every linter, on all code.
C_FILES := $(shell find core store server tests -name '*.[ch]' -o -name '*.cpp') \
	$(wildcard deploy/python/*.c)
TIDY_SET := $(if $(filter x86_64,$(MACHINE)),avx2,portable)

# The analyzer follows each function's paths until this budget is spent. Its default takes three times as long.
TIDY_FLAGS := -Werror $(SET_FLAGS_$(TIDY_SET)) -DLANES_SUFFIX=$(TIDY_SET) \
	-Xclang -analyzer-config -Xclang max-nodes=75000

.PHONY: lint lint-c lint-layers lint-python format

lint: lint-c lint-layers lint-python lint-js | build/.packages-lint ## Run every linter
	shellcheck deploy/*.sh .ci/run

lint-c: $(patsubst %,build/tidy/%.clean,$(filter %.c,$(C_FILES))) | build/.packages-lint
	clang-format --dry-run -Werror $(C_FILES)

build/tidy/deploy/python/%.clean: C_FLAGS += -isystem "$(PYTHON_HEADERS)"
$(patsubst %,build/tidy/%.clean,$(filter deploy/%,$(C_FILES))): | build/.packages-python

build/tidy/%.clean: % .clang-tidy $(filter %.h,$(C_FILES)) | build/.packages-lint build/.packages-test
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(C_FLAGS) $(TIDY_FLAGS) >$@ 2>&1 || { cat $@; exit 1; }

lint-layers: $(CORE_OBJECTS) $(SERVER_OBJECTS) | build/.packages-test
	@python3 -m tests.layers $^

lint-python: $(VENV)/.installed
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	cd deploy/python && $(abspath $(PYTHON)) -m mypy

format: $(VENV)/.installed format-js | build/.packages-lint ## Format the C, the Python and the JavaScript
	clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format .
