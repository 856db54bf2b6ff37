// Copies a field's text for the visitor.

/** Gives the words that say how it went. */
export function copyField(field: HTMLInputElement | HTMLTextAreaElement): Promise<string> {
  return navigator.clipboard.writeText(field.value).then(
    () => "Copied.",
    () => (field.select(), "The browser refused to copy. The text is selected, for you to copy."),
  );
}
