// The demo's pages, in the order of the menu. Each folder has a main.ts and a content.html.
// `shares` names folders whose content.html comes before the page's own.
export const pages = [
  {
    folder: "photo-lab",
    file: "index.html",
    title: "Photo lab",
    summary:
      "A chain of WGSL kernels on your photograph, all in one submit. The picture never leaves this page.",
  },
  {
    folder: "search",
    shares: ["models"],
    file: "search.html",
    title: "Search",
    summary: "Find your own lines by their meaning, with all-MiniLM-L6-v2. The text never leaves this page.",
  },
  {
    folder: "chat",
    shares: ["models"],
    file: "chat.html",
    title: "Chat",
    summary: "Talk to SmolLM2-135M on your own GPU. It is a very small model: fluent, and often wrong.",
  },
  {
    folder: "python",
    file: "python.html",
    title: "Python",
    summary:
      "Python in this page, with tensors and your own WGSL on the GPU. It runs in Pyodide, with no server.",
  },
];
