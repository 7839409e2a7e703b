name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup update stable && .ci/run
      - run: cargo install --locked cargo-deny && cargo deny check

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup update stable && cargo test --locked
      - name: The Action builds itself and passes the sound examples
        uses: ./ # zizmor: ignore[self-repository] actionlint and act know only this form
        with:
          paths: |
            examples/clean
            examples/multi-host
            examples/plugin
      - id: broken
        name: The Action reports the broken example
        uses: ./ # zizmor: ignore[self-repository] actionlint and act know only this form
        with:
          paths: examples/broken
          fail-on: never
      - run: grep --quiet '"ruleId"' "$SARIF"
        env:
          SARIF: ${{ steps.broken.outputs.sarif-file }}
