//! ONNX models as Sluice's tensor operations. It is a wasm of its own, with an instance for each model, and knows
//! no GPU: it calls the package's public methods through `js/onnx/bridge.ts`.

#[macro_use]
mod error;
#[macro_use]
mod bridge;

mod exports;
mod file;
mod graph;
mod machine;
mod model;
mod ops;
mod shape;
mod types;
mod value;

/// Every table by name or by content is this one type, since each other would add its code to the download.
type Table = std::collections::BTreeMap<Vec<u8>, usize>;
