#!/usr/bin/env bash
# Installs the servers that the tests start, unless they are there already.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/usr/local/sbin

missing=()
for name in ngircd inspircd anope openssl; do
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
            [[ $name == openssl ]] || "${as_root[@]}" systemctl disable --now "$name"
        done
    fi
fi

# Synapse has a virtual environment of its own, so that its dependencies do not bind ours.
if [[ ! -e .venv/synapse/installed ]]; then
    echo "Installing Synapse"
    .venv/bin/python -m venv .venv/synapse
    .venv/synapse/bin/pip install --quiet "$(grep '^matrix-synapse' constraints.txt)"
    touch .venv/synapse/installed
fi
