// The files of python/sluice_gpu/, by name. The build writes this module.

export const sources: Record<string, string>;
