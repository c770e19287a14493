# The Python package's compiled parts, and a wheel that runs where nothing else is installed.
# deploy/python/hatch_build.py is what pip runs, here and for a git URL.
SHORTEN := deploy/python/graphkin/_shorten.abi3.so
PYTHON_HEADERS ?= $(shell python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
WHEEL_WORK := $(BUILD)/wheel
DIST ?= $(BUILD)/dist

.PHONY: wheel

# Python loads this, so it is never built with a sanitizer.
$(SHORTEN): deploy/python/shorten.cpp | build/.packages-build build/.packages-python
	@echo "compiling $<"
	$(QUIET)$(CXX) -std=c++17 -O2 -s -fPIC -shared -isystem "$(PYTHON_HEADERS)" \
		$(filter -W%,$(COMMON_FLAGS)) -o $@ $<

test-server bench quality: $(SHORTEN)

wheel: $(BUILD)/graphkin $(SHORTEN) $(VENV)/.installed ## Build the Python wheel, with the program and its libraries, in build/dist
	rm -rf $(WHEEL_WORK)
	sh deploy/licences.sh $< $(WHEEL_WORK)/licences
	GRAPHKIN_PROGRAM=$(abspath $<) GRAPHKIN_LICENCES=$(abspath $(WHEEL_WORK))/licences \
		$(PYTHON) -m pip wheel -q --no-deps --no-build-isolation -w $(WHEEL_WORK) ./deploy/python
	PATH="$(abspath $(VENV))/bin:$$PATH" auditwheel repair $(AUDITWHEEL_FLAGS) -w $(DIST) $(WHEEL_WORK)/*.whl
