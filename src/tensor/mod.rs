//! Tensors: shapes, fusion, and the kernels of each family of operations.

#![allow(dead_code, unused_imports)]

mod dtype;
pub(crate) mod element;
pub(crate) mod safetensors;
pub(crate) mod shape;

pub(crate) use dtype::DType;
pub(crate) use shape::Shape;
