// What npm runs before it packs the package or installs it from git, and after an install in the checkout.
import { buildPackage } from "./package.js";
import { main } from "./process.js";
import { SKIP_PREPARE } from "./setup/npm.js";

if (!process.env[SKIP_PREPARE]) await main(() => buildPackage());
