//! Canvases: drawing RGBA8 buffers on them, with no readback.

mod surface;

pub use surface::Canvas;
pub(super) use surface::Canvases;
