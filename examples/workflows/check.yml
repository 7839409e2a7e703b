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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/skillfit@v0.1.0
        with:
          comment: true
          suggestions: true
