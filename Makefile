# Every target does its own set-up, in .venv. PYTHON is the interpreter to try first.
PYTHON ?= python3
# Recipes read it from the environment, where spaces and quotes in a path stay text.
export PYTHON
# BLENDER names a Blender executable. Without it, the tests that need one are skipped.
export BLENDER

VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
TYPED := build/mypy
DEMO := ragdoll_stairs

PIP_INSTALL := -m pip install --quiet --disable-pip-version-check
IN_PARALLEL := --numprocesses auto --maxprocesses 8 --dist worksteal

# The Blenders of `make test-all`: for each, its Python and then its pins.
VERSIONS := 4.2 4.5 5.2
NEEDS_4.2 := 3.11 bpy==4.2.23 numpy==1.24.4
NEEDS_4.5 := 3.11 bpy==4.5.18 numpy==1.26.4
NEEDS_5.2 := 3.13 bpy==5.2.6 numpy==2.5.5
pinned = $(shell grep -oE '($(1))==[0-9.]+' pyproject.toml | sort -u)
# Those whose version depends on the platform, as a file for pip's --constraint.
CONSTRAINTS := build/constraints.txt

.PHONY: help demo picture test test-slow test-all soak window lint names bench zip clean
.PHONY: bpy-loads test-blender $(VERSIONS:%=test-%)

help:
	@echo "make demo   bake the sample ragdoll to a GLB, a .blend and a picture in out/"
	@echo "make picture"
	@echo "            render the README's and the manual's pictures again, but for those of panels"
	@echo "make test   run the tests, but for the slow ones"
	@echo "make test-slow"
	@echo "            run those"
	@echo "make test-all"
	@echo "            run all on Blender $(VERSIONS), and in the executable that BLENDER names"
	@echo "make soak   simulate 100,000 random scenes, and bake 200 in Blender"
	@echo "make window run the scripted sessions in Blender's own window (BLENDER names the program)"
	@echo "make lint   run ruff and mypy"
	@echo "make names  pin what the manual shows and what files store"
	@echo "make bench  measure speed and accuracy beside other engines, into out/ (try ARGS=--help)"
	@echo "make zip    build the Blender extension in dist/: a zip for each platform, and a plain one"
	@echo "make clean  remove all that these made"

demo: $(INSTALLED)
	@mkdir -p out
	$(BIN)/tumble bake sample_blends/$(DEMO).blend --out out/$(DEMO).glb
	$(BIN)/tumble bake sample_blends/$(DEMO).blend --out out/$(DEMO).blend
	$(BIN)/python tools/contact_sheet.py out/$(DEMO).blend out/$(DEMO).png

picture: demo
	$(BIN)/python tools/animated_picture.py out/$(DEMO).blend docs/images/tumble.gif
	$(BIN)/python tools/manual_pictures.py

test: bpy-loads
	$(BIN)/pytest $(IN_PARALLEL) -m "not slow" $(ARGS)

test-slow: bpy-loads
	$(BIN)/pytest $(IN_PARALLEL) -m slow $(ARGS)

# One Blender's failure does not hide the next one's.
test-all:
	@$(MAKE) --no-print-directory --keep-going $(VERSIONS:%=test-%) test-blender

$(VERSIONS:%=test-%): test-%: build/bpy-%/installed
	@build/bpy-$*/bin/python tools/check_bpy.py
	build/bpy-$*/bin/pytest $(IN_PARALLEL) $(ARGS)

# Sets `program` to the executable and `python` to its Python's version, and installs Numba for that.
FIND_BLENDER = program=$${BLENDER:-$$(command -v blender)}; \
	if [ -z "$$program" ]; then echo "Skipped the executable: set BLENDER to one." >&2; exit; fi; \
	python=$$("$$program" --background --factory-startup --python-expr \
		'import sys; print("Its Python is %d.%d" % sys.version_info[:2])' \
		| sed -n 's/^Its Python is //p'); \
	$(MAKE) --no-print-directory --silent build/for-blender/$$python/installed

