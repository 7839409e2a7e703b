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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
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
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    permissions:
      contents: write # to attach the archives
    defaults:
      run:
        shell: bash
    env:
      SKILLFIT_REPOSITORY: ${{ github.repository }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup update stable
      - name: Link the C library in, so that the binary also runs on musl and on an older glibc
        if: runner.os == 'Linux'
        run: echo "CARGO_TARGET_$(rustc --print host-tuple | tr a-z- A-Z_)_RUSTFLAGS=-C target-feature=+crt-static" >> "$GITHUB_ENV"
      - run: cargo build --release --locked --target "$(rustc --print host-tuple)"
      - name: Pack the binary, its man page and its completions, under the name that action/install.sh asks for
        run: |
          mkdir package dist
          cp "target/$(rustc --print host-tuple)/release/skillfit$([ "$RUNNER_OS" != Windows ] || echo .exe)" README.md LICENSE-* package/
          package/skillfit man > package/skillfit.1
          for shell in bash fish zsh powershell; do package/skillfit completions "$shell" > "package/skillfit.$shell"; done
          archive=skillfit-$RUNNER_OS-$RUNNER_ARCH.tar.gz
          tar -czf "dist/$archive" -C package .
          pipx run maturin build --release --locked --target "$(rustc --print host-tuple)" --out dist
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
