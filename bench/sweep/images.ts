// The sweep's rows of transposed convolutions and of resizing.
import { sizeOf } from "../harness/arrays.js";
import type { Operation } from "../tensor/job.js";
import { bandwidth, teraflops, work } from "../tensor/work.js";
import { row, show } from "./kinds.js";

/** The kernel is square, or flat on an image of one row. The sides grow by the stride. */
function transposed(id: string, image: number[], outs: number | "depthwise", side: number, stride = 2) {
  const depthwise = outs === "depthwise";
  return row(`transposed-${id}`, [depthwise ? 1 : outs, ...image], ([each, ...cut]) => {
    const [batch, channels, height, width] = cut;
    const both = (value: number, flat: number): [number, number] => [height === 1 ? flat : value, value];
    const groups = depthwise ? channels : 1;
    const operation: Operation = {
      op: "convTranspose2d",
      stride: both(stride, 1),
      padding: both(Math.ceil((side - stride) / 2), 0),
      outputPadding: both((side - stride) % 2, 0),
      groups,
    };
    const shapes = [cut, [channels, each, ...both(side, 1)]];
    const output = [batch, each * groups, height * operation.stride[0], width * stride];
    const unit = teraflops(sizeOf(cut) * sizeOf(shapes[1].slice(1)));
    return work(`${show(...shapes)} stride ${stride}`, unit, operation, shapes, output);
  });
}

/** `to` is the result's height and width, or how many times larger it is. */
function resize(
  id: string,
  image: number[],
  to: number | number[],
  mode: "nearest" | "bilinear" | "bicubic",
  antialias = false,
) {
  return row(`resize-${id}`, [...image, ...(typeof to === "number" ? [] : to)], (cut) => {
    const input = cut.slice(0, 4);
    const output = [
      ...cut.slice(0, 2),
      ...(typeof to === "number" ? input.slice(2).map((side) => side * to) : cut.slice(4)),
    ];
    const title = `${show(input)} to ${show(output.slice(2))} ${mode}${antialias ? " antialiased" : ""}`;
    return work(title, bandwidth([input, output]), { op: "resize", mode, antialias }, [input], output);
  });
}

export const imageRows = [
  transposed("unet-deep", [1, 1024, 32, 32], 512, 2),
  transposed("unet-last", [1, 128, 256, 256], 64, 2),
  transposed("dcgan-early", [64, 512, 4, 4], 256, 4),
  transposed("dcgan-late", [64, 128, 16, 16], 64, 4),
  transposed("dcgan-to-pixels", [64, 64, 32, 32], 3, 4),
  transposed("cyclegan", [1, 256, 64, 64], 128, 3),
  transposed("fcn-classes", [1, 21, 64, 64], 21, 16, 8),
  transposed("hifigan", [1, 256, 1, 4096], 128, 16, 8),
  transposed("grad-resnet", [8, 64, 56, 56], 64, 3, 1),
  transposed("grad-mobilenet", [8, 96, 56, 56], "depthwise", 3),
  resize("unet-up", [2, 640, 32, 32], 2, "nearest"),
  resize("decoder-up", [1, 256, 128, 128], 2, "nearest"),
  resize("features-up", [8, 256, 32, 32], 2, "bilinear"),
  resize("classes-up", [1, 21, 65, 65], [513, 513], "bilinear"),
  resize("mask-up", [1, 1, 256, 256], [1536, 2048], "bilinear"),
  resize("frames-down", [8, 3, 1080, 1920], [360, 640], "bilinear"),
  resize("photo-up", [1, 3, 540, 960], 4, "bicubic"),
  resize("photos-smooth", [8, 3, 1080, 1920], [224, 224], "bilinear", true),
  resize("photo-smooth-cubic", [1, 3, 3000, 4000], [384, 512], "bicubic", true),
];
