// Gets pixels to work on: from a visitor's file, or painted here.

export interface Picture {
  pixels: ImageData;
  caption: string;
}

// More than a screen shows. It also keeps 255 times the pixel count within the kernels' 32 bits.
const LONGEST_SIDE = 2048;

function createSurface(width: number, height: number): OffscreenCanvasRenderingContext2D {
  return new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
}

/** Rejects if the browser cannot read the file as an image. */
export async function decodePicture(file: File): Promise<Picture> {
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const surface = createSurface(width, height);
  // The kernels know nothing of transparency.
  surface.fillStyle = "white";
  surface.fillRect(0, 0, width, height);
  surface.imageSmoothingQuality = "high";
  surface.drawImage(bitmap, 0, 0, width, height);
  const origin = scale < 1 ? `, scaled from ${bitmap.width} × ${bitmap.height}` : "";
  bitmap.close();
  return {
    pixels: surface.getImageData(0, 0, width, height),
    caption: `${file.name}, ${width} × ${height}${origin}`,
  };
}

/** Hills at dusk: ridges for the edge filter to find, and haze for equalisation to lift. */
export function paintPicture(): Picture {
  const [width, height] = [960, 640];
  const surface = createSurface(width, height);
  const shade = (top: number, bottom: number, ...colours: string[]) => {
    const gradient = surface.createLinearGradient(0, top, 0, bottom);
    colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
    surface.fillStyle = gradient;
  };

  shade(0, 380, "#4f6396", "#b08aa0", "#eab893");
  surface.fillRect(0, 0, width, height);
  shade(150, 290, "#fff1c9", "#f8c792");
  surface.arc(650, 220, 70, 0, 2 * Math.PI);
  surface.fill();

  for (let ridge = 0; ridge < 5; ridge++) {
    const base = 300 + ridge * 65;
    const hue = 285 - ridge * 20;
    shade(
      base - 70,
      base + 130,
      `hsl(${hue} 24% ${55 - ridge * 8}%)`,
      `hsl(${hue + 30} 24% ${68 - ridge * 9}%)`,
    );
    surface.beginPath();
    surface.moveTo(0, height);
    for (let x = 0; x <= width; x += 2) surface.lineTo(x, base + skyline(x, ridge));
    surface.lineTo(width, height);
    surface.fill();
  }
  return {
    pixels: surface.getImageData(0, 0, width, height),
    caption: `A generated picture, ${width} × ${height}`,
  };
}

/** Waves that halve in height as they shorten look like rock. */
function skyline(x: number, ridge: number): number {
  let y = 0;
  for (let octave = 0; octave < 6; octave++) {
    y += (36 / 2 ** octave) * Math.sin((x / 130) * 2.13 ** octave + (ridge + 1) * (octave + 2.4));
  }
  return y;
}
