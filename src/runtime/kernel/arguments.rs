//! A kernel's arguments: buffers, textures, samplers, and uniform values already laid out as its WGSL wants them.

use alloc::rc::Rc;

use wasm_bindgen::JsValue;

use super::Kernel;
use super::repeat::Repeat;
use crate::runtime::buffer::Buffer;
use crate::runtime::dispatch::{Grid, Resource};
use crate::runtime::queue::ARENA_BYTES;
use crate::runtime::texture::{Opaque, Sampler, Texture};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error, room};
use sluice_wgsl::{Binding, BindingKind, Data, Type, Value};

/// The most that [`Kernel::pack`] lays out. It works in wasm memory, which never shrinks.
const MOST_PACKED_BYTES: u32 = 64 << 20;

/// Each number that is unpacked takes several times its size there.
const MOST_UNPACKED_BYTES: u64 = 16 << 20;

/// What one binding is set to: a buffer, a value, something else, or nothing.
#[derive(Default)]
pub(super) struct Argument {
    buffer: Option<(Buffer, u64, u64)>,
    pub opaque: Option<Box<Opaque>>,
    /// Empty without a value.
    bytes: Vec<u8>,
    /// The offsets of scalars that setting members one by one has not reached yet.
    unset: Vec<u32>,
}

impl Argument {
    #[inline]
    pub(super) fn resource(&self, binding: &Binding) -> Result<Resource<'_>> {
        let name = &binding.name;
        if let Some((buffer, offset, size)) = &self.buffer {
            Ok(Resource::Buffer { buffer, offset: *offset, size: *size, overwrites: false })
        } else if self.bytes.is_empty() {
            bail!(InvalidArgument, "binding \"{name}\" is missing, and the entry point uses it.")
        } else if let Some(&offset) = self.unset.first() {
            let member = binding.ty.path_at(offset);
            bail!(
                InvalidArgument,
                "binding \"{name}\" is missing its member \"{member}\", which was never set."
            )
        } else {
            Ok(Resource::Value(&self.bytes))
        }
    }
}

/// A binding, or a part of one such as `params.dt`, looked up once.
#[derive(Clone)]
pub(crate) struct Member {
    pub binding: usize,
    /// None for the whole binding.
    pub offset: Option<u32>,
    pub ty: Rc<Type>,
    /// What errors call a part. None for the whole binding.
    path: Option<Rc<str>>,
}

impl Kernel {
    pub(crate) fn member(&self, path: &str) -> Result<Member> {
        // Checked, as the panic of a `str`'s plain split brings kilobytes of Unicode tables.
        let (name, rest) =
            path.find(['.', '[']).and_then(|at| path.split_at_checked(at)).unwrap_or((path, ""));
        let binding = self.binding_index(name)?;
        if rest.is_empty() {
            return Ok(self.whole(binding));
        }
        let found = self.bindings()[binding].ty.member(rest.strip_prefix('.').unwrap_or(rest));
        let (offset, ty) = found.map_err(|error| self.blame_binding(binding, &error))?;
        Ok(Member { binding, offset: Some(offset), ty, path: Some(path.into()) })
    }

    pub(crate) fn whole(&self, binding: usize) -> Member {
        Member { binding, offset: None, ty: self.bindings()[binding].ty.clone(), path: None }
    }

    /// The four bytes at `offset` of a uniform, whatever its type has there. Past its end they are ignored.
    pub(crate) fn word(&self, name: &str, offset: u16) -> Result<Member> {
        let binding = self.binding_index(name)?;
        Ok(Member { binding, offset: Some(offset.into()), ty: Type::word(), path: None })
    }

    /// The bytes of `value` as the binding `name` lays them out, to write into a buffer.
    pub fn pack(&self, name: &str, value: &Data) -> Result<Vec<u8>> {
        self.pack_value(name, &value)
    }

    pub(crate) fn pack_value(&self, name: &str, value: &impl Value) -> Result<Vec<u8>> {
        let member = self.laid_out(name)?;
        let ty = &member.ty;
        let packed = ty.packed_size(value, MOST_PACKED_BYTES).and_then(|size| {
            let mut bytes = vec![0; size as usize];
            ty.pack(value, &mut bytes).map(|()| bytes)
        });
        packed.map_err(|error| self.blame_member(&member, &error))
    }

    /// The reverse of [`Self::pack`]. It gives what the kernel would see if it were bound to these bytes.
    pub fn unpack(&self, name: &str, bytes: &[u8]) -> Result<Data> {
        Ok(self.type_to_unpack(name, bytes.len() as u64)?.unpack(bytes))
    }

