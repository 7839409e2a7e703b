# Once a week, every repository of an organization. READ_TOKEN must be able to read their contents.
name: skillfit across the organization

on:
  schedule:
    - cron: "0 6 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      repositories: ${{ steps.list.outputs.repositories }}
    steps:
      - id: list
        # A matrix holds at most 256 jobs.
        run: |
          names=$(gh repo list "$GITHUB_REPOSITORY_OWNER" --source --no-archived --limit 256 --json nameWithOwner --jq 'map(.nameWithOwner)')
          echo "repositories=$names" >> "$GITHUB_OUTPUT"
        env:
          GH_TOKEN: ${{ secrets.READ_TOKEN }}

  skills:
    needs: list
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        repository: ${{ fromJSON(needs.list.outputs.repositories) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ matrix.repository }}
          token: ${{ secrets.READ_TOKEN }}
          persist-credentials: false
      - uses: OWNER/skillfit@v0.1.0
