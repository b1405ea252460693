#!/usr/bin/env bash
# Installs the servers, the host bots and the browser that the tests start, unless they are there already.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/usr/local/sbin

missing=()
for name in ngircd inspircd anope znc openssl chromium; do
    command -v "$name" > /dev/null || missing+=("$name")
done
command -v initdb > /dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' > /dev/null ||
    missing+=(postgresql)

if ((${#missing[@]})); then
    if ! command -v apt-get > /dev/null; then
        echo "Install ${missing[*]}, or run 'make quick' for the tests that need no server." >&2
        exit 1
    fi
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
    # Debian starts what it installs, but the tests run copies of their own.
    if [[ -d /run/systemd/system ]]; then
        for name in "${missing[@]}"; do
            [[ $name =~ openssl|chromium ]] || "${as_root[@]}" systemctl disable --now "$name"
        done
    fi
fi

# These have virtual environments of their own, so that their dependencies do not bind ours.
install() {
    [[ -e .venv/$1/installed ]] && return
    echo "Installing ${*:2}"
    .venv/bin/python -m venv ".venv/$1"
    ".venv/$1/bin/pip" install --quiet $(printf '^%s==\n' "${@:2}" | grep -f - constraints.txt)
    touch ".venv/$1/installed"
}
install synapse matrix-synapse
install hosts limnoria maubot
