#!/usr/bin/env bash
# Builds the driver that goldrun embeds, into the given folder (default: bin). Needs libunicorn-dev.
set -euo pipefail
out=$(realpath "${1:-$(dirname "$0")/bin}")
cd "$(dirname "$0")/src"
gcc -O2 -Wall -Wextra -Werror -fno-ident -s -Wl,--build-id=none -I../../probe/src -I../../pc/src \
	driver.c x86.c arm.c aarch64.c -lunicorn -o "$out/unicorn-driver"
chmod a-x "$out"/*
