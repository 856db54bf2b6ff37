// The programs that the editor offers, by title. They are text, since `await` outside a function is no module.

export const samples: Record<string, string> = {
  "Arrays: ripples": `import sluice_gpu as sg

y = (sg.arange(384) / 384 - 0.5)[:, None]
x = (sg.arange(512) / 384 - 2 / 3)[None, :]

def ripple(cx, cy):
    distance = ((x - cx) ** 2 + (y - cy) ** 2).sqrt()
    return (70 * distance).cos() / (1 + 4 * distance)

# The steps fuse, and are computed once for both uses below.
waves = (ripple(-0.22, 0.1) + ripple(0.25, -0.12)).realize()
canvas.draw(waves, range=(-1.1, 1.1), colormap="viridis")

print(repr(waves))
print("highest:", round(await waves.max().item(), 2))

a = sg.tensor([[1, -2], [3, 4]])
await (a @ a.T + 1).relu().tolist()
`,

  "Your own WGSL: Mandelbrot": `import sluice_gpu as sg

escape = await sg.kernel("""
struct View { centre: vec2f, width: f32 }
@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read_write> steps: array<f32>;

@compute @workgroup_size(8, 8)
fn mandelbrot(@builtin(global_invocation_id) id: vec3u) {
  let c = view.centre + (vec2f(id.xy) - vec2f(256, 192)) / 512 * view.width;
  var z = vec2f();
  var n = 0.0;
  for (; n < 100 && dot(z, z) < 4; n += 1) {
    z = vec2f(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  }
  steps[id.y * 512 + id.x] = n;
}""")

steps = sg.zeros((384, 512)).realize()
bindings = {"steps": steps, "view": {"centre": (-0.6, 0), "width": 3.2}}
print(await sg.profile(lambda: escape.run(bindings, (512, 384))))

canvas.draw(steps.sqrt(), range=(1, 10), colormap="viridis")
print(f"inside the set: {await (steps == 100).mean().item():.0%}")
`,

  "Animation: the Game of Life": `import asyncio
import sluice_gpu as sg

cells = (sg.rand((1, 1, 96, 128), seed=1) < 0.3).astype("float32")
block = sg.ones((1, 1, 3, 3))
read = sg.stats()["downloaded_bytes"]

for generation in range(60):
    near = cells.conv2d(block, padding=1) - cells
    cells = ((near == 3) | (near == 2) & (cells > 0)).astype("float32")
    canvas.draw(cells[0, 0], colormap="viridis")
    await asyncio.sleep(1 / 30)

print("bytes read back:", sg.stats()["downloaded_bytes"] - read)
print("alive:", int(await cells.sum().item()))
`,

  "With NumPy: a matrix product": `import time
import numpy as np
import sluice_gpu as sg

a = np.random.default_rng(0).standard_normal((384, 384), dtype=np.float32)

start = time.perf_counter()
on_cpu = a @ a.T
print(f"NumPy:  {1000 * (time.perf_counter() - start):.0f} ms")

start = time.perf_counter()
x = sg.tensor(a)
product = x @ x.T
on_gpu = await product.numpy()
print(f"Sluice: {1000 * (time.perf_counter() - start):.0f} ms, with the transfers")

canvas.draw(product[:48, :64], range=(-60, 120), colormap="viridis")
print("they agree:", np.allclose(on_cpu, on_gpu, atol=1e-2))
`,
};
