#!/bin/sh
# Runs the benchmark, the tests or the demo from this pack, on a host that needs only xz or Python, and a Vulkan driver.
set -eu
pack=$(cd "$(dirname "$0")" && pwd)
staged=${TMPDIR:-/tmp}/sluice-pack-$(id -u)

fail() { echo "$1" >&2; exit 2; }

command=${1:-}
case "$command" in
  bench | test | demo) shift ;;
  stage) mkdir -p "$staged"; cp "$pack"/chromium-* "$staged"; echo "Staged in $staged."; exit ;;
  *) fail "Usage: $0 bench|test|demo [--chromium] [--software] [argument...], or $0 stage" ;;
esac

chromium= software=
for argument; do
  shift
  case "$argument" in
    --chromium) chromium=$argument ;;
    --software) software=$argument ;;
    *) set -- "$@" "$argument" ;;
  esac
done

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
if [ -d "$pack/app" ]; then cp -R "$pack/app/." "$work"; else decompress <"$pack/app.tar.xz" | tar -x -C "$work"; fi
decompress <"$pack/node.xz" >"$work/node"
decompress <"$pack/dawn.node.xz" >"$(echo "$work"/node_modules/webgpu/dist/*)/dawn.node"
decompress <"$pack/ort.wasm.xz" >"$work/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify.wasm"
for file in "$work"/bench/*.xz "$work"/node_modules/pyodide/*.xz; do
  if [ -f "$file" ]; then decompress <"$file" >"${file%.xz}"; fi
done
chmod +x "$work/node"

if [ "$command" = demo ]; then
  [ -d "$work/www" ] || fail "This pack has no demo. Make it with --chromium --demo."
  chromium=--chromium
fi
if [ -n "$chromium" ]; then
  [ -f "$pack/pieces" ] || fail "This pack has no Chromium. Make it with --chromium."
  mkdir "$work/chromium"
  while read -r piece; do
    if [ -f "$pack/$piece" ]; then from=$pack; else from=$staged; fi
    [ -f "$from/$piece" ] || fail "Chromium is incomplete. First run \"sh run.sh stage\" in each numbered part."
    cat "$from/$piece" >>"$work/${piece%-*}.xz"
  done <"$pack/pieces"
  decompress <"$work/chromium-support.xz" | tar -x -C "$work/chromium"
  decompress <"$work/chromium-program.xz" >"$work/chromium/headless-shell"
  chmod +x "$work/chromium/headless-shell"
  export CHROME_BIN="$work/chromium/launch"
  if [ -f "$work/chromium-llama.xz" ]; then
    decompress <"$work/chromium-llama.xz" | tar -x -C "$work"
    export PATH="$work/bin:$PATH"
  fi
fi

case "$command" in
  # A later --json among the arguments wins.
  bench) set -- "$work/bench/standalone.js" --json bench.json $chromium $software "$@" ;;
  test) if [ -n "$chromium" ]; then set -- "$work/tests/chromium.mjs" "$@"; else set -- "$work/tests/node.mjs" "$@"; fi ;;
  demo) set -- "$work/bench/visit.js" $software "$@" ;;
esac
if [ -n "$software" ]; then adapter=any; else adapter=gpu; fi
SLUICE_ADAPTER=$adapter "$work/node" --expose-gc "$@"
