// Tells TypeScript that the bundlers import a WGSL file as its text.
declare module "*.wgsl" {
  const source: string;
  export default source;
}
