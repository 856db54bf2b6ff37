#!/bin/sh
# Runs the benchmark or the tests from this pack, on a host that needs only xz or Python, and a Vulkan driver.
set -eu
pack=$(cd "$(dirname "$0")" && pwd)

case "${1:-}" in
  bench) entry=bench/standalone.js ;;
  test) entry=tests.mjs ;;
  *) echo "Usage: $0 bench|test [argument...]" >&2; exit 2 ;;
esac
shift

decompress() {
  if command -v xz >/dev/null; then
    xz -dc --threads=0
  else
    python3 -c 'import lzma, shutil, sys; shutil.copyfileobj(lzma.open(sys.stdin.buffer), sys.stdout.buffer)'
  fi
}

# The binaries are unpacked outside the pack, which so stays small enough to carry again.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
cp -R "$pack/app/." "$work"
decompress <"$pack/node.xz" >"$work/node"
decompress <"$pack/dawn.node.xz" >"$(echo "$work"/node_modules/webgpu/dist/*)/dawn.node"
decompress <"$pack/ort.wasm.xz" >"$work/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify.wasm"
for file in "$work"/bench/*.xz "$work"/node_modules/pyodide/*.xz; do decompress <"$file" >"${file%.xz}"; done
chmod +x "$work/node"

# A later --json among the arguments wins.
if [ "$entry" = bench/standalone.js ]; then set -- --json bench.json "$@"; fi
SLUICE_ADAPTER=gpu "$work/node" --expose-gc "$work/$entry" "$@"
