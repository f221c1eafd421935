# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the source tree.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
top=$PWD

say() {
    printf '== %s\n' "$*" >&2
}

die() {
    say "$*"
    exit 1
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output

    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        die "failed: $*"
    }
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PURPOSE...: installs what is missing of those parts of scripts/packages.
install_packages() {
    local purpose packages package missing=()

    if ! command -v apt-get >/dev/null; then
        say "No apt-get here: install the equivalents of scripts/packages ($*) yourself"
        return
    fi
    while read -r purpose packages; do
        [[ $purpose && " $* " == *" $purpose "* ]] || continue
        for package in $packages; do
            [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
                missing+=("$package")
        done
    done <scripts/packages
    ((${#missing[@]})) || return 0

    say "Installing ${missing[*]}"
    # One unreachable source need not matter, and the install says so if it does.
    as_root apt-get -qq update || true
    quietly as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# configure_in FOLDER [ARGUMENT]...: keeps an earlier build only if it had the same arguments.
configure_in() {
    local folder=$1 record=$1/configure-arguments
    shift

    [[ -x configure ]] || quietly autoreconf -i
    if [[ -f $folder/Makefile && -f $record && $(<"$record") == "$top $*" ]]; then
        return
    fi
    say "Configuring in $folder"
    mkdir -p "$folder"
    quietly env -C "$folder" "$top/configure" "$@"
    quietly make -C "$folder" clean
    echo "$top $*" >"$record"
}

# make_in FOLDER [ARGUMENT]...
make_in() {
    make -s V=1 --no-print-directory -j"$(nproc)" -C "$@"
}
