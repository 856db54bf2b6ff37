// Plain WebGPU buffers of f32, for the contenders that bind their own.

export function allocate(device: GPUDevice, elements: number): GPUBuffer {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  // Whole `vec4`s, as ONNX Runtime expects.
  return device.createBuffer({ size: Math.ceil(elements / 4) * 16, usage });
}

export function upload(device: GPUDevice, data: Float32Array<ArrayBuffer>): GPUBuffer {
  const buffer = allocate(device, data.length);
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

export async function download(
  device: GPUDevice,
  source: GPUBuffer,
  elements: number,
): Promise<Float32Array> {
  const size = elements * 4;
  const staging = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(source, 0, staging, 0, size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  const values = new Float32Array(staging.getMappedRange()).slice();
  staging.destroy();
  return values;
}
