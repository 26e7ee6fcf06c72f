name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            run: bash .ci/run
          - os: macos-latest
            run: brew install mercurial && npm test
          # The suites that drive DSH script bash commands, and DSH on Windows has PowerShell instead.
          - os: windows-latest
            run: npm test -- rust engine
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'Linux'
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.run }}
        shell: bash

  # Every sweep in full, and the sessions of 250 turns.
  long:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            run: npm test -- long
          - os: macos-latest
            run: brew install mercurial && npm test -- long
          - os: windows-latest
            run: npm test -- long rust engine
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.run }}
        shell: bash

  pack:
    if: github.ref_type == 'tag'
    needs: [test, long]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm run dist
      - uses: actions/upload-artifact@v4
        with:
          name: dsh-turnback
          path: dsh-turnback-*.tgz
          if-no-files-found: error

  # The binaries are all built on Linux, so each is run once where it is meant to.
  run-packed:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/download-artifact@v5
        with:
          name: dsh-turnback
      - name: Run the packed engine
        shell: bash
        run: |
          tar -xzf dsh-turnback-*.tgz --strip-components=1 package/engine
          TURNBACK_LONG=1 node --test __test__/engine/{round-trips,crashes,watcher}.test.mjs
