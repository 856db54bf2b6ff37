// Gathers Debian's headless Chromium, and all that it needs of a host but the C and C++ runtimes.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { ask } from "../process.js";
import { HEADLESS_SHELL, setUpSystem, SYSTEM_FONT } from "../setup/system.js";
import { compressed, tarred } from "./compress.js";

const BESIDE = [
  ...["headless_command_resources.pak", "headless_lib_data.pak", "headless_lib_strings.pak", "icudtl.dat"],
  ...["snapshot_blob.bin", "v8_context_snapshot.bin", "libEGL.so", "libGLESv2.so", "libvulkan.so.1"],
];
/** NSS opens these by name. */
const NSS_MODULES = ["libsoftokn3.so", "libfreebl3.so", "libfreeblpriv3.so", "libnssckbi.so"];
const HOSTS_OWN = /^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so/;

const LAUNCHER = `#!/bin/sh
here=$(dirname "$0")
export LD_LIBRARY_PATH="$here/lib\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/headless-shell" "$@"
`;
const FONTS =
  '<fontconfig><dir prefix="relative">fonts</dir><cachedir prefix="xdg">fontconfig</cachedir></fontconfig>';

/** @param {string} program */
export const librariesOf = (program) =>
  [...(ask("ldd", [program]) ?? "").matchAll(/=> (\/\S+)/g)].map(([, path]) => path);

/**
 * Gives the paths of the compressed program, and of a compressed tar file of the folder that it runs in.
 * @param {string} folder a new one to work in
 */
export async function packChromium(folder) {
  await setUpSystem(["chromium-headless-shell", "fonts-dejavu-core"]);
  /** @type {(file: string, under?: string) => void} */
  const add = (file, under = "") =>
    fs.cpSync(file, join(folder, under, basename(file)), { dereference: true });

  const linked = librariesOf(HEADLESS_SHELL);
  const nss = dirname(linked.find((path) => basename(path) === "libnss3.so") ?? "");
  const modules = NSS_MODULES.map((name) => join(nss, name));
  for (const library of new Set([...linked, ...modules, ...modules.flatMap(librariesOf)])) {
    if (!HOSTS_OWN.test(basename(library))) add(library, "lib");
  }
  for (const name of BESIDE) add(join(dirname(HEADLESS_SHELL), name));
  add(SYSTEM_FONT, "fonts");
  fs.writeFileSync(join(folder, "fonts.conf"), FONTS);
  fs.writeFileSync(join(folder, "launch"), LAUNCHER, { mode: 0o755 });

  const tar = await tarred(folder);
  const support = await compressed(tar, { isProgram: true });
  fs.rmSync(tar);
  return { support, program: await compressed(HEADLESS_SHELL, { isProgram: true }) };
}
