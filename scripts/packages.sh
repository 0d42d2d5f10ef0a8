# shellcheck shell=bash
# Sourced by the other scripts, to install the system packages that they lack.

# shellcheck disable=SC2034 # read by those scripts
cores=$(getconf _NPROCESSORS_ONLN)
debian_packages=()
brew_packages=()

# need CHECK DEBIAN_PACKAGES [HOMEBREW_PACKAGE]: notes the packages if the command CHECK fails.
need() {
  if ! eval "$1" >/dev/null 2>&1; then
    read -ra names <<<"$2"
    debian_packages+=("${names[@]}")
    [ -z "${3:-}" ] || brew_packages+=("$3")
  fi
}

install_needed() {
  [ "${#debian_packages[@]}" -gt 0 ] || return 0
  echo "Installing: ${debian_packages[*]}"
  if command -v apt-get >/dev/null; then
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    [ "$(id -u)" -eq 0 ] || apt=(sudo "${apt[@]}")
    apt=(flock /etc/apt "${apt[@]}") # scripts that run side by side take turns
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "${debian_packages[@]}"
  elif command -v brew >/dev/null && [ "${#brew_packages[@]}" -gt 0 ]; then
    brew install "${brew_packages[@]}"
  else
    echo "Please install your system's equivalent of these Debian packages: ${debian_packages[*]}" >&2
    exit 1
  fi
  debian_packages=()
  brew_packages=()
}
