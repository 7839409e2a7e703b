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
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install --yes ripgrep
      - name: Allow network namespaces without root
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Replay the cases on each host's newest release
        run: conformance/run.py verify --latest
