//! The host's values as packing sees them, and a plain Rust form of them.

use core::any::Any;
use core::cell::OnceCell;

use super::number;
use sluice_base::prelude::*;
use sluice_error::{Result, error};

/// A value from the host language.
pub trait Value: Sized {
    fn number(&self) -> Option<f64>;
    /// `Some` for arrays and typed arrays.
    fn length(&self) -> Option<u32>;
    fn item(&self, index: u32) -> Result<Self>;
    /// `Some` for plain objects: the number of own keys.
    fn field_count(&self) -> Option<u32>;
    fn field(&self, name: &Name) -> Result<Option<Self>>;
    /// The list that an object of a maths library stands for. Called only when nothing else fits.
    fn as_list(&self) -> Result<Option<Self>> {
        Ok(None)
    }
    /// If it is as many raw bytes as `out` has, it copies them there. Likewise called last.
    fn copy_bytes(&self, _out: &mut [u8]) -> Result<bool> {
        Ok(false)
    }
    /// Called only to name an unknown key in an error.
    fn field_names(&self) -> Vec<String>;
    /// Called only for errors: `"abc"`, `1.5`, `an array of 3`.
    fn shown(&self) -> String;
}

/// A struct member's name.
pub struct Name {
    pub text: String,
    /// Where a [`Value`] may keep its own form of the name, so that the hot path passes no strings.
    pub cache: OnceCell<Box<dyn Any>>,
}

impl Name {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), cache: OnceCell::new() }
    }
}

/// The value of a WGSL variable, without its layout.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// A scalar of any type.
    Number(f64),
    /// The components of a vector, the columns of a matrix or the elements of an array. Nested
    /// lists of numbers may also be given as one flat list.
    List(Vec<Data>),
    /// The members of a struct, by name and in any order.
    Struct(Vec<(String, Data)>),
}

macro_rules! data_from {
    ($($number:ty),*) => {$(
        impl From<$number> for Data {
            fn from(value: $number) -> Self {
                Self::Number(value.into())
            }
        }
    )*};
}

data_from!(f32, f64, i32, u32);

impl<T: Into<Data>, const N: usize> From<[T; N]> for Data {
    fn from(items: [T; N]) -> Self {
        Self::List(items.map(Into::into).into())
    }
}

impl<T: Into<Data>> From<Vec<T>> for Data {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl Data {
    fn items(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    fn fields(&self) -> Option<&[(String, Self)]> {
        match self {
            Self::Struct(fields) => Some(fields),
            _ => None,
        }
    }
}

/// Implemented for the reference, so that taking a part copies nothing.
#[doc(hidden)] // `sluice-gpu` exports `Data`, but not `Value`.
impl Value for &Data {
    fn number(&self) -> Option<f64> {
        match self {
            Data::Number(number) => Some(*number),
            _ => None,
        }
    }

    fn length(&self) -> Option<u32> {
        self.items()?.len().try_into().ok()
    }

    fn item(&self, index: u32) -> Result<Self> {
        let item = self.items().and_then(|items| items.get(index as usize));
        item.ok_or_else(|| error!(OutOfRange, "there is no item {index}"))
    }

    fn field_count(&self) -> Option<u32> {
        self.fields()?.len().try_into().ok()
    }

    fn field(&self, name: &Name) -> Result<Option<Self>> {
        let mut fields = self.fields().unwrap_or_default().iter();
        Ok(fields.find(|field| field.0 == name.text).map(|field| &field.1))
    }

    fn field_names(&self) -> Vec<String> {
        let fields = self.fields().unwrap_or_default();
        fields.iter().map(|field| field.0.clone()).collect()
    }

    fn shown(&self) -> String {
        match self {
            Data::Number(value) => number::describe(*value),
            Data::List(items) => format!("an array of {}", items.len()),
            Data::Struct(_) => "an object".into(),
        }
    }
}
