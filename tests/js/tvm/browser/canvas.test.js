// A canvas shows the same through TVM's context and ours.

import { expect } from "chai";
import { expectBytes, pattern } from "../../support/bytes.js";
import { onBoth } from "../sides.js";

// TVM can draw only square images whose rows are a multiple of 256 bytes.
const SIDE = 64;

function shownAfter(draw) {
  return onBoth((side) => {
    const canvas = new OffscreenCanvas(SIDE, SIDE);
    side.context.clearCanvas();
    side.context.bindCanvas(canvas);
    draw(side);
    const copy = new OffscreenCanvas(SIDE, SIDE).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    return copy.getImageData(0, 0, SIDE, SIDE).data;
  });
}

describe("a canvas bound through TVM's interface", () => {
  const image = pattern(4 * SIDE * SIDE);
  const show = (side) => side.context.drawImageFromBuffer(side.from(image), SIDE, SIDE);

  it("shows an image's colours whatever its alpha", async () => {
    const { theirs, ours } = await shownAfter(show);
    expectBytes(ours, theirs);
    expectBytes(
      ours,
      image.map((byte, at) => (at % 4 === 3 ? 255 : byte)),
    );
  });

  it("is white when cleared", async () => {
    const { theirs, ours } = await shownAfter((side) => {
      show(side);
      side.context.clearCanvas();
    });
    expect([...new Set(ours)]).to.deep.equal([255]);
    expect([...new Set(theirs)]).to.deep.equal([255]);
  });
});
