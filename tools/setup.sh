# Steps that ./run, ./run-tests and .ci/run share. Source it with $root set. Each installs only what is missing.

tools=$root/.tools
cuda_wheels=$tools/nvidia/cu13

say() { printf 'lanewise: %s\n' "$*" >&2; }
fail() { say "$@"; exit 2; }

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu, so see that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "apt could not refresh all of its lists"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
    </dev/null >&2 || fail "apt could not install them"
}

install_build_packages() {
  install_packages g++ cmake ninja-build pkg-config libhwy-dev libtbb-dev libelf-dev liblz4-dev libzstd-dev \
    libxxhash-dev libcli11-dev libfmt-dev nlohmann-json3-dev libtomlplusplus-dev
}

# Prints the release, such as 13.0, of the machine's own copy of one of NVIDIA's tools.
release_of() {
  PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin "$1" --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p' || true
}

is_older() { [[ $(printf '%s\n' "$2" "$1" | sort -V | head -n 1) != "$2" ]]; }

install_cuda_tools() {
  local compiler wheels=()
  compiler=$(release_of nvcc)
  if is_older "$compiler" 12.0; then
    compiler=13.0
    wheels+=(nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-cccl==13.0.85 nvidia-cuda-profiler-api==13.0.85)
  fi
  # The stand-in runtime is built against CUDA 13's headers.
  if ((${#wheels[@]})) || [[ $compiler != 13.* ]]; then
    wheels+=(nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88)
  fi
  local tool
  for tool in nvdisasm cuobjdump; do
    if is_older "$(release_of $tool)" "$compiler"; then wheels+=("nvidia-cuda-$tool==13.2.86"); fi
  done

  if ((${#wheels[@]})) && [[ $(cat "$tools/wheels.txt" 2>/dev/null) != "${wheels[*]}" ]]; then
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
    say "installing NVIDIA's wheels into .tools: ${wheels[*]}"
    rm -rf "$tools/wheels.txt" "$tools"/nvidia*
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install -q --disable-pip-version-check --no-deps --target "$tools" \
      "${wheels[@]}" >&2 || fail "pip could not install them"
    if [[ -d $cuda_wheels/lib ]]; then # nvcc looks for names that a wheel cannot hold
      ln -s lib "$cuda_wheels/lib64"
      ln -s libcudart.so.13 "$cuda_wheels/lib/libcudart.so"
    fi
    echo "${wheels[*]}" >"$tools/wheels.txt"
  fi
  export PATH=$cuda_wheels/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
}

# Makes `python` a private environment that has these packages.
install_python_packages() {
  local environment=$tools/python
  if [[ ! -x $environment/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv "$environment"
  fi
  if ! grep -qxF "$*" "$environment/installed.txt" 2>/dev/null; then
    say "installing with pip into .tools: $*"
    "$environment/bin/pip" install -q --disable-pip-version-check "$@" >&2 || fail "pip could not install them"
    echo "$*" >>"$environment/installed.txt"
  fi
  export PATH=$environment/bin:$PATH
}

# build TARGET [CMAKE-OPTION...]
build() {
  local target=$1
  shift
  if (($#)) || [[ ! -f $root/build/build.ninja ]]; then
    cmake -S "$root" -B "$root/build" -G Ninja --log-level=WARNING "$@" >&2
  fi
  cmake --build "$root/build" --target "$target" --parallel "$(nproc)" >&2
}
