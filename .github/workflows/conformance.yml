name: Conformance

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  latest-hosts:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install --yes ripgrep
      - name: Allow network namespaces without root
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Replay the cases on each host's newest release
        run: conformance/run.py verify --latest
      - name: Replay the calls
        run: conformance/run.py calls --latest
