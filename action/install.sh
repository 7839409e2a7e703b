#!/usr/bin/env bash
# Gets the Action a binary: a release whose checksum holds and that runs here, else a build of the Action's own checkout.
set -euo pipefail

fail() { echo "::error title=skillfit::$1" && exit 2; }

# Curl's complaint is kept as the reason. The token goes by its input, where no process list shows it.
download() {
  local url=$1 file=$2 header=${3:-} accept=${4:-*/*}
  reason=$(curl --fail --silent --show-error --location --retry 2 --header @- --header "Accept: $accept" \
    --output "$folder/$file" "$url" <<< "$header" 2>&1)
}

download_in_public() {
  local url=${RELEASES:-$GITHUB_SERVER_URL/$REPOSITORY/releases}/download/v$version/$archive
  if ! download "$url.sha256" "$archive.sha256" || ! download "$url" "$archive"; then
    reason="$url could not be downloaded (${reason##*curl: })" && return 1
  fi
  # A server that wants a login answers with its sign-in page.
  reason="$url is behind a login"
  grep -Eq '^[0-9a-f]{64} ' "$folder/$archive.sha256"
}

# The id of a release's file. With the uploader's object gone, each file's fields stand between two braces.
asset_id() {
  tr -d ' \r\n' < "$folder/release.json" | sed -E 's/\{[/?][^{}]*\}//g; s/"uploader":\{[^{}]*\}//g' | tr '{}' '\n' |
    grep -F "\"name\":\"$1\"" | grep -Eo '"id":[0-9]+' | head -n 1 | cut -d : -f 2
}

download_with_token() {
  local api=${GITHUB_API_URL:-}/repos/$REPOSITORY/releases login="Authorization: Bearer ${TOKEN:-}" in_public=$reason file id
  [[ -n ${TOKEN:-} && -n ${GITHUB_API_URL:-} && -z ${RELEASES:-} ]] || return 1
  if download "$api/tags/v$version" release.json "$login"; then
    for file in "$archive.sha256" "$archive"; do
      id=$(asset_id "$file") || { reason="release $version has no $file" && return 1; }
      download "$api/assets/$id" "$file" "$login" application/octet-stream || return 1
    done
    return 0
  fi
  reason="$in_public, and the token cannot read that release either"
  return 1
}

unpack() (
  cd "$folder"
  if command -v sha256sum > /dev/null; then sha256sum -c "$archive.sha256"; else shasum -a 256 -c "$archive.sha256"; fi &&
    tar -xzf "$archive"
)

runs_here() {
  local complaint
  complaint=$("$folder/skillfit" --version 2>&1) && return 0
  reason="the released binary does not run on this machine, whose C library may be musl or an older glibc (${complaint%%$'\n'*})"
  return 1
}

install_release() {
  reason="this copy of the Action is part of the workflow's repository"
  [[ -n $REPOSITORY || -n ${RELEASES:-} ]] || return 1
  download_in_public || download_with_token || return 1
  unpack || fail "$archive does not match its checksum, or is damaged"
  runs_here
}

build() {
  local why="No release could be installed: ${reason//$'\n'/ }"
  local ways="Set \`releases\` to where skillfit's releases are (on Enterprise Server, that may be github.com), \`token\` to one that can read them, or \`binary\` to a ready one."
  [[ $version == "$own" ]] || fail "$why. Only version $own can be built from this checkout. $ways"
  command -v cargo > /dev/null || fail "$why. There is no Rust here to build it with. $ways"
  echo "::notice title=skillfit::$why. Building skillfit instead takes minutes."
  local target=${CARGO_TARGET_DIR:-$RUNNER_TEMP/skillfit-build}
  cargo build --release --locked --target-dir "$target" || fail "$why, and the build failed too. $ways"
  folder=$target/release
}

cd "$GITHUB_ACTION_PATH"
own=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml | head -n 1)
version=${VERSION:-$own} && version=${version#v}
[[ $version =~ ^[0-9A-Za-z.+-]+$ ]] || fail "The version must look like $own"
archive=skillfit-$RUNNER_OS-$RUNNER_ARCH.tar.gz
folder=$(mktemp -d "$RUNNER_TEMP/skillfit-XXXXXX")
install_release || build
echo "binary=$folder/skillfit" >> "$GITHUB_OUTPUT"
