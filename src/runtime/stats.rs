//! Counters of what a context has done and what it holds.

use core::fmt;

/// Counts since the context was made, and the bytes it holds now.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// Calls of `queue.submit`.
    pub submits: u64,
    /// Compute and render passes.
    pub passes: u64,
    /// Dispatches, Sluice's own included.
    pub dispatches: u64,
    /// `GPUBuffer`s made.
    pub buffers_created: u64,
    /// `GPUTexture`s made.
    pub textures_created: u64,
    /// Bind groups made.
    pub bind_groups_created: u64,
    /// Pipelines made.
    pub pipelines_created: u64,
    /// GPU memory held by buffers, textures, tensors and sequences.
    pub live_bytes: u64,
    /// The most that `live_bytes` has been.
    pub peak_bytes: u64,
    /// GPU memory waiting for reuse.
    pub pooled_bytes: u64,
    /// Data written to the GPU, not counting uniform values.
    pub uploaded_bytes: u64,
    /// Data read from the GPU.
    pub downloaded_bytes: u64,
    /// CPU time that the last submit took to encode and hand over.
    pub last_submit_ms: f64,
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            ("submits", self.submits),
            ("passes", self.passes),
            ("dispatches", self.dispatches),
            ("buffers created", self.buffers_created),
            ("textures created", self.textures_created),
            ("bind groups created", self.bind_groups_created),
            ("pipelines created", self.pipelines_created),
            ("live bytes", self.live_bytes),
            ("peak bytes", self.peak_bytes),
            ("pooled bytes", self.pooled_bytes),
            ("uploaded bytes", self.uploaded_bytes),
            ("downloaded bytes", self.downloaded_bytes),
        ];
        for (name, count) in counts {
            write!(f, "{name}: {count}, ")?;
        }
        write!(f, "last submit: {} µs", (self.last_submit_ms * 1000.0) as u64)
    }
}
