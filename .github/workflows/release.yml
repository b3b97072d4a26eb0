name: Wheels and archives

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each is built where it runs, since the binary takes its plugins from the same build.
        include:
          - { name: linux-x86_64, runner: ubuntu-24.04 }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm }
          - { name: macos-arm64, runner: macos-15 }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: windows-x86_64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # On Linux it builds in a container with glibc 2.28, which clusters with RHEL 8 have.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - name: Run the main job from the wheel
        run: |
          python -m pip install --no-index --find-links dist pozzolan
          pozzolan new "$RUNNER_TEMP/study"
          pozzolan run "$RUNNER_TEMP/study"
      - name: Pack the same binary as an archive
        env:
          ARCHIVE: pozzolan-${{ matrix.name }}
        run: |
          mkdir "$ARCHIVE" out
          cp dist/*.whl out
          cp -r README.md CHANGELOG.md LICENSE docs "$ARCHIVE"
          cp plugins/charts/fonts/LICENSE "$ARCHIVE/LICENSE-FONT"
          python -c 'import shutil, sys; shutil.copy(shutil.which("pozzolan"), sys.argv[1])' "$ARCHIVE"
          if [ "$RUNNER_OS" = Windows ]; then 7z a "out/$ARCHIVE.zip" "$ARCHIVE"; else tar czf "out/$ARCHIVE.tar.gz" "$ARCHIVE"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: out
