# Every target does its own set-up, in .venv. PYTHON is the interpreter to try first.
PYTHON ?= python3
# Recipes read it from the environment, where spaces and quotes in a path stay text.
export PYTHON
BLENDER ?= blender
export BLENDER

VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
TYPED := build/mypy
DEMO := ragdoll_stairs

.PHONY: help demo test soak window lint bench zip clean bpy-loads

help:
	@echo "make demo   bake the sample ragdoll to a GLB, a .blend and a picture in out/"
	@echo "make test   run the tests"
	@echo "make soak   simulate 1,000 random scenes"
	@echo "make window run the scripted sessions in Blender's own window (BLENDER names the program)"
	@echo "make lint   run ruff and mypy"
	@echo "make bench  measure speed and accuracy beside other engines, into out/ (try ARGS=--help)"
	@echo "make zip    build the Blender extension in dist/: a zip for each platform, and a plain one"
	@echo "make clean  remove all that these made"

demo: $(INSTALLED)
	@mkdir -p out
	$(BIN)/tumble bake sample_blends/$(DEMO).blend --out out/$(DEMO).glb
	$(BIN)/tumble bake sample_blends/$(DEMO).blend --out out/$(DEMO).blend
	$(BIN)/python tools/contact_sheet.py out/$(DEMO).blend out/$(DEMO).png

test: bpy-loads
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal

soak: $(INSTALLED)
	TUMBLE_SOAK=1000 $(BIN)/pytest --numprocesses auto --dist worksteal tests/solver/test_soak.py

# Linux without a screen gets a virtual one.
window:
	@for script in tests/window/*.py; do echo "$$script"; \
		$$([ -z "$$DISPLAY$$WAYLAND_DISPLAY" ] && command -v xvfb-run >/dev/null && echo xvfb-run -a) \
		"$$BLENDER" --factory-startup --enable-event-simulate --python-exit-code 1 \
		--window-geometry 0 0 900 600 --python "$$script" || exit 1; done

# mypy takes a package's name from its folder, so it reads the source through links in one named
# tumble. They lead to the folders and not to the root, which would make a loop.
lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@rm -rf $(TYPED)/tumble && mkdir -p $(TYPED)/tumble
	@cd $(TYPED)/tumble && ln -s $(addprefix ../../../,__init__.py solver addon cli tools benchmarks) .
	cd $(TYPED) && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p tumble

# Where Rapier has no wheel, the rest still runs.
bench: bpy-loads
	-$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev,bench]"
	$(BIN)/python -m benchmarks $(ARGS)

zip:
	@"$$PYTHON" tools/build_zip.py dist build/wheels

clean:
	rm -rf $(VENV) build dist out tumble.egg-info .pytest_cache .ruff_cache

bpy-loads: $(INSTALLED)
	@$(BIN)/python tools/check_bpy.py

$(INSTALLED): pyproject.toml | $(BIN)/pip
	@echo "Installing into $(VENV). The first time, this downloads Blender's bpy module (400 MB)."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@

$(BIN)/pip:
	@"$$PYTHON" tools/make_venv.py $(VENV)
