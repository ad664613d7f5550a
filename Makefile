export CGO_ENABLED := 0
# Releases are built with -trimpath. With the same flag, tests share their compiled packages.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

DIST ?= dist

.PHONY: bench build dist test lint tools

build:
	go build -o goldrun ./cmd/goldrun

# PLATFORMS, such as linux/arm64, chooses among the six.
dist:
	scripts/dist $(DIST) $(PLATFORMS)

test: tools
	go test -timeout 30m $(TESTFLAGS) ./...

lint: tools
	go vet ./...
	scripts/lint
	scripts/check-page-types

tools:
	scripts/install-test-tools

# Every speed figure in the docs. Run it on an idle machine.
bench: tools
	scripts/bench
