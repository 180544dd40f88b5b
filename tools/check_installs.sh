#!/usr/bin/env bash
# Installs lanewise with cmake and from a wheel, and uses each from outside the checkout. Run it after ./run-tests:
# the wheel is made from the objects in build/, so nothing is compiled twice.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
source "$root/tools/setup.sh"
install_cuda_tools
install_python_packages scikit-build-core nanobind
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LANEWISE_CACHE=$scratch/cache

# check_installation FOLDER COMMAND: no file in the folder may need the checkout, and the command must work.
check_installation() {
  if find "$1" -type f \( -name lanewise -o -name '*.so*' \) -exec ldd {} + | grep -e "$root/build" -e 'not found'; then
    fail "$1 depends on files that it does not hold"
  fi
  "$2" profile --format json -o report.json double4.cu >/dev/null
  grep -q gpu__time_duration report.json || fail "$2 reported no launch"
}
cp "$root/examples/double4.cu" "$root"/tests/python/{conftest.py,kernels.cu,test_cuda.py} .

cmake --install "$root/build" --prefix "$scratch/prefix" >/dev/null
check_installation prefix prefix/bin/lanewise

python -m pip wheel -q --no-deps --no-build-isolation --config-settings build-dir="$root/build" "$root"
cmake -U 'SKBUILD*' -B "$root/build" -S "$root" --log-level=WARNING >/dev/null
python -m venv environment
environment/bin/pip install -q --disable-pip-version-check lanewise-*.whl numpy pytest
package=$(echo environment/lib/python*/site-packages/lanewise)
check_installation "$package" environment/bin/lanewise
if ldd "$package"/{bin/lanewise,_core*.so,lib/lanewise/*} | grep -E 'lib(fmt|tbb|hwy|elf|lz4|zstd)\.' | grep -v carried; then
  fail "the wheel uses libraries that it does not carry"
fi
LANEWISE_INSTALLED=1 environment/bin/python -m pytest -q test_cuda.py
say "cmake --install and the wheel work"
