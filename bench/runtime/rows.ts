// The runtime's rows: dispatch, allocation, transfer, replay, textures and endurance.
import type { Row } from "./types.js";
import { blur, chain, changingSlice, crowd, evenSlice, fold, FRAMES, transfer } from "./workloads.js";

const MIB = 2 ** 20;
const SOAK_LAPS = 100;

const count = (value: number) => value.toLocaleString("en");
const microsecondsEach: Row["unit"] = { name: "µs each", from: (ms, size) => (ms * 1000) / size };

const dispatches = { workload: chain, sizes: [1000, 200], unit: microsecondsEach } satisfies Partial<Row>;

const transfers = {
  workload: transfer,
  sizes: [64 * MIB, 8 * MIB],
  unit: { name: "GB/s", from: (ms, bytes) => bytes / ms / 1e6 },
} satisfies Partial<Row>;

const crowds = {
  title: (size) => `Make, then free, ${count(size)} live buffers, with no pool`,
  trial: "crowd",
  workload: crowd,
  unit: microsecondsEach,
} satisfies Partial<Row>;

export const rows: Row[] = [
  {
    ...dispatches,
    id: "bound",
    title: (size) => `${count(size)} dependent dispatches and a read: \`BoundKernel\``,
    trial: "chain",
  },
  {
    ...dispatches,
    id: "run",
    title: (size) => `${count(size)} dependent dispatches and a read: \`kernel.run\``,
    trial: "chainByName",
  },
  {
    ...dispatches,
    id: "as-tvm",
    title: (size) => `${count(size)} dependent dispatches and a read: \`sluice-gpu/tvm\``,
    trial: "chainAsTvm",
  },
  {
    ...dispatches,
    id: "replay",
    title: (size) => `Replay of ${count(size)} dispatches, and a read`,
    trial: "replay",
  },
  {
    id: "churn",
    title: (size) => `Allocate, write, dispatch, free, ${count(size)} times`,
    trial: "churn",
    workload: fold(evenSlice),
    sizes: [1000, 200],
    unit: microsecondsEach,
  },
  { ...transfers, id: "upload", title: (bytes) => `${bytes / MIB} MiB up`, trial: "upload" },
  { ...transfers, id: "download", title: (bytes) => `${bytes / MIB} MiB down`, trial: "download" },
  {
    id: "filter",
    title: (height) => `A separable blur through textures at ${height}p, and a submit, ${FRAMES} times`,
    trial: "filter",
    workload: blur,
    // Both widths make rows of whole 256 bytes, which the floor needs to read them.
    sizes: [1080, 36],
    unit: { name: "µs each", from: (ms) => (ms * 1000) / FRAMES },
  },
  {
    ...dispatches,
    id: "main-thread",
    title: (size) => `Main-thread time in Chromium, ${count(size)} dispatches`,
    trial: "chain",
    host: "chromium",
    clock: "calls",
    // The adapter works in another process, so a software one calls for no smaller size.
    sizes: [1000, 1000],
  },
  { ...crowds, id: "live-small", sizes: [2000, 200] },
  { ...crowds, id: "live-large", sizes: [20_000, 2000] },
  {
    id: "soak",
    title: (size) => `Soak: ${count(size * SOAK_LAPS)} dispatches on buffers of changing sizes`,
    trial: "soak",
    workload: fold(changingSlice),
    sizes: [10_000, 500],
    // Its census needs Node.
    host: "node",
    laps: SOAK_LAPS,
    unit: microsecondsEach,
  },
];
