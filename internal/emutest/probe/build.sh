#!/usr/bin/env bash
# Builds the programs that goldrun embeds, into the given folder (default: bin).
set -euo pipefail
out=$(realpath "${1:-$(dirname "$0")/bin}")
cd "$(dirname "$0")/src"

# Dollars are not part of names, so that the preprocessor sees the macro in `$NAME`.
common=(-nostdlib -static -no-pie -fno-dollars-in-identifiers -Wl,--build-id=none -Wl,-z,noseparate-code)
c=(-O2 -Wall -Wextra -Werror -ffreestanding -fno-pic -fno-stack-protector -fcf-protection=none -fno-ident
	-fno-asynchronous-unwind-tables -fno-tree-loop-distribute-patterns)

for arch in i386:-m32 amd64:-m64; do
	oldest=-march=x86-64
	[[ $arch == amd64:* ]] || oldest=-march=i486 # no CMOV, which CPUID may not advertise
	# The probe lies where every emulator leaves room, and far from where a reproducer does:
	# a case that touches the probe by accident then fails to reproduce.
	gcc "${arch#*:}" "${common[@]}" "${c[@]}" "$oldest" -mgeneral-regs-only -DARCH_HEADER='"x86.h"' -s -Wl,-Ttext-segment=0x6a5b0000 \
		probe.c start_x86.S -o "$out/probe-${arch%:*}"
	gcc "${arch#*:}" "${common[@]}" -c blank_x86.S -o "$out/blank.o"
	gcc "${arch#*:}" "${common[@]}" "$out/blank.o" -o "$out/reproducer-${arch%:*}"
	rm "$out/blank.o"
done

# Two of ARM's builds are firmware for the memory of QEMU's Cortex-M boards. The others are for Linux.
for arch in arm armv6m armv8m rv32 aarch64; do
	read -ra flags <"$arch.flags"
	placing=-Wl,-Ttext-segment=0x6a5b0000 family=arm cc=arm-none-eabi-gcc
	[[ $arch != rv32 ]] || family=rv32 cc=riscv64-unknown-elf-gcc
	[[ $arch != aarch64 ]] || family=aarch64 cc="aarch64-linux-gnu-gcc -mgeneral-regs-only"
	case $arch in armv6m) placing=-DSHARED=0x20200000 ;; armv8m) placing=-DSHARED=0x10200000 ;; esac
	$cc "${flags[@]}" "${c[@]/-fcf-protection=none/-fno-jump-tables}" -DARCH_HEADER="\"$family.h\"" -s "$placing" \
		probe.c "start_$family.S" -lgcc -o "$out/probe-$arch"
	$cc "${flags[@]}" -c "blank_$family.S" -o "$out/blank.o"
	$cc "${flags[@]}" "$out/blank.o" -o "$out/reproducer-$arch"
	rm "$out/blank.o"
done
chmod a-x "$out"/*
