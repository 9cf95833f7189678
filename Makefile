# Each target installs what it needs into $(VENV), once.
PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
TEST_EXTRAS ?= test,cluster,graph_cut,onnx

BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c $(CONSTRAINTS)
ROS := AMENT_PREFIX_PATH=$${AMENT_PREFIX_PATH:-$(abspath $(VENV))} ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST

.PHONY: demo test lint format settings

demo: $(VENV)/.installed
	$(ROS) $(BIN)/stereo-depth demo

test: $(VENV)/.installed-test
	$(ROS) $(BIN)/python -m pytest $(ARGS)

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

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.py $(CONSTRAINTS) requirements/ros.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -e '.[demo]'
	$(INSTALL) -r requirements/ros.txt || echo "rclpy cannot be installed here. All that needs no ROS still runs."
	touch $@

$(VENV)/.installed-test: $(VENV)/.installed
	$(INSTALL) -e '.[$(TEST_EXTRAS)]'
	touch $@

$(VENV)/.installed-lint: $(VENV)/.installed
	$(INSTALL) -e '.[lint]'
	touch $@
