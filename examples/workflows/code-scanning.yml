# Findings as code scanning alerts. The step still fails on new errors, since a fork's pull request cannot upload any.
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
      actions: read # for the upload in a private repository
      contents: read
      security-events: write # for the upload
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/skillfit@v0.1.0
        with:
          sarif: true
