//! Textures, samplers and video frames: making and binding them, and moving their texels.

mod bind;
mod copy;
mod handle;
mod image;
mod picture;
mod pixels;

pub(crate) use bind::Opaque;
pub use bind::Sampler;
pub(super) use bind::{Bound, check_aliases};
pub use handle::{Texture, TextureOptions};
pub(crate) use image::ImageOptions;
pub(super) use pixels::pixels;
