//! Telling from its first bytes what a file is, so that a loader can say what it was given.

use sluice_error::{Error, error};
use sluice_plan::element::bits_of;

/// Enough to see past any indentation of a text, and the name of an archive's first file.
pub(super) const TELLING_BYTES: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Safetensors,
    Json,
    Gguf,
    Onnx,
    /// No loader reads it. The text says what it is, and what to do.
    Other(&'static str),
}

const SIGNATURES: [(&[u8], &str); 6] = [
    (b"\x1F\x8B\x08", "a gzip file. Unpack it, as DecompressionStream does"),
    (b"\x28\xB5\x2F\xFD", "a Zstandard file. Unpack it"),
    (b"\xFD7zXZ\0", "an xz file. Unpack it"),
    (b"\x93NUMPY", "a NumPy .npy file. Convert it"),
    (b"\x89HDF\r\n", "an HDF5 file, as Keras writes. Convert it"),
    (b"\x80\x02\x8A\x0A", "a PyTorch checkpoint. Convert it"),
];

impl Kind {
    /// `start` is the first [`TELLING_BYTES`], or all of a shorter file.
    pub fn of(start: &[u8]) -> Option<Self> {
        let text = start.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(start).trim_ascii_start();
        let text = if start.contains(&0) { &[] } else { text };
        let signed = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
        Some(match (start, text) {
            // It has no signature, and its header's length may spell another's, so it comes first.
            ([_, _, _, _, 0, 0, 0, 0, b'{', ..], _) => Self::Safetensors,
            ([b'G', b'G', b'U', b'F', ..], _) => Self::Gguf,
            // The field `ir_version`, and then the tag of a later field of a model.
            ([0x08, 1..=31, 0x12 | 0x1A | 0x22 | 0x28 | 0x32 | 0x3A | 0x42, ..], _) => Self::Onnx,
            ([b'P', b'K', 3, 4, ..], _) => Self::Other(archive(start)),
            ([_, _, _, _, b'T', b'F', b'L', b'3', ..], _) => {
                Self::Other("a TensorFlow Lite model. Convert it")
            }
            (_, [b'{', ..]) => Self::Json,
            (_, [b'<', ..]) => {
                Self::Other("an HTML or XML page. Check the URL, and whether it needs a login")
            }
            _ if text.starts_with(b"version http") => {
                Self::Other("a Git LFS pointer. Fetch the file that it points to")
            }
            _ => Self::Other(signed?.1),
        })
    }

    /// The error of a loader of the format `wanted` that was given this.
    pub fn mistaken_for(self, wanted: &str) -> Error {
        let found = match self {
            Self::Safetensors => "a safetensors file",
            Self::Json => "JSON",
            Self::Gguf => "a GGUF file",
            Self::Onnx => "an ONNX model",
            Self::Other(found) => found,
        };
        error!(Format, "not {wanted}, but {found}.")
    }
}

/// What a zip archive is, by the name of its first file.
fn archive(start: &[u8]) -> &'static str {
    let name = start.get(26..28).and_then(|length| start.get(30..30 + bits_of(length) as usize));
    match name {
        Some(name) if name.ends_with(b".npy") => "a NumPy .npz archive. Convert it",
        Some(name) if name.ends_with(b"data.pkl") => "a PyTorch checkpoint. Convert it",
        _ => "a zip archive. Unpack it",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zip(name: &str) -> Vec<u8> {
        [&b"PK\x03\x04"[..], &[0; 22], &[name.len() as u8, 0, 0, 0], name.as_bytes(), b"data"].concat()
    }

    fn samples() -> Vec<(Vec<u8>, &'static str)> {
        vec![
            (b"GGUF\x03\0\0\0".into(), "a GGUF file"),
            (b"\x08\x07\x12\x07pytorch".into(), "an ONNX model"),
            (b"\x08\x0A\x3A\x80\x01".into(), "an ONNX model"),
            (b"\x93NUMPY\x01\0".into(), ".npy"),
            (zip("arr_0.npy"), ".npz"),
            (zip("model/data.pkl"), "PyTorch"),
            (zip("README"), "zip"),
            (b"\x1F\x8B\x08\0\0\0\0\0\0\x03".into(), "gzip"),
            (b"\x1C\0\0\0TFL3".into(), "TensorFlow Lite"),
            (b"<?xml version".into(), "XML"),
            (b" {\"error\":".into(), "JSON"),
            // Lengths of a header that look like the start of gzip and of ONNX.
            (b"\x1F\x8B\x08\0\0\0\0\0{\"".into(), "a safetensors file"),
            (b"\x08\x07\x12\0\0\0\0\0{\"".into(), "a safetensors file"),
        ]
    }

    #[test]
    fn each_format_is_named() {
        for (start, words) in samples() {
            let error = Kind::of(&start).unwrap().mistaken_for("that");
            assert!(error.message().contains(words), "{error}");
        }
        assert_eq!([&b""[..], b"<\0", b"\x08\x07", b"plain words"].map(Kind::of), [None; 4]);
    }

    #[test]
    fn a_mangled_start_is_safetensors_only_with_a_length_and_a_brace() {
        let (mut random, samples) = (fastrand::Rng::with_seed(1), samples());
        for _ in 0..20_000 {
            let mut start = samples[random.usize(..samples.len())].0.clone();
            let at = random.usize(..start.len());
            start[at] = random.u8(..);
            start.truncate(random.usize(..2 * start.len()));
            let expected = start.get(4..9) == Some(b"\0\0\0\0{");
            assert_eq!(Kind::of(&start) == Some(Kind::Safetensors), expected, "{start:?}");
        }
    }
}
