// Paints the picture that a page has until the visitor gives it one.
import { createSurface, type Picture } from "./picture.js";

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
  const pixels = surface.getImageData(0, 0, width, height);
  return { pixels, caption: `A generated picture, ${width} × ${height}`, source: pixels, name: "hills" };
}

/** Waves that halve in height as they shorten look like rock. */
function skyline(x: number, ridge: number): number {
  let y = 0;
  for (let octave = 0; octave < 6; octave++) {
    y += (36 / 2 ** octave) * Math.sin((x / 130) * 2.13 ** octave + (ridge + 1) * (octave + 2.4));
  }
  return y;
}
