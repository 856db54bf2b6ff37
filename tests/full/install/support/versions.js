// The versions of what the scratch apps install, fixed so that another project's release cannot fail a run.

export const WEBPACK = ["webpack@5.114.2", "webpack-cli@7.3.3"];
/** Their dev servers treat a package's wasm differently. */
export const VITES = ["vite@7.3.8", "vite@8.4.5"];
export const NEXT = ["next@16.5.3", "react@19.3.1", "react-dom@19.3.1"];
export const DAWN = ["webgpu@0.6.2"];
/** From 6 on, TypeScript declares WebGPU itself. */
export const TYPESCRIPTS = ["typescript@5.9.3", "typescript@6.0.3", "typescript@7.1.2"];
export const PACKAGE_LINTERS = ["publint@0.3.25", "@arethetypeswrong/cli@0.18.5"];
