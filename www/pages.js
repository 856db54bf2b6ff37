// The demo's pages, in the order of the menu. Each folder has a main.ts and a content.html.
// `parts` names the folders whose content.html make up the page, if that is more than its own.
export const pages = [
  {
    folder: "photo-lab",
    parts: ["photo-lab", "profiler"],
    file: "index.html",
    title: "Photo lab",
    summary:
      "A chain of WGSL kernels on your photograph, all in one submit. The picture never leaves this page.",
  },
  {
    folder: "playground",
    parts: ["playground", "profiler"],
    file: "playground.html",
    title: "Playground",
    summary: "Write a WGSL kernel and see it run as you type. Each uniform that you declare gets a control.",
  },
  {
    folder: "river",
    parts: ["river", "profiler"],
    file: "river.html",
    title: "River",
    summary:
      "Water flows past a post. The simulation is recorded once, replayed for each frame, and drawn with no readback.",
  },
  {
    folder: "search",
    parts: ["models", "search", "profiler", "models/kept"],
    file: "search.html",
    title: "Search",
    summary: "Find your own lines by their meaning, with all-MiniLM-L6-v2. The text never leaves this page.",
  },
  {
    folder: "chat",
    parts: ["models", "chat", "profiler", "models/kept"],
    file: "chat.html",
    title: "Chat",
    summary:
      "Talk to SmolLM2-135M, which is very small and often wrong, or to your own GGUF file, on your own GPU.",
  },
  {
    folder: "onnx",
    parts: ["onnx", "profiler"],
    file: "onnx.html",
    title: "ONNX",
    summary:
      "See whether your own ONNX model runs, and how fast, on made-up inputs. The file never leaves this page.",
  },
  {
    folder: "train",
    parts: ["train", "profiler"],
    file: "train.html",
    title: "Train",
    summary:
      "A small network learns on your GPU. A whole step is recorded once and replayed. Save gives its weights as safetensors.",
  },
  {
    folder: "python",
    parts: ["python", "profiler"],
    file: "python.html",
    title: "Python",
    summary:
      "Python in this page, with tensors and your own WGSL on the GPU. It runs in Pyodide, with no server.",
  },
  {
    folder: "benchmark",
    file: "benchmark.html",
    title: "Benchmark",
    summary: "Sluice against TensorFlow.js and jax-js, on your own GPU. Every result is checked.",
  },
];
