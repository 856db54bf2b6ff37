// Taking passwords and queries out of text that an error is to quote, since errors end up in logs.

/** The most causes of a failure that are quoted. They may form a circle. */
const MOST_CAUSES = 4;

/** `text` without the user, password, query and fragment of any URL in it. @internal */
export function withoutSecrets(text: string): string {
  // A query may hold a whole URL, or an @ of its own.
  return text.replace(/[^ ]+/g, (word) => word.split(/[?#]/)[0].replace(/^(.*?\/\/)?(?:[^/]*@)?/s, "$1"));
}

/** The text of what was thrown and of its causes, where Node has the reason, with no secrets. @internal */
export function explain(thrown: unknown): string {
  const texts: string[] = [];
  for (let cause = thrown; cause !== undefined && texts.length < MOST_CAUSES;) {
    const error = Object(cause) as Error & { code?: string };
    // The failure of all of a host's addresses has a code, and no message.
    const text = typeof cause === "string" ? cause : error.message || error.code;
    texts.push(withoutSecrets(typeof text === "string" ? text.replace(/\.$/, "") : ""));
    cause = error.cause;
  }
  return texts.join(": ");
}