    pub(crate) fn type_to_unpack(&self, name: &str, size: u64) -> Result<Rc<Type>> {
        let member = self.laid_out(name)?;
        let error = match member.ty.min_size() {
            least if size < least.into() => {
                error!(InvalidArgument, "it needs at least {least} bytes, not {size}.")
            }
            _ if size > MOST_UNPACKED_BYTES => {
                error!(
                    Limit,
                    "unpack() takes {MOST_UNPACKED_BYTES} bytes at most, not {size}. Take them in parts."
                )
            }
            _ => return room::ensure(size as usize * 32).map(|()| member.ty),
        };
        Err(self.blame_member(&member, &error))
    }

    /// [`Self::member`] of a binding that has bytes.
    fn laid_out(&self, name: &str) -> Result<Member> {
        let member = self.member(name)?;
        self.check_kind(member.binding, false).map(|()| member)
    }

    /// Fails unless the binding is a texture or a sampler just if `opaque`.
    fn check_kind(&self, binding: usize, opaque: bool) -> Result<()> {
        let Binding { name, handle, .. } = &self.bindings()[binding];
        if handle.is_some() != opaque {
            let kind = handle.as_ref().map_or("buffer", |handle| &handle.name);
            bail!(InvalidArgument, "{self}: binding \"{name}\" is a {kind}, which cannot take that.");
        }
        Ok(())
    }

    fn blame_member(&self, member: &Member, error: &Error) -> Error {
        match &member.path {
            Some(path) => error.about(format_args!("{self}: \"{path}\"")),
            None => self.blame_binding(member.binding, error),
        }
    }

    pub(crate) fn blame_binding(&self, binding: usize, error: &Error) -> Error {
        error.about(format_args!("{self}: binding \"{}\"", self.bindings()[binding].name))
    }
}

/// Values for a kernel's bindings. Each dispatch takes them as they are then.
pub struct Arguments {
    kernel: Kernel,
    values: Vec<Argument>,
    /// A value is packed here first, so that a bad one leaves the old one whole.
    scratch: Vec<u8>,
    /// The last dispatch, while only its values have changed.
    repeat: Option<Repeat>,
}

impl Arguments {
    pub(super) fn new(kernel: Kernel) -> Self {
        let values = kernel.bindings().iter().map(|_| Argument::default()).collect();
        Self { kernel, values, scratch: Vec::new(), repeat: None }
    }

    /// Binds the whole of a buffer to the variable `name`.
    pub fn buffer(&mut self, name: &str, buffer: &Buffer) -> Result<&mut Self> {
        self.range(name, buffer, 0, buffer.size())
    }

    /// Binds `size` bytes of a buffer, from an offset aligned as the device asks.
    pub fn range(&mut self, name: &str, buffer: &Buffer, offset: u64, size: u64) -> Result<&mut Self> {
        let binding = self.kernel.binding_index(name)?;
        self.kernel.check_kind(binding, false)?;
        self.set_buffer(binding, buffer.clone(), offset, size);
        Ok(self)
    }

    /// Binds a texture, or [a part](Texture::part) of one.
    pub fn texture(&mut self, name: &str, texture: &Texture) -> Result<&mut Self> {
        self.opaque(name, Opaque::Texture(texture.clone()))
    }

    /// Binds a sampler.
    pub fn sampler(&mut self, name: &str, sampler: Sampler) -> Result<&mut Self> {
        self.opaque(name, Opaque::Sampler(sampler))
    }

    /// Binds a `GPUTexture` or a `GPUSampler`, or a video or a frame to a `texture_external`.
    pub fn raw(&mut self, name: &str, object: &JsValue) -> Result<&mut Self> {
        self.opaque(name, Opaque::Raw(object.clone()))
    }

    fn opaque(&mut self, name: &str, given: Opaque) -> Result<&mut Self> {
        let binding = self.kernel.binding_index(name)?;
        self.kernel.check_kind(binding, true)?;
        self.set_opaque(binding, given);
        Ok(self)
    }

    /// Sets a uniform, or a member of one such as `params.dt`.
    pub fn value(&mut self, name: &str, value: impl Into<Data>) -> Result<&mut Self> {
        self.set_value(&self.kernel.member(name)?, &&value.into())?;
        Ok(self)
    }

    /// Runs at least this many threads, in whole workgroups.
    pub fn run(&self, threads: [u64; 3]) -> Result<()> {
        self.dispatch(&self.kernel.grid_for(threads)?)
    }

    /// Runs a grid of workgroups.
    pub fn dispatch(&self, grid: &Grid) -> Result<()> {
        self.kernel.dispatch(&self.values, grid, false).map(drop)
    }

    /// Dispatches, lets go of the buffers, and keeps what [`Self::repeat`] needs.
    pub(crate) fn dispatch_and_release(&mut self, grid: &Grid) -> Result<()> {
        let repeat = self.kernel.dispatch(&self.values, grid, true);
        self.release_buffers();
        self.repeat = None;
        repeat.map(|repeat| self.repeat = repeat)
    }

