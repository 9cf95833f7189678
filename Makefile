# Each target installs what it needs into $(VENV), once.
PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
TEST_EXTRAS ?= test,cluster,graph-cut,onnx

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c $(CONSTRAINTS)

# $(VENV) has a ROS of its own, which must not mix with one that the shell has sourced.
unexport PYTHONPATH ROS_DISTRO RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
ifdef ROS_DISTRO
unexport LD_LIBRARY_PATH
endif
export AMENT_PREFIX_PATH := $(abspath $(VENV))
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo test lint format settings

demo: $(VENV)/.installed
	$(BIN)/stereo-depth demo $(ARGS)

test: $(VENV)/.installed-$(TEST_EXTRAS)
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-lint
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

settings: $(VENV)/.installed
	$(BIN)/python -m stereo_depth_ros.ros.reference

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.py $(CONSTRAINTS) requirements/ros.txt | $(BIN)/pip
	$(INSTALL) -e '.[demo]'
	$(INSTALL) -r requirements/ros.txt || echo "rclpy cannot be installed here. All that needs no ROS still runs."
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(INSTALL) -e '.[$*]'
	touch $@
