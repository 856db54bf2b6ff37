//! What stands in for `std` in a wasm with one thread.

use core::cell::{Cell, LazyCell, RefCell};

use crate::allocator::Recycler;

#[cfg(any(not(target_arch = "wasm32"), target_feature = "atomics"))]
compile_error!("the feature `bare` is for wasm32 without threads");

#[global_allocator]
static RECYCLER: Recycler = Recycler::new();

#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}

/// As `std`'s macro of this name.
#[macro_export]
macro_rules! thread_local {
    ($($(#[$about:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr;)*) => {$(
        $(#[$about])* $visibility static $name: $crate::LocalKey<$type> = $crate::LocalKey::new(|| $value);
    )*};
}

/// As `std`'s type of this name.
pub struct LocalKey<T>(LazyCell<T>);

// SAFETY: there is one thread.
unsafe impl<T> Sync for LocalKey<T> {}

impl<T> LocalKey<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self(LazyCell::new(make))
    }

    pub fn with<R>(&self, body: impl FnOnce(&T) -> R) -> R {
        body(&self.0)
    }
}

impl<T> LocalKey<Cell<T>> {
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        self.0.get()
    }

    pub fn set(&self, value: T) {
        self.0.set(value);
    }

    pub fn replace(&self, value: T) -> T {
        self.0.replace(value)
    }

    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.0.take()
    }
}

impl<T> LocalKey<RefCell<T>> {
    pub fn with_borrow<R>(&self, body: impl FnOnce(&T) -> R) -> R {
        body(&self.0.borrow())
    }

    pub fn with_borrow_mut<R>(&self, body: impl FnOnce(&mut T) -> R) -> R {
        body(&mut self.0.borrow_mut())
    }

    pub fn set(&self, value: T) {
        self.0.replace(value);
    }

    pub fn replace(&self, value: T) -> T {
        self.0.replace(value)
    }
}

macro_rules! float_methods {
    ($($method:ident = $function:ident,)*) => {
        /// Methods of `f64` that `core` lacks. The compiler knows these C functions, and makes each one instruction.
        pub trait Float: Copy {
            $(fn $method(self) -> f64;)*
            fn fract(self) -> f64;
        }

        impl Float for f64 {
            $(#[inline] fn $method(self) -> f64 {
                unsafe extern "C" {
                    safe fn $function(x: f64) -> f64;
                }
                $function(self)
            })*

            #[inline]
            fn fract(self) -> f64 {
                self - self.trunc()
            }
        }
    };
}

float_methods! {
    ceil = ceil,
    floor = floor,
    round_ties_even = rint,
    sqrt = sqrt,
    trunc = trunc,
}
