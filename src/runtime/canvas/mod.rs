//! Canvases: drawing buffers and textures on them, with no readback.

mod surface;

pub(super) use surface::Canvases;
pub use surface::{Canvas, CanvasOptions};
