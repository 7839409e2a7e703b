#!/usr/bin/env bash
# Runs the real action.yml under act, with no network and no Docker: on pushes, and on pull requests
# from a depth-1 checkout of the merge commit. It needs Linux, act and `unshare`.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
binary=${SKILLFIT:-$project/target/release/skillfit}
[[ -n ${SKILLFIT:-} ]] || cargo build --quiet --release --manifest-path "$project/Cargo.toml"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch GIT_AUTHOR_NAME=test GIT_COMMITTER_NAME=test
export GIT_AUTHOR_EMAIL=test@example.invalid GIT_COMMITTER_EMAIL=test@example.invalid

skill() { mkdir -p "$1" && printf -- '---\ndescription: %s\n---\nAnswer in the chat.\n' "$2" > "$1/SKILL.md"; }
commit() { git add --all && git commit --quiet --message "$1"; }

# The base has an error already. One branch adds a sound skill, and the other a faulty one.
git init --quiet --initial-branch main "$scratch/origin" && cd "$scratch/origin"
git config uploadpack.allowAnySHA1InWant true
mkdir -p .github/workflows tool && cp "$project/action.yml" tool/
cat > .github/workflows/try.yml <<'WORKFLOW'
on: [push, pull_request]
jobs:
  try:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: skillfit
        uses: ./tool
        with:
          binary: ${{ vars.BINARY }}
          paths: ${{ vars.PATHS }}
      - if: always()
        run: |
          test -s "$SARIF" && echo "outputs: errors=$ERRORS"
        env:
          SARIF: ${{ steps.skillfit.outputs.sarif-file }}
          ERRORS: ${{ steps.skillfit.outputs.errors }}
WORKFLOW
skill .claude/skills/old 'Explain code #1 in a log.' && commit base
base=$(git rev-parse HEAD)
for branch in sound faulty; do
  git switch --quiet --create "$branch" main
  skill "my app/.claude/skills/new" "Explain $([[ $branch == sound ]] && echo 'a' || echo 'the #2') warning." && commit "$branch"
  git switch --quiet --create "merged-$branch" main && git merge --quiet --no-ff --message merge "$branch"
done

failures=0
try() {
  local event=$1 branch=$2 paths=$3 wanted_status=$4 wanted_errors=$5 status=0 checkout=$2
  [[ $event == push ]] || checkout=merged-$branch
  rm -rf "$scratch/checkout" && git clone --quiet --depth 1 --branch "$checkout" "file://$scratch/origin" "$scratch/checkout"
  if [[ $event == push ]]; then
    echo "{\"before\": \"$base\"}"
  else
    echo "{\"pull_request\": {\"number\": 1, \"base\": {\"sha\": \"$base\"}, \"head\": {\"sha\": \"$(git rev-parse "$branch")\"}}}"
  fi > "$scratch/event.json"
  unshare --map-root-user --net act "$event" --directory "$scratch/checkout" --eventpath "$scratch/event.json" \
    --platform ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server \
    --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1 \
    --var "BINARY=$binary" --var "PATHS=$paths" > "$scratch/log" 2>&1 || status=1
  if [[ $status == "$wanted_status" ]] && grep --quiet "outputs: errors=$wanted_errors" "$scratch/log"; then
    echo "ok: $event, $branch, paths '$paths'"
  else
    cat "$scratch/log" && echo "FAILED: $event, $branch, paths '$paths'" && failures=$((failures + 1))
  fi
}

for event in push pull_request; do
  try "$event" sound '' 0 0
  try "$event" faulty '' 1 1
  try "$event" faulty 'my app' 1 1
  try "$event" faulty .claude 0 0
done
exit $((failures > 0))
