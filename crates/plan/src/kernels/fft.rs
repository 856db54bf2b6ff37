//! Fourier transforms of rows whose length has only small factors. A row that fits workgroup memory takes one pass,
//! and a longer one a few, each of several stages with a butterfly in registers.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;
use sluice_base::prelude::*;

/// The points that workgroup memory holds.
const CAPACITY: u32 = 2048;
/// The longest of several passes. Its workgroups still take 32 bytes side by side.
const LONGEST_PASS: u32 = CAPACITY / 4;
/// The largest butterfly, and without barriers the largest that is no prime.
const MOST_RADIX: u32 = 16;
const MOST_PLAIN_RADIX: u32 = 8;
const PRIMES: [u32; 6] = [13, 11, 7, 5, 3, 2];

type Factors = Vec<u32>;

/// `n` as few and even factors, each a prime or at most `most`. None if it has a prime that no butterfly takes.
fn factors(n: u32, most: u32) -> Option<Factors> {
    let mut count = 1;
    loop {
        let (mut found, mut left): (Factors, _) = (vec![1; count], n);
        for prime in PRIMES {
            while left.is_multiple_of(prime) {
                *found.iter_mut().min()? *= prime;
                left /= prime;
            }
        }
        if left > 1 || found.iter().all(|factor| *factor <= most || PRIMES.contains(factor)) {
            return (left == 1).then_some(found);
        }
        count += 1;
    }
}

/// How a row lies in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Complex,
    Real,
    /// The first half of the spectrum of a real signal. It is written as `Complex` is.
    Half,
}

/// The rows that a transform reads or writes.
#[derive(Clone, Copy)]
pub struct Rows {
    pub signal: Signal,
    pub length: u32,
    /// Their conjugates are what is transformed, or what is wanted.
    pub conjugate: bool,
    /// Rows that are read are then multiplied by a table. Those that are written are first, by its conjugate.
    pub table: bool,
}

impl Rows {
    pub fn plain(length: u32) -> Self {
        Self { signal: Signal::Complex, length, conjugate: false, table: false }
    }
}

/// A forward transform of `count` rows of `n` points, of which those from `used` on are zero. Fused: the rows, and
/// the tables that they have.
#[derive(Clone, Copy)]
pub struct Fft {
    pub count: u32,
    pub n: u32,
    pub used: u32,
    pub input: Rows,
    pub output: Rows,
    pub scale: f32,
}

/// One of [`Fft::passes`], which reads what the one before has written.
#[derive(Clone, Copy)]
pub struct FftPass {
    pub fft: Fft,
    length: u32,
    done: u32,
}

impl Fft {
    /// Whether rows of `n` points can be transformed directly.
    pub fn takes(n: u32) -> bool {
        factors(n, n).is_some()
    }

    pub fn passes(self, tuning: &Tuning) -> Vec<FftPass> {
        let most = match self.n {
            _ if !tuning.barriers => MOST_PLAIN_RADIX,
            _ if tuning.parts > 0 => tuning.parts,
            ..=CAPACITY => CAPACITY,
            _ => LONGEST_PASS,
        };
        let (mut passes, mut done) = (Vec::new(), 1);
        for length in factors(self.n, most).unwrap_or_default() {
            let mut fft = self;
            if done > 1 {
                (fft.input, fft.used) = (Rows::plain(self.n), self.n);
            }
            if done * length < self.n {
                (fft.output, fft.scale) = (Rows::plain(self.n), 1.0);
            }
            passes.push(FftPass { fft, length, done });
            done *= length;
        }
        passes
    }
}

impl Kernel for FftPass {
    fn label(&self) -> &'static str {
        "fft"
    }

    fn unrolls(&self) -> bool {
        true
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let (Fft { count, n, used, input, output, scale }, length) = (self.fft, self.length);
        let radices = factors(length, MOST_RADIX).unwrap_or_default();
        let (stages, apart, paired) = (radices.len() as u32, n / length, output.signal != Signal::Real);
        let share = if stages > 1 { CAPACITY / length } else { recipe.threads };
        let names = [("x", true), ("before", input.table), ("after", output.table)];
        for ((name, _), program) in names.iter().filter(|(_, is_read)| *is_read).zip(operands.fused) {
            recipe.reads(name, program, false);
        }
        if paired {
            recipe.writes_pairs()
        } else {
            recipe.writes(F32, false)
        }
        let signed = |rows: Rows, size: f32| if rows.conjugate { -size } else { size }.to_bits();
        recipe.values("items apart done n", &[count * apart, apart, self.done, used]);
        recipe.values(
            "given sign wanted real_scale imaginary_scale",
            &[input.length, signed(input, 1.0), output.length, scale.to_bits(), signed(output, scale)],
        );
        let mut span = length;
        for (stage, &radix) in (0..).zip(&radices) {
            let is_last = stage + 1 == stages;
            recipe.constants(&[
                ("S", stage),
                ("NEXT", stage + 1),
                ("LAST", is_last.into()),
                ("ACROSS", ((stage == 0 && apart > 1) || (is_last && self.done > 1)).into()),
                ("SPAN", span),
                ("R", radix),
                ("PAIRS", (radix - 1) / 2),
                ("HALF", radix / 2 + 1),
                ("EVEN", 1 - radix % 2),
            ]);
            recipe.include(wgsl!("fft/stage.wgsl"));
            span /= radix;
        }
        recipe.constants(&[
            ("LENGTH", length),
            ("SHARE", share),
            ("CAPACITY", CAPACITY),
            ("STAGES", stages),
            ("STAGED", (stages > 1).into()),
            ("APART", (apart > 1).into()),
            ("LATER", (self.done > 1).into()),
            ("REAL", (input.signal == Signal::Real).into()),
            ("MIRRORED", (input.signal == Signal::Half).into()),
            ("BEFORE", input.table.into()),
            ("AFTER", output.table.into()),
            ("PAIRED", paired.into()),
        ]);
        recipe.include(wgsl!("fft/complex.wgsl"));
        recipe.effort = u64::from(count * n) << 5;
        recipe.run(wgsl!("fft/pass.wgsl"), (count * apart).div_ceil(share));
    }
}

/// The table with which a transform of `n` points becomes a convolution of `length`, by Bluestein's method.
pub struct Chirp {
    pub n: u32,
    pub length: u32,
}

impl Kernel for Chirp {
    fn label(&self) -> &'static str {
        "fft chirp"
    }

    fn describe(&self, _: &Operands<'_>, recipe: &mut Recipe) {
        recipe.writes_pairs();
        recipe.values("n", &[self.n]);
        recipe.include(wgsl!("fft/complex.wgsl"));
        recipe.run_each(wgsl!("fft/chirp.wgsl"), self.length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_are_few_and_even_and_multiply_to_the_length() {
        assert_eq!(*factors(1024, MOST_RADIX).unwrap(), [16, 8, 8]);
        assert_eq!(*factors(1 << 20, LONGEST_PASS).unwrap(), [128, 128, 64]);
        assert!(Fft::takes(1) && Fft::takes(13 * 13 * 400) && !Fft::takes(17 * 64));
        for n in (1..20_000).chain([13u32.pow(8), 3u32.pow(18), 1 << 29]).filter(|n| Fft::takes(*n)) {
            for most in [MOST_PLAIN_RADIX, MOST_RADIX, LONGEST_PASS] {
                let found = factors(n, most).unwrap();
                assert_eq!(found.iter().product::<u32>(), n);
                assert!(found.iter().all(|factor| *factor <= most.max(13) && (*factor > 1 || n == 1)));
            }
        }
    }
}
