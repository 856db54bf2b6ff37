// The demo's pages, in the order of the menu. Each folder has a main.ts and a content.html.
export const pages = [
  {
    folder: "photo-lab",
    file: "index.html",
    title: "Photo lab",
    summary:
      "A chain of WGSL kernels on your photograph, all in one submit. The picture never leaves this page.",
  },
];
