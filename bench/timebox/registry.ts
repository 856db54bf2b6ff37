// The list of time-boxed suites. To add one, write its definition and name it here.
import { pythonSuite } from "../python/suite.js";
import { tensorSuite } from "../tensor/suite.js";
import type { Definition } from "./types.js";

export const definitions: Definition<unknown>[] = [tensorSuite, pythonSuite];
