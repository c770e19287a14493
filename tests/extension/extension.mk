# The server again, with the kernel of this folder in its registry.
$(BUILD)/objects/tests/extension/registry.o: core/kernels/registry.c | build/.packages-build
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(C_FLAGS) $(CFLAGS) '-DEACH_EXTRA_KERNEL(X)=X(KERNEL_SIZE)' -MMD -MP -c -o $@ $<

$(BUILD)/graphkin-extended: $(BUILD)/objects/tests/extension/registry.o \
		$(call objects,tests/extension/kernels.c server/main.c) $(ARCHIVES)
	$(LINK)

test-server: $(BUILD)/graphkin-extended