    pub(crate) fn release_buffers(&mut self) {
        self.values.iter_mut().for_each(|argument| (argument.buffer, argument.opaque) = (None, None));
    }

    /// Dispatches on the same buffers as last time, if that is known to be right. The caller must
    /// call `note_change` when it gives one of them up.
    #[inline]
    pub(crate) fn repeat(&self, grid: &Grid) -> Option<()> {
        let (Some(repeat), Grid::Workgroups(counts)) = (&self.repeat, grid) else {
            return None;
        };
        let values = self.kernel.bindings().iter().zip(&self.values);
        let values = values.filter(|(binding, argument)| binding.used && !argument.bytes.is_empty());
        repeat.dispatch(values.map(|(_, argument)| &*argument.bytes), *counts)
    }

    /// Forgets every buffer and value.
    pub fn clear(&mut self) {
        (0..self.values.len()).for_each(|binding| self.unset(binding));
    }

    pub(crate) fn unset(&mut self, binding: usize) {
        self.repeat = None;
        let argument = &mut self.values[binding];
        (argument.buffer, argument.opaque) = (None, None);
        argument.bytes.clear();
        argument.unset.clear();
    }

    pub(crate) fn set_buffer(&mut self, binding: usize, buffer: Buffer, offset: u64, size: u64) {
        self.unset(binding);
        self.values[binding].buffer = Some((buffer, offset, size));
    }

    pub(crate) fn set_opaque(&mut self, binding: usize, given: Opaque) {
        self.unset(binding);
        self.values[binding].opaque = Some(Box::new(given));
    }

    pub(crate) fn set_value(&mut self, member: &Member, value: &impl Value) -> Result<()> {
        self.set_packed(member, |bytes| member.ty.pack(value, bytes))
    }

    pub(crate) fn set_number(&mut self, member: &Member, value: f64) -> Result<()> {
        // Where the binding has its whole value already, a number replaces part of it in place.
        let argument = &mut self.values[member.binding];
        let bytes =
            argument.bytes.get_mut(member.offset.unwrap_or(0) as usize..).filter(|bytes| !bytes.is_empty());
        if argument.unset.is_empty() && bytes.is_some_and(|bytes| member.ty.pack_number(value, bytes).is_ok())
        {
            return Ok(());
        }
        self.set_packed(member, |bytes| member.ty.pack_number(value, bytes))
    }

    fn set_packed(&mut self, member: &Member, pack: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        let (kernel, argument) = (&self.kernel, &mut self.values[member.binding]);
        let Binding { name, kind, ty, .. } = &kernel.bindings()[member.binding];
        if *kind != BindingKind::Uniform {
            kernel.check_kind(member.binding, false)?;
            bail!(
                InvalidArgument,
                "{kernel}: binding \"{name}\" is a storage binding, which takes a buffer and not a \
                 value. Use gpu.buffer(data)."
            );
        }
        // Only a binding that the entry point does not use can be this large.
        if u64::from(ty.min_size()) > ARENA_BYTES {
            bail!(Limit, "{kernel}: binding \"{name}\" has {} bytes, too many for a uniform.", ty.min_size());
        }
        self.scratch.clear();
        self.scratch.resize(member.ty.min_size() as usize, 0);
        pack(&mut self.scratch).map_err(|error| kernel.blame_member(member, &error))?;

        argument.buffer = None;
        if argument.bytes.is_empty() {
            self.repeat = None;
        }
        let Some(offset) = member.offset else {
            argument.unset.clear();
            core::mem::swap(&mut argument.bytes, &mut self.scratch);
            return Ok(());
        };
        if argument.bytes.is_empty() {
            argument.bytes.resize(ty.min_size() as usize, 0);
            ty.for_each_scalar(&mut |scalar| argument.unset.push(scalar));
        }
        let range = offset as usize..offset as usize + self.scratch.len();
        argument.unset.retain(|scalar| !range.contains(&(*scalar as usize)));
        if let Some(bytes) = argument.bytes.get_mut(range) {
            bytes.copy_from_slice(&self.scratch);
        }
        Ok(())
    }

    /// The value of a member, if all of it has been set.
    pub(crate) fn get(&self, member: &Member) -> Option<Data> {
        let (argument, start) = (&self.values[member.binding], member.offset.unwrap_or(0));
        let range = start..start + member.ty.min_size();
        let bytes = argument.bytes.get(range.start as usize..range.end as usize)?;
        (!argument.unset.iter().any(|scalar| range.contains(scalar))).then(|| member.ty.unpack(bytes))
    }
}
