# Findings as code scanning alerts, which then decide whether a pull request may merge.
name: skillfit

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

jobs:
  skills:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # for the upload
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: OWNER/skillfit@v0.1.0
        with:
          sarif: true
          fail-on: never
