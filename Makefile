# Every target first installs what it needs. docs/development.md describes them.

BUILD ?= build
WERROR ?= OFF
UNITY ?= ON
RUNS ?= 5000
PYTHON ?= .tools/venv/bin/python
JOBS ?= $(shell nproc)

export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
OPTIONS := -DCUPROF_WERROR=$(WERROR) -DCUPROF_UNITY=$(UNITY)
CONFIGURE := cmake -G Ninja --log-level=WARNING $(OPTIONS)
CTEST := ctest --parallel $(JOBS) --output-on-failure --no-tests=error --progress

.PHONY: all configure configure-tests demo examples test test-plain test-sanitized test-threads \
  test-packages fuzz goldens portable wheel package lint format clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --target bin/cuprof lib/libcuprof-inject.so bin/cuprof-demo

configure:
	@scripts/setup build
	$(CONFIGURE) -B $(BUILD)

demo: all
	@scripts/demo $(BUILD)

examples:
	@$(MAKE) --no-print-directory -C examples OUT=$(abspath $(BUILD))/examples

test: test-plain test-sanitized

configure-tests:
	@scripts/setup build test
	$(CONFIGURE) -B $(BUILD) -DCUPROF_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/.tools/venv/bin/python

test-plain: configure-tests
	cmake --build $(BUILD)
	$(CTEST) --test-dir $(BUILD)

test-sanitized:
	@scripts/setup build
	$(CONFIGURE) -B $(BUILD)/sanitized -DCUPROF_SANITIZE=address,undefined
	cmake --build $(BUILD)/sanitized --target unit-tests
	$(CTEST) --test-dir $(BUILD)/sanitized --label-regex '^unit$$'

test-threads:
	@scripts/setup build
	$(CONFIGURE) -B $(BUILD)/threads -DCUPROF_SANITIZE=thread
	cmake --build $(BUILD)/threads --target threads-tests
	$(CTEST) --test-dir $(BUILD)/threads --label-regex '^threads$$'

fuzz:
	@scripts/setup build fuzz
	scripts/fuzz $(BUILD) $(RUNS)

goldens: export CUPROF_UPDATE_GOLDENS := 1
goldens: test-plain

portable:
	@scripts/setup portable
	scripts/portable $(BUILD) $(OPTIONS)

wheel:
	@scripts/setup portable package
	scripts/wheel $(BUILD) $(PYTHON) $(OPTIONS)

package: portable wheel
	scripts/tarball $(BUILD)

test-packages: package configure-tests
	cmake --build $(BUILD) --target standin-cupti scenario
	CUPROF_BUILD=$(abspath $(BUILD)) tests/scenarios/run tests/packages

lint: configure-tests
	@scripts/setup lint
	scripts/lint $(BUILD) $(JOBS)

format:
	@scripts/setup lint
	scripts/lint --format

clean:
	rm -rf $(BUILD)
