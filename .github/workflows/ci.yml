name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # ./dev knows the packages of Debian 12. The tests make namespaces and mounts, which needs the privilege.
    container:
      image: debian:12
      options: --privileged --init
    steps:
      - run: apt-get update -qq && apt-get install -qq --no-install-recommends ca-certificates curl bzip2 git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache
          key: linux-${{ github.sha }}
          restore-keys: linux-
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/Library/Caches/ccache
          key: macos-${{ github.sha }}
          restore-keys: macos-
      # Without CI, warnings are no errors: Homebrew's libraries and Apple's compiler change under us.
      - run: env -u CI ./dev test
