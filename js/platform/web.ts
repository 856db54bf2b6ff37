// What differs between hosts: pages, workers and anything else with fetch and navigator.gpu.

export async function readWasm(location: URL | string): Promise<Response | BufferSource> {
  const response = await fetch(location);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response;
}

/** What stands in for `navigator.gpu` where there is none. */
export async function defaultGpu(): Promise<GPU | undefined> {
  return undefined;
}
