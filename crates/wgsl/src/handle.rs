//! The types of textures and samplers, in the words that WebGPU's layouts have for them.

use super::MAX_NESTING;
use super::declarations::{Declaration, Keyword};
use super::evaluator::Evaluator;
use super::fault::{Attempt, Reason};
use super::layout::Scalar;
use super::scanner::Kind;
use sluice_base::prelude::*;

/// Which member of a `GPUBindGroupLayoutEntry` describes a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    Texture,
    StorageTexture,
    ExternalTexture,
    Sampler,
}

/// The type of a texture or a sampler.
#[derive(Debug, PartialEq, Eq)]
pub struct Handle {
    pub kind: HandleKind,
    /// As WGSL has it, without the template: `texture_2d`.
    pub name: String,
    /// A `GPUTextureViewDimension`.
    pub dimension: &'static str,
    /// A storage texture's format. Otherwise `float`, `sint`, `uint` or `depth`, or a sampler's `comparison`.
    pub texel: String,
    /// A `GPUStorageTextureAccess`.
    pub access: &'static str,
    pub multisampled: bool,
}

const DIMENSIONS: [(&str, &str); 6] = [
    ("1d", "1d"),
    ("2d", "2d"),
    ("2d_array", "2d-array"),
    ("cube", "cube"),
    ("cube_array", "cube-array"),
    ("3d", "3d"),
];

/// Takes `word` from the start of `rest`, if it is there.
#[inline(never)]
fn take(rest: &mut &str, word: &str) -> bool {
    rest.strip_prefix(word).map(|after| *rest = after).is_some()
}

impl Evaluator<'_> {
    /// The type of a variable that has no address space.
    pub fn handle(&mut self, var: &Declaration) -> Attempt<Handle> {
        let (tokens, mut span) = (self.tokens, var.ty);
        for _ in 0..MAX_NESTING {
            match self.module.find(tokens.text(span.start)).and_then(|at| self.module.declarations.get(at)) {
                Some(alias) if alias.keyword == Keyword::Alias => span = alias.body,
                _ => break,
            }
        }
        let (name, unknown) = (tokens.word(&mut span)?, tokens.fault(var.name_token, Reason::Handle));
        let mut template = tokens.take(&mut span, Kind::Template).unwrap_or_default();
        let (first, second) = (tokens.item(&mut template).unwrap_or_default(), tokens.item(&mut template));
        let (mut rest, mut dimension, mut multisampled) = (name, "2d", false);
        let (kind, texel) = match name {
            "sampler" => (HandleKind::Sampler, ""),
            "sampler_comparison" => (HandleKind::Sampler, "comparison"),
            "texture_external" => (HandleKind::ExternalTexture, "float"),
            _ if take(&mut rest, "texture_") => {
                let (is_storage, is_depth) = (take(&mut rest, "storage_"), take(&mut rest, "depth_"));
                multisampled = take(&mut rest, "multisampled_");
                dimension = DIMENSIONS.iter().find(|known| known.0 == rest).ok_or(unknown)?.1;
                if is_storage {
                    (HandleKind::StorageTexture, tokens.word(&mut { first })?)
                } else if is_depth {
                    (HandleKind::Texture, "depth")
                } else {
                    let texel = match self.demand_type(first)?.flat {
                        Some((Scalar::I32, _)) => "sint",
                        Some((Scalar::U32, _)) => "uint",
                        _ => "float",
                    };
                    (HandleKind::Texture, texel)
                }
            }
            _ => return Err(unknown),
        };
        let access = match second.map(|word| tokens.text(word.start)) {
            Some("write") => "write-only",
            Some("read_write") => "read-write",
            _ => "read-only",
        };
        Ok(Handle { kind, name: name.into(), dimension, texel: texel.into(), access, multisampled })
    }
}