test-blender: build/for-blender/installed
	@$(FIND_BLENDER) && \
	"$$program" --background --factory-startup --python-exit-code 1 \
		--python tools/pytest_in_blender.py -- build/for-blender -o testpaths=tests/addon $(ARGS)

soak: bpy-loads
	TUMBLE_SOAK=100000 TUMBLE_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal \
		tests/solver/test_soak.py
	TUMBLE_SOAK=100 $(BIN)/pytest $(IN_PARALLEL) tests/addon/test_random_scenes.py

# Linux without a screen gets a virtual one.
window:
	@$(FIND_BLENDER) && if [ -z "$$DISPLAY$$WAYLAND_DISPLAY" ] && command -v xvfb-run >/dev/null; \
		then set -- xvfb-run -a -s "-screen 0 1600x1000x24"; fi && \
		for script in tests/window/*.py; do echo "$$script"; \
		PYTHONPATH="$$PWD/build/for-blender/$$python" "$$@" \
		"$$program" --factory-startup --python-use-system-env --enable-event-simulate \
		--python-exit-code 1 --window-geometry 0 0 1600 1000 --python "$$script" || exit 1; done

# mypy takes a package's name from its folder, so it reads the source through links in one named
# tumble. They lead to the folders and not to the root, which would make a loop.
lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@rm -rf $(TYPED)/tumble && mkdir -p $(TYPED)/tumble
	@cd $(TYPED)/tumble && ln -s $(addprefix ../../../,__init__.py solver addon cli tools benchmarks) .
	cd $(TYPED) && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p tumble

names: bpy-loads
	$(BIN)/python tools/public_names.py tests/addon/public_names.txt

# Where Rapier has no wheel, the rest still runs.
bench: bpy-loads
	-$(BIN)/python $(PIP_INSTALL) --editable ".[dev,bench]"
	$(BIN)/python -m benchmarks $(ARGS)

zip:
	@"$$PYTHON" tools/build_zip.py dist build/wheels

clean:
	rm -rf $(VENV) build dist out tumble.egg-info .pytest_cache .ruff_cache

bpy-loads: $(INSTALLED)
	@$(BIN)/python tools/check_bpy.py

$(INSTALLED): pyproject.toml | $(BIN)/pip
	@echo "Installing into $(VENV). The first time, this downloads Blender's bpy module (400 MB)."
	$(BIN)/python $(PIP_INSTALL) --editable ".[dev]"
	@touch $@

$(BIN)/pip:
	@"$$PYTHON" tools/make_venv.py $(VENV)

$(CONSTRAINTS): pyproject.toml
	@mkdir -p $(@D)
	@sed -nE 's/^ *"((coacd|llvmlite|numba)==.*)",$$/\1/p' $< > $@

build/bpy-%/installed: $(CONSTRAINTS) Makefile
	@echo "Installing into $(@D). The first time, this downloads bpy $* (400 MB)."
	@[ -x $(@D)/bin/pip ] || "$$PYTHON" tools/make_venv.py $(@D) $(firstword $(NEEDS_$*))
	$(@D)/bin/python $(PIP_INSTALL) --editable ".[concave,view,cluster]" --constraint $(CONSTRAINTS) \
		$(wordlist 2,9,$(NEEDS_$*)) $(call pinned,pytest|pytest-xdist|setuptools)
	@touch $@

# These suit any Python, so Blender's own can borrow them.
build/for-blender/installed: $(CONSTRAINTS) | $(BIN)/pip
	@rm -rf $(@D)
	$(BIN)/python $(PIP_INSTALL) --target $(@D) $(call pinned,pytest)
	$(BIN)/python $(PIP_INSTALL) --target $(@D) --no-deps coacd --constraint $(CONSTRAINTS)
	@touch $@

# These are built for one Python each.
build/for-blender/%/installed: build/for-blender/installed
	$(BIN)/python $(PIP_INSTALL) --target $(@D) --no-deps numba llvmlite \
		--constraint $(CONSTRAINTS) --python-version $* --only-binary :all:
	@touch $@
