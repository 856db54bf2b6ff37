//! Reflection of WGSL declarations, and the layout of values in buffers.
