name: Release

on:
  push:
    tags: ["v*.*.*"]

permissions: {}

jobs:
  draft:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: grep --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    needs: draft
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    permissions:
      contents: write # to attach the archives
    defaults:
      run:
        shell: bash
    env:
      SKILLFIT_REPOSITORY: ${{ github.repository }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - run: rustup update stable && cargo build --release --locked
      - name: Pack the binary, its man page and its completions, under the name that action/install.sh asks for
        run: |
          mkdir package dist
          cp "target/release/skillfit$([ "$RUNNER_OS" != Windows ] || echo .exe)" README.md LICENSE-* package/
          package/skillfit man > package/skillfit.1
          for shell in bash fish zsh powershell; do package/skillfit completions "$shell" > "package/skillfit.$shell"; done
          archive=skillfit-$RUNNER_OS-$RUNNER_ARCH.tar.gz
          tar -czf "dist/$archive" -C package .
          pipx run maturin build --release --locked --out dist
          cd dist
          for file in *; do openssl dgst -sha256 -r "$file" | tr -d '\r' > "$file.sha256"; done
      - run: gh release upload "$GITHUB_REF_NAME" dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write # to publish the release
    steps:
      - run: gh release edit "$GITHUB_REF_NAME" --draft=false --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
