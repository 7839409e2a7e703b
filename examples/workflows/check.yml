# Annotations and a job summary, plus one comment and review suggestions on a pull request.
name: skillfit

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions: {}

jobs:
  skills:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment and the suggestions
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: OWNER/skillfit@v0.1.0
        with:
          comment: true
          suggestions: true
