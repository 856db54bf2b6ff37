//! The safetensors format: eight bytes of length, a JSON header of that length, and then the data.

mod header;
mod opening;
#[cfg(test)]
mod tests;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "wasm32")] {
        mod json;
        mod load;

        pub(crate) use load::open;
    }
}
