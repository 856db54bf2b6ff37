// Speaks to one contender's session in a browser page of its own.
import type { Page } from "playwright-core";
import type { Remote } from "../harness/remote.js";
import type { Session } from "./types.js";

/** The page's origin must serve the browser bundle. */
export async function chromiumSession(page: Page): Promise<Remote<Session>> {
  const session = await page.evaluateHandle<Record<string, (...args: unknown[]) => unknown>>(
    'import("/page.js").then((page) => page.session)',
  );
  return {
    call: (method, ...args) =>
      session.evaluate((inPage, [method, args]) => inPage[method](...args), [method, args] as [
        string,
        unknown[],
      ]) as never,
    close: () => page.close(),
  };
}
