//! Tests of headers, openings and routing, with vectors in place of GPU buffers.

use bytemuck::cast_slice;

use super::header::{Entry, arrange};
use super::opening::*;
use crate::formats::router::{Port, Range, Router, check_size};
use sluice_error::{Code, Result};
use sluice_plan::element::CHUNK_BYTES;

fn entry(name: &str, dtype: &str, shape: &[u64], start: u64, end: u64) -> Entry {
    Entry::new(name.into(), dtype, shape, [start, end]).unwrap()
}

fn range(entry: &Entry, data: u64) -> Range {
    Range {
        name: (*entry.name).into(),
        element: entry.element,
        start: data + entry.start,
        end: data + entry.end,
    }
}

#[track_caller]
fn assert_format<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.code() == Code::Format && error.message().contains(words), "{error}");
}

#[derive(Default)]
struct Memory<'a> {
    chunk: &'a [u8],
    tensors: Vec<Vec<u8>>,
    fetched: usize,
}

impl Port for Memory<'_> {
    fn fetch(&mut self, at: u64, into: &mut [u8]) -> Result<()> {
        assert!(into.len() <= CHUNK_BYTES);
        into.copy_from_slice(&self.chunk[at as usize..][..into.len()]);
        self.fetched += into.len();
        Ok(())
    }

    fn forward(&mut self, at: u64, size: u64, tensor: usize, to: u64) -> Result<()> {
        self.write(&self.chunk[at as usize..][..size as usize], tensor, to)
    }

    fn write(&mut self, bytes: &[u8], tensor: usize, to: u64) -> Result<()> {
        assert_eq!((to % 4, to as usize), (0, self.tensors[tensor].len()));
        self.tensors[tensor].extend(bytes);
        Ok(())
    }
}

fn routed<'a>(entries: &[Entry], data: &'a [u8], chunk_size: usize) -> Result<Memory<'a>> {
    let entries = arrange(entries)?;
    let entries: Vec<_> = entries.iter().filter(|entry| entry.wanted).map(|entry| range(entry, 0)).collect();
    let mut memory = Memory { tensors: vec![Vec::new(); entries.len()], ..Memory::default() };
    let mut router = Router::new(&entries)?;
    for chunk in data.chunks(chunk_size) {
        memory.chunk = chunk;
        router.route(&entries, chunk.len() as u64, &mut memory)?;
    }
    Ok(memory)
}

#[test]
fn unaligned_tensors_in_any_order_arrive_whole_however_the_chunks_are_cut() {
    let entries = [
        entry("wide", "I64", &[2], 9, 25),
        entry("none", "F64", &[2, 0], 3, 3),
        entry("bytes", "U8", &[3], 0, 3),
        entry("double", "F64", &[], 27, 35),
        entry("half", "BF16", &[3], 3, 9),
        entry("small", "I8", &[2], 25, 27),
    ];
    let plain = [1, 2, 3, 4, 5, 6, 7, 8, 9];
    let data = [&plain, cast_slice(&[-1i64, 50256]), &[0x80, 7], cast_slice(&[0.1f64])].concat();
    let expected: [&[u8]; 6] = [
        &plain[..3],
        &[],
        &plain[3..],
        cast_slice(&[-1, 50256]),
        cast_slice(&[-128, 7]),
        cast_slice(&[0.1f32]),
    ];
    for chunk_size in 1..=data.len() {
        assert_eq!(routed(&entries, &data, chunk_size).unwrap().tensors, expected);
    }
}

#[test]
fn any_choice_of_tensors_arrives_and_the_rest_is_never_touched() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let (mut entries, mut data, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..random.usize(..6) {
            let bytes: Vec<u8> = (0..random.usize(..12)).map(|_| random.u8(..3)).collect();
            let (start, end) = (data.len() as u64, (data.len() + bytes.len()) as u64);
            data.extend(&bytes);
            match random.choice(["U8", "BOOL", "unwanted"]).unwrap() {
                "unwanted" => entries.push(Entry::unwanted("t".into(), [start, end]).unwrap()),
                dtype => {
                    entries.push(entry("t", dtype, &[end - start], start, end));
                    let most = if dtype == "BOOL" { 1 } else { 255 };
                    expected.push(bytes.iter().map(|byte| most.min(*byte)).collect::<Vec<_>>());
                }
            }
        }
        assert_eq!(routed(&entries, &data, random.usize(1..20)).unwrap().tensors, expected);
    }
}

#[test]
fn ranges_out_of_order_are_refused() {
    let (first, second) = (entry("a", "U8", &[4], 0, 4), entry("b", "U8", &[4], 3, 7));
    assert_format(
        Router::new(&[range(&first, 8), range(&second, 8)]).map(drop),
        "\"b\" at [11, 15] overlaps",
    );
}

#[test]
fn only_the_words_on_chunk_borders_pass_through_our_memory() {
    let data: Vec<u8> = (0..4000).map(|at| at as u8).collect();
    let memory = routed(&[entry("w", "F32", &[1000], 0, 4000)], &data, 1001).unwrap();
    assert_eq!((&memory.tensors[0], memory.fetched), (&data, 12));
}

#[test]
fn a_long_tensor_is_narrowed_in_chunks_and_a_misfit_is_named() {
    let mut values: Vec<i64> = (0..20_000).collect();
    let entries = [entry("ids", "I64", &[20_000], 0, 160_000)];
    let narrow: Vec<i32> = (0..20_000).collect();
    assert_eq!(routed(&entries, cast_slice(&values), 99_999).unwrap().tensors[0], cast_slice(&narrow));
    values[19_000] = -4294967301;
    let error = routed(&entries, cast_slice(&values), 99_999).err().unwrap();
    assert_eq!(error.message(), "tensor \"ids\": -4294967301 at index 19000 does not fit int32.");
}

#[test]
fn a_header_that_does_not_add_up_says_how() {
    let first = entry("a", "F32", &[2], 0, 8);
    assert_format(arrange(&[first.clone(), entry("b", "F32", &[], 4, 8)]), "overlaps");
    assert_format(arrange(&[first, entry("b", "F32", &[], 12, 16)]), "gap");
    assert_format(Entry::new("a".into(), "F32", &[3], [0, 8]), "size mismatch");
    assert_format(Entry::new("a".into(), "F32", &[0], [8, 0]), "size mismatch");
    assert_format(Entry::new("a".into(), "F32", &[1 << 31, 1 << 31], [0, 0]), "size mismatch");
    assert_format(Entry::new("a".into(), "F8_E8M0", &[], [0, 1]), "\"a\" has the unsupported dtype F8_E8M0");
    assert_format(check_size(9, 10), "truncated");
    assert_format(check_size(11, 10), "trailing");
}

#[test]
fn a_file_of_another_kind_is_named_for_what_it_is() {
    for (start, words) in [
        (&b"\xEF\xBB\xBF\n  <!doctype html>"[..], "HTML"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b"{\0\0\0\0\0\0", "truncated"),
        (b"", "truncated"),
        (b"\x1F\x8B\x08\0\0\0\0\0\0\x03", "gzip"),
        (b"\x01\xE1\xF5\x05\0\0\0\0{", "100000001 bytes, and the limit is 100000000"),
        (b"<\0\0\0\x01\0\0\0{", "limit"),
    ] {
        assert_eq!(header_end(start), None);
        assert_format(check_is_index(start), words);
    }
    assert_eq!(check_is_index(b"{\n  \"metadata\""), Ok(()));
    assert_eq!(header_end(b"{\0\0\0\0\0\0\0"), Some(131));
}
