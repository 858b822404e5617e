# shellcheck shell=bash
# Steps shared by scripts/demo, scripts/test and .ci/run. Source it from the root of the checkout.

# With relative paths, another checkout or a wheel's build finds its objects in ccache.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

step() {
  printf '\n==> %s\n' "$*" >&2
}

# install_packages LIST...: the missing Debian packages of scripts/packages/LIST.txt.
install_packages() {
  local list package missing=() as_root=()
  for list in "$@"; do
    while read -r package; do
      if [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>&1) != installed ]]
      then
        missing+=("$package")
      fi
    done < <(grep -v '^#' "scripts/packages/$list.txt")
  done
  ((${#missing[@]} > 0)) || return 0

  ((EUID == 0)) || as_root=(sudo)
  if command -v apt-get >/dev/null && "${as_root[@]}" true 2>/dev/null; then
    step "Installing ${missing[*]}"
    # One unreachable repository need not stop the installation.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
  else
    step "Cannot install packages here. If the build fails, install these Debian packages or" \
      "their equivalents: ${missing[*]}"
  fi
}

# Makes .venv, with the package's dependencies and the tools, and puts it first on the path.
# The package and the command are not installed there, but found in build/.
enter_venv() {
  local wanted
  wanted=$(python3 scripts/requirements.py)
  if [[ $wanted != "$(cat .venv/requirements.txt 2>/dev/null)" ]]; then
    step "Setting up .venv"
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --requirement <(echo "$wanted")
    echo "$PWD/build/python" \
      >"$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/pgwhatif.pth"
    ln -sf ../../build/bin/pgwhatif .venv/bin/pgwhatif
    echo "$wanted" >.venv/requirements.txt
  fi
  export PATH=$PWD/.venv/bin:$PATH
}

# configure PRESET [CMAKE OPTION]...
configure() {
  local options=(--preset "$@" --log-level=WARNING)
  if command -v ccache >/dev/null; then
    options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  fi
  # A second try, in case the folder was made by another generator or in another place.
  cmake "${options[@]}" >/dev/null 2>&1 || cmake --fresh "${options[@]}" >&2
}

# build PRESET [TARGET]
build() {
  step "Building $*"
  cmake --build --preset "$1" --parallel "$(nproc)" --target "${2:-all}" >&2
}
