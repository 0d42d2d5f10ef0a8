#!/usr/bin/env bash
# Writes the Go stubs of the gRPC protocol anew. Missing tools are installed first.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

need "command -v protoc" protobuf-compiler protobuf
install_needed
tools=${XDG_CACHE_HOME:-$HOME/.cache}/coracle-stubs
GOBIN=$tools go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.11
GOBIN=$tools go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.5.1
PATH=$tools:$PATH protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. \
  go/server/grpcserver/internal/protocol/inference.proto
