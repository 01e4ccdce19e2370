#!/usr/bin/env bash
# Runs pytest, with these arguments, on a Windows Python under Wine. Needs wine, binutils, micromamba and pip.
# That Python and its packages are built once, into build/windows, and again when this file or pyproject.toml changes.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p build/windows
home=$(realpath build/windows)
packages=$home/python/Lib/site-packages

export WINEPREFIX=$home/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export WINEPATH="Z:$home/python;Z:$home/python/Library/bin"
export LC_ALL=C.UTF-8  # or Wine cannot store a file name that is not ASCII

build() {
    rm -rf "$home/python" "$home/prefix" "$home/built"
    micromamba create --yes --quiet --prefix "$home/python" --platform win-64 --override-channels \
        --channel conda-forge python=3.12
    # pip picks dependencies for the system that it runs on, so those of Windows alone are named: cffi and colorama.
    # scipy is left out, since numpy calls a function that Wine 8 lacks.
    "${PYTHON:-python3}" -m pip install --quiet --no-compile --target "$packages" --platform win_amd64 \
        --python-version 3.12 --only-binary=:all: ".[judge]" cffi colorama \
        hypothesis jsonschema junitparser openpyxl playwright pytest selenium tap.py
    rm -r "$packages/aieval_meta"  # the checkout is tested

    # Wine 8 lacks three things: ProcessPrng, which Rust libraries call, CopyFile2, and the WMI that Python asks.
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/random.def"
    ld -m i386pep --shared -e 0 "$home/random.def" -o "$home/python/bcryptprimitives.dll"
    echo 'import _winapi; del _winapi.CopyFile2' >"$packages/sitecustomize.py"
    rm "$home/python/DLLs/_wmi.pyd"

    wine wineboot --init
    wine winecfg -v win10
    echo "$recipe" >"$home/built"
}

recipe=$(cat tests/wine.sh pyproject.toml | cksum)
if [ "$(cat "$home/built" 2>/dev/null)" != "$recipe" ]; then
    build
fi

# Through a pipe, since Python under Wine cannot write to a file that the shell has opened.
PYTHONPATH="Z:$PWD" wine "$home/python/python.exe" -m pytest -p no:cacheprovider "$@" </dev/null 2>&1 | cat
