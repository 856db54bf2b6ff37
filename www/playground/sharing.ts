// Makes a link to what is in the editor, and opens one as a sample of its own, so that no draft is lost.
import type { Editor } from "../editor/editor.js";
import { copyField } from "../shell/clipboard.js";
import { byId } from "../shell/dom.js";
import { keepFocus } from "../shell/keyboard.js";
import { dismiss, messageOf, notify } from "../shell/notices.js";
import { fromFragment, PREFIX, toFragment } from "./link.js";

const button = byId("share", HTMLButtonElement);
const field = byId("link", HTMLInputElement);

/** The title of the sample that the address stands for. */
let linked: string | undefined;

async function share({ draft }: Editor): Promise<void> {
  try {
    field.value = new URL(await toFragment(draft), location.href).href;
    field.hidden = false;
    notify(
      "share",
      "info",
      `${await copyField(field)} The link has the code and the controls, but no picture.`,
      button,
    );
  } catch (error) {
    notify("share", "error", `This kernel is too long to share: ${messageOf(error)}.`, button);
  }
}

async function openLink(editor: Editor): Promise<void> {
  if (!location.hash.startsWith(PREFIX)) return;
  try {
    const { id, draft } = await fromFragment(location.hash);
    editor.open((linked = `Link ${id}`), draft);
    if (editor.isUntouched) dismiss("link");
    else notify("link", "info", "You have changed this link's kernel before. Reset shows it as it was sent.");
  } catch (error) {
    notify("link", "error", `This link cannot be opened: ${messageOf(error)}.`);
  }
}

/** Resolves when the link that the page was opened by, if any, is in the editor. */
export function offerSharing(editor: Editor): Promise<void> {
  button.addEventListener("click", () => void share(editor));
  field.addEventListener("focus", () => field.select());
  addEventListener("hashchange", () => void openLink(editor));
  return openLink(editor);
}

/** After a change, takes away the links that no longer stand for what is in the editor. */
export function retireLinks({ title }: Editor): void {
  keepFocus(() => (field.hidden = true), button);
  dismiss("share");
  if (title === linked || !location.hash.startsWith(PREFIX)) return;
  // Otherwise a reload would go back to the link.
  history.replaceState(null, "", location.pathname + location.search);
  dismiss("link");
}
