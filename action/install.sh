#!/usr/bin/env bash
# Gets the Action a binary: a release whose checksum holds, else a build of the Action's own checkout.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"
own=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml | head -n 1)
version=${VERSION:-$own} && version=${version#v}
archive=skillfit-$RUNNER_OS-$RUNNER_ARCH.tar.gz
url=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version/$archive
[[ $version =~ ^[0-9A-Za-z.+-]+$ ]] || { echo "::error::The version must look like $own" && exit 2; }
folder=$(mktemp -d "$RUNNER_TEMP/skillfit-XXXXXX")

if [[ -n $REPOSITORY ]] && curl --fail --silent --location --retry 2 --output "$folder/$archive" "$url"; then
  cd "$folder"
  curl --fail --silent --show-error --location --retry 2 --remote-name "$url.sha256"
  if command -v sha256sum > /dev/null; then sha256sum --check "$archive.sha256"; else shasum -a 256 --check "$archive.sha256"; fi
  tar -xzf "$archive"
elif [[ $version == "$own" ]]; then
  target=${CARGO_TARGET_DIR:-$RUNNER_TEMP/skillfit-build}
  cargo build --release --locked --target-dir "$target"
  folder=$target/release
else
  echo "::error::There is no release $version to install" && exit 2
fi
echo "binary=$folder/skillfit" >> "$GITHUB_OUTPUT"
