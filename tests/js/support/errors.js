// Assertions on SluiceError.

import { expect } from "chai";
import { SluiceError } from "sluice-gpu";

/** `code` may be a list. Each of `words`, a string or a pattern, must be in the message. */
export function expectError(error, code, ...words) {
  expect(error, String(error?.stack ?? error)).to.be.instanceOf(SluiceError);
  expect(error.code, error.message).to.be.oneOf([code].flat());
  for (const word of words) {
    if (word instanceof RegExp) expect(error.message).to.match(word);
    else expect(error.message).to.include(String(word));
  }
  return error;
}

export function throwsCode(code, call, ...words) {
  try {
    call();
  } catch (error) {
    return expectError(error, code, ...words);
  }
  return expect.fail(`expected ${code} to be thrown by ${call}`);
}

export async function rejectsCode(code, promise, ...words) {
  expect(promise).to.be.instanceOf(Promise);
  const error = await promise.then(
    (value) => expect.fail(`expected a rejection with ${code}, but got ${String(value).slice(0, 80)}`),
    (reason) => reason,
  );
  return expectError(error, code, ...words);
}
