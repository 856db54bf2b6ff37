// What an error may quote of an address.

import { expect } from "chai";
import { withoutSecrets } from "../../../dist/source/secrets.js";
import { Random } from "../support/random.js";

describe("an address in an error", () => {
  it("keeps its host and path", () => {
    for (const [text, clean] of [
      ["https://me:pw@a.test:8/m@2/x.bin?token=1#key", "https://a.test:8/m@2/x.bin"],
      ["me:pw@a.test/x", "a.test/x"],
      ["http://a.test?mail=me@b.test", "http://a.test"],
      ["x.bin?next=https://b.test/y", "x.bin"],
      ["sending to http://a.test/x?sig=1 failed:  twice", "sending to http://a.test/x failed:  twice"],
      ["C:\\models\\é.bin", "C:\\models\\é.bin"],
    ]) {
      expect(withoutSecrets(text)).to.equal(clean);
    }
  });

  it("lets no mangled password or query through", () => {
    const random = new Random(2);
    const junk = (marks) =>
      Array.from({ length: random.between(0, 8) }, () => random.pick([...marks])).join("");
    for (let round = 0; round < 5000; round++) {
      const [password, query] = [junk("Sé:@%&=)'"), junk("Sé:@%&=)'/?#\n")];
      const text = `at https://me:${password}@a.test/x?${query} and //a.test?${query}`;
      expect(withoutSecrets(text)).to.equal("at https://a.test/x and //a.test");
    }
  });
});
