# The C programs here serve HTTP from inside the test, whose allocator and disk fail on demand.
FAULT_TESTS := $(patsubst tests/faults/%.c,$(BUILD)/tests/faults/%,$(wildcard tests/faults/test_*.c))
FAULT_SUPPORT := $(call objects,$(filter-out tests/faults/test_%,$(wildcard tests/faults/*.c)))
ALLOCATORS := malloc calloc realloc reallocarray strdup strndup

$(call objects,$(wildcard tests/faults/*.c)): | build/.packages-test

$(FAULT_TESTS): $(BUILD)/%: $(BUILD)/objects/%.c.o $(FAULT_SUPPORT) $(SERVER_OBJECTS) $(BUILD)/libcore.a $(BUILD)/liblinear.a
	@mkdir -p $(@D)
	$(LINK) -lcmocka $(ALLOCATORS:%=-Wl,--wrap=%) -Wl,--wrap=log_end

.PHONY: test-faults soak
test-faults: $(FAULT_TESTS:%=%.run) ## Fail every allocation and every write, and cut the power

soak: $(BUILD)/graphkin $(VENV)/.installed ## Mix reads and writes for SECONDS=600, checking answers and memory
	GRAPHKIN_PROGRAM=$< $(PYTHON) -m tests.faults.soak $(or $(SECONDS),600)
