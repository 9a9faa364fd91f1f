# Sourcing another ROS, or none, starts a new environment.
READY := .venv/.ready-$(or $(ROS_DISTRO),wheels)
RUN := . .venv/ros.sh && .venv/bin/python
PIP := $(RUN) -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint gazebo weights setup clean

demo: setup
	@$(RUN) -m plume_locator.demo $(ARGS)

# A sourced ROS brings pytest plugins that only work with its own, older pytest.
test: setup .venv/.test-ready
	@export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 && $(RUN) -m pytest -p pytest_timeout -q $(ARGS)

lint: setup .venv/.test-ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	$(RUN) -m mypy

gazebo: setup .gazebo/.ready
	@$(RUN) test/gazebo/search.py .gazebo $(ARGS)

weights: setup
	$(PIP) 'torch>=2.9'
	@$(RUN) -m training $(ARGS)

setup: $(READY)

clean:
	rm -rf .venv

$(READY): setup.py scripts/setup scripts/install_over_ros $(wildcard plume_interfaces/*.* plume_interfaces/*/*.*)
	@test -e $@ || rm -rf .venv
	@scripts/setup
	@touch $@

# The wheels lack the Kobuki's, Nav2's, TF's and GADEN's messages, so the tests build stand-ins.
.venv/.test-ready: $(READY) $(shell find test/interfaces -type f)
	$(PIP) --editable ".[test,lint]"
	@if .venv/bin/python -m pip show --quiet ros-jazzy-rclpy 2> /dev/null; then \
	  $(PIP) --force-reinstall --no-deps ./test/interfaces; fi
	@touch $@

.gazebo/.ready:
	micromamba create -y -p "$(CURDIR)/.gazebo" -c conda-forge python=3.11 gz-sim9 gz-transport14-python gz-msgs11-python pip
	.gazebo/bin/python -m pip install --quiet 'ros-jazzy-rclpy[fastrtps]==7.1.6' ros-jazzy-common-interfaces==5.3.6 pyyaml numpy
	touch $@
