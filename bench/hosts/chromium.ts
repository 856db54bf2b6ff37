// Speaks to one contender's session in a browser page of its own.
import type { Page } from "playwright-core";
import type { RemoteSession, Session } from "../types.js";

/** The page's origin must serve the browser bundle. */
export async function chromiumSession(page: Page): Promise<RemoteSession> {
  const session = await page.evaluateHandle<Session>(
    'import("/chromium-page.js").then((page) => page.session)',
  );
  return {
    start: (entry) => session.evaluate((inPage, entry) => inPage.start(entry), entry),
    sample: () => session.evaluate((inPage) => inPage.sample()),
    close: () => page.close(),
  };
}
