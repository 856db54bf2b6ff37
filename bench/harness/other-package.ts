// Lets a contender's Node process run on another build of the package.
import { register } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** The variable that names that build's folder. */
export const OTHER_PACKAGE = "SLUICE_OTHER_PACKAGE";

/** Has later imports of `sluice-gpu` resolve as they would inside that folder, where a package finds itself. */
export function useOtherPackage(): void {
  const folder = process.env[OTHER_PACKAGE];
  if (!folder) return;
  const parentURL = JSON.stringify(pathToFileURL(join(folder, "package.json")).href);
  const hook = `export const resolve = (name, context, next) =>
    next(name, name.split("/")[0] === "sluice-gpu" ? { ...context, parentURL: ${parentURL} } : context);`;
  register(`data:text/javascript,${encodeURIComponent(hook)}`);
}
