# The Python package's compiled parts, and a wheel that runs where nothing else is installed.
# deploy/python/hatch_build.py is what pip runs, here and for a git URL.
EXTENSION := deploy/python/graphkin/_graph_json.abi3.so
PYTHON_HEADERS ?= $(shell python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
WHEEL_WORK := $(BUILD)/wheel
DIST ?= $(BUILD)/dist

.PHONY: wheel

# Python loads this, so it is never built with a sanitizer. The compiler tells C from C++ by the
# files' names, and -flto inlines the one's functions in the other's.
$(EXTENSION): deploy/python/graph_json.c core/base/buffer.c server/json/number.cpp \
		core/base/buffer.h core/base/common.h server/json/number.h \
		| build/.packages-build build/.packages-python
	@echo "compiling $<"
	$(QUIET)$(CC) -O2 -flto -fno-plt -s -fPIC -shared -fvisibility=hidden -isystem "$(PYTHON_HEADERS)" \
		$(filter -I% -D% -W%,$(COMMON_FLAGS)) -o $@ $(filter-out %.h,$^) -lstdc++

test-server bench quality: $(EXTENSION)

wheel: $(BUILD)/graphkin $(EXTENSION) $(VENV)/.installed ## Build the Python wheel, with the program and its libraries, in build/dist
	rm -rf $(WHEEL_WORK)
	sh deploy/licences.sh $< $(WHEEL_WORK)/licences
	GRAPHKIN_PROGRAM=$(abspath $<) GRAPHKIN_LICENCES=$(abspath $(WHEEL_WORK))/licences \
		$(PYTHON) -m pip wheel -q --no-deps --no-build-isolation -w $(WHEEL_WORK) ./deploy/python
	PATH="$(abspath $(VENV))/bin:$$PATH" auditwheel repair $(AUDITWHEEL_FLAGS) -w $(DIST) $(WHEEL_WORK)/*.whl
