name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [demo, test, test-threads, fuzz, test-packages, lint]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Let the tests attach to their own programs, and run the sanitizers
        run: sudo sysctl kernel.yama.ptrace_scope=0 vm.mmap_rnd_bits=28
      # Linted apart, each file must include what it uses.
      - run: make WERROR=ON UNITY=${{ matrix.target == 'lint' && 'OFF' || 'ON' }} ${{ matrix.target }}
      - if: matrix.target == 'test-packages'
        uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/dist
