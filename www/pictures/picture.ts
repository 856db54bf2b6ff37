// A picture to work on, and how its pixels are got from an image.

export interface Picture {
  /** At the size that is worked on. */
  pixels: ImageData;
  caption: string;
  /** At full size. */
  source: ImageBitmapSource;
  /** For a file that is made of it. */
  name: string;
}

// More than a screen shows.
const LONGEST_SIDE = 2048;

export function createSurface(width: number, height: number): OffscreenCanvasRenderingContext2D {
  return new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
}

/** Over white, and scaled down to `longestSide`. Rejects if the browser cannot read the source as an image. */
export async function readPixels(source: ImageBitmapSource, longestSide = Infinity) {
  const bitmap = await createImageBitmap(source);
  const fullSize = [bitmap.width, bitmap.height];
  const scale = Math.min(1, longestSide / Math.max(...fullSize));
  const [width, height] = fullSize.map((side) => Math.max(1, Math.round(side * scale)));
  const surface = createSurface(width, height);
  surface.fillStyle = "white";
  surface.fillRect(0, 0, width, height);
  surface.imageSmoothingQuality = "high";
  surface.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return { pixels: surface.getImageData(0, 0, width, height), scaledFrom: scale < 1 ? fullSize : undefined };
}

export async function decodePicture(file: File): Promise<Picture> {
  const { pixels, scaledFrom } = await readPixels(file, LONGEST_SIDE);
  const origin = scaledFrom ? `, scaled from ${scaledFrom.join(" × ")}` : "";
  return {
    pixels,
    caption: `${file.name}, ${pixels.width} × ${pixels.height}${origin}`,
    // A file can no longer be read once it is moved.
    source: new Blob([await file.arrayBuffer()], { type: file.type }),
    name: file.name.replace(/\.[^.]*$/, ""),
  };
}
