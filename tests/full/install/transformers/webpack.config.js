// The manual's recipe for a page.
export default {
  resolve: { alias: { "onnxruntime-web/webgpu": "sluice-gpu/ort" } },
};
