//! Which textures an entry point samples with which samplers, through any calls.
//!
//! A layout says whether a texture can be filtered, and WebGPU refuses a filtering sampler beside one that
//! cannot. As in Chromium, a function pairs all the textures that it is ever given with all the samplers.

use super::declarations::{Keyword, Module, Names};
use super::handle::HandleKind;
use super::reflection::Binding;
use super::scanner::Kind;
use super::tokens::Span;
use sluice_base::prelude::*;

/// A bit for each sampler and each texture that can be sampled. Chromium lets a shader use just so many.
type Set = u64;

struct Search<'a> {
    module: &'a Module<'a>,
    /// What each declaration may stand for, and after those each parameter and `let`.
    sets: Vec<Set>,
    /// The places of those among the sets, by function.
    locals: Names<'a>,
}

impl<'a> Search<'a> {
    /// What the next item of a list may stand for, if it is only a name.
    fn next_set(&self, function: usize, list: &mut Span) -> Set {
        let tokens = &self.module.tokens;
        let mut item = tokens.item(list).unwrap_or_default();
        while let Some(inner) = tokens.take(&mut item, Kind::Paren) {
            item = inner;
        }
        let name = tokens.word(&mut item).ok().filter(|_| item.is_empty()).unwrap_or_default();
        let place = self.locals.get(function, name).or_else(|| self.module.find(name));
        place.and_then(|place| self.sets.get(place).copied()).unwrap_or(0)
    }

    fn add_local(&mut self, function: usize, name: &'a str, set: Set) {
        self.locals.insert(function, name, self.sets.len());
        self.sets.push(set);
    }
}

/// Each texture with a sampler, as places among the bindings that are used. `reached` has each declaration after
/// those that it names.
pub(super) fn sampled(module: &Module, reached: &[usize], bindings: &[Binding]) -> Vec<[usize; 2]> {
    let (tokens, count) = (&module.tokens, module.declarations.len());
    let mut search = Search { module, sets: vec![0; count], locals: Names::default() };
    let (mut samplers, mut places): (Set, _) = (0, Vec::new());
    for (place, binding) in bindings.iter().filter(|binding| binding.used).enumerate() {
        if let Some(kind) = binding.handle.as_ref().map(|handle| handle.kind)
            && kind != HandleKind::StorageTexture
            && let Some(bit) = Set::checked_shl(1, places.len() as u32)
        {
            search.sets[binding.declaration] = bit;
            samplers |= if kind == HandleKind::Sampler { bit } else { 0 };
            places.push(place);
        }
    }
    // Where each function's parameters lie among the sets.
    let (mut parameters, mut pairs) = (vec![0..0; count], Vec::new());
    let function =
        |index: usize| module.declarations.get(index).filter(|it| it.keyword == Keyword::Fn && samplers > 0);
    for &index in reached {
        let (Some(function), first) = (function(index), search.sets.len()) else { continue };
        let mut rest = Span { start: function.name_token + 1, ..function.whole };
        let mut list = tokens.take(&mut rest, Kind::Paren).unwrap_or_default();
        while let Some(mut parameter) = tokens.item(&mut list) {
            tokens.attributes(&mut parameter);
            search.add_local(index, tokens.text(parameter.start), 0);
        }
        parameters[index] = first..search.sets.len();
    }
    let mut partners = [0; Set::BITS as usize];
    for &index in reached.iter().rev() {
        let (body, mut declared) = (function(index).map_or(Span::default(), |function| function.body), None);
        for token in body.start..body.end {
            let (name, mut rest) = (tokens.text(token), Span { start: token + 1, ..body });
            if name == "let" {
                declared = Some(tokens.text(token + 1));
            } else if let Some(local) = declared.take_if(|_| name == "=") {
                rest.end = tokens.last(rest.start) + 1;
                let set = search.next_set(index, &mut rest);
                if set > 0 && tokens.kind(rest.end) == Kind::Semicolon {
                    search.add_local(index, local, set);
                }
            } else if let Some(mut list) = tokens.take(&mut rest, Kind::Paren) {
                let mut places = module.find(name).map_or(0..0, |callee| parameters[callee].clone());
                while let Some(place) = places.next().filter(|_| !list.is_empty()) {
                    search.sets[place] |= search.next_set(index, &mut list);
                }
                if name.starts_with("textureSample") || name.starts_with("textureGather") {
                    let [first, second, third] = [(); 3].map(|()| search.next_set(index, &mut list));
                    // A gather may start with a component.
                    let (mut textures, given) =
                        if second & samplers > 0 { (first, second) } else { (second, third) };
                    while textures > 0 {
                        partners[textures.trailing_zeros() as usize] |= given & samplers;
                        textures &= textures - 1;
                    }
                }
            }
        }
    }
    for (&texture, &(mut partners)) in places.iter().zip(&partners) {
        while partners > 0 {
            pairs.push([texture, places[Set::trailing_zeros(partners) as usize]]);
            partners &= partners - 1;
        }
    }
    pairs
}
