name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.13
            3.11
      - name: Install Blender
        run: |
          sudo snap install blender --classic --channel=4.5lts/stable
          echo "BLENDER=/snap/blender/current/blender" >> "$GITHUB_ENV"
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: zips
          path: dist/*.zip
          if-no-files-found: error

  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --editable ".[dev]"
      - name: Build and install the zip, bake every sample, and run the command
        run: >-
          python -m pytest --numprocesses auto
          tests/project/test_extension.py tests/project/test_locale.py
          tests/solver/test_compiling.py
          tests/addon/test_every_sample.py tests/addon/test_old_files.py
