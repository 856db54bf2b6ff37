//! Fourier transforms along the last axis of a signal. A complex signal has one more axis, of 2.

use crate::tensor::DType::{F32, I32};
use crate::tensor::autograd::{self, Step};
use crate::tensor::kernels::Signal::{self, Complex, Half, Real};
use crate::tensor::kernels::{Chirp, Fft, PadMode, Rows};
use crate::tensor::launch::Launch;
use crate::tensor::op::Op;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::{Value, bytes_of};
use crate::tensor::{PadOptions, StftOptions};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

impl Value {
    pub fn fft(&self, n: Option<u32>) -> Result<Self> {
        self.fourier(n, [Complex, Complex], false)
    }

    pub fn ifft(&self, n: Option<u32>) -> Result<Self> {
        self.fourier(n, [Complex, Complex], true)
    }

    pub fn rfft(&self, n: Option<u32>) -> Result<Self> {
        self.fourier(n, [Real, Half], false)
    }

    pub fn irfft(&self, n: Option<u32>) -> Result<Self> {
        self.fourier(n, [Half, Real], true)
    }

    pub fn fourier(&self, n: Option<u32>, [from, to]: [Signal; 2], inverse: bool) -> Result<Self> {
        let (gpu, given) = (self.gpu(), Listed(self.shape()));
        let (batch, length) = match (from, self.shape()) {
            (Real, [batch @ .., length]) | (_, [batch @ .., length, 2]) => (batch, *length),
            (Real, _) => bail!(InvalidArgument, "a signal has shape [..., length], not {given}."),
            _ => bail!(InvalidArgument, "a complex signal has shape [..., length, 2], not {given}."),
        };
        let n = n.unwrap_or(if from == Half { 2 * length.saturating_sub(1) } else { length });
        if n == 0 {
            bail!(
                InvalidArgument,
                "the transform of shape {given} would have no points. n must be at least 1."
            );
        }
        let (count, wanted) = (shape::count(batch), if to == Half { n / 2 + 1 } else { n });
        let shape = [batch, &[wanted, 2][..if to == Real { 1 } else { 2 }]].concat();
        shape::check_rank(shape.len())?;
        shape::checked_count(&[count, n, 2])?;
        bytes_of(gpu, &shape, F32)?;
        if self.count() == 0 {
            return Self::zeros(gpu, &shape, F32);
        } else if autograd::follows(self) {
            return Step::Fourier(n, [from, to], inverse).run(&[self], &[]);
        }
        // An inverse is the conjugate of the transform of the conjugate.
        let input = Rows { signal: from, length, conjugate: inverse, table: false };
        let output = Rows { signal: to, length: wanted, ..input };
        let fft = Fft { count, n, used: n, input, output, scale: if inverse { 1.0 / n as f32 } else { 1.0 } };
        if Fft::takes(n) { self.transform(fft, [None; 2]) } else { self.transform_by_chirp(fft) }?
            .shaped(&shape)
    }

    /// Bluestein's method: between two products with a chirp, a convolution with its conjugate.
    fn transform_by_chirp(&self, fft: Fft) -> Result<Self> {
        let (gpu, n) = (self.gpu(), (2 * fft.n - 1).next_power_of_two());
        let chirp = Launch::new(&Chirp { n: fft.n, length: n }, &[], &[])?.make(gpu, &[n, 2], F32)?;
        let rows = Rows::plain(n);
        let plain = Fft { count: fft.count, n, used: n, input: rows, output: rows, scale: 1.0 };
        let filter = chirp.transform(Fft { count: 1, ..plain }, [None; 2])?;
        let spectrum =
            self.transform(Fft { used: fft.n, input: fft.input, ..plain }, [Some(&chirp), None])?;
        let input = Rows { conjugate: true, ..rows };
        let output = Rows { conjugate: !fft.output.conjugate, ..fft.output };
        spectrum.transform(
            Fft { input, output, scale: fft.scale / n as f32, ..plain },
            [Some(&filter), Some(&chirp)],
        )
    }

    /// `tables` are those of its input and its output.
    fn transform(&self, mut fft: Fft, tables: [Option<&Self>; 2]) -> Result<Self> {
        let (gpu, mut x) = (self.gpu(), self.clone());
        (fft.input.table, fft.output.table) = (tables[0].is_some(), tables[1].is_some());
        for pass in fft.passes(&gpu.tuning.get()) {
            let Fft { count, input, output, .. } = pass.fft;
            let [before, after] = tables.map(|table| table.unwrap_or(&x).read());
            let reads = [x.read_as(F32), if input.table { before } else { after }, after];
            let reads = &reads[..1 + usize::from(input.table) + usize::from(output.table)];
            let shape = [count, output.length, if output.signal == Real { 1 } else { 2 }];
            x = Launch::new(&pass, reads, &[])?.make(gpu, &shape, F32)?;
        }
        Ok(x)
    }

    pub fn stft(&self, n_fft: u32, options: &StftOptions) -> Result<Self> {
        let (gpu, last) = (self.gpu(), shape::axis(-1, self.shape())?);
        let (length, hop) = (self.shape()[last], options.hop_length.unwrap_or(n_fft / 4));
        let margin = if options.center { n_fft / 2 } else { 0 };
        if n_fft == 0 || hop == 0 {
            bail!(InvalidArgument, "nFft is {n_fft} and hopLength {hop}, but both must be at least 1.");
        }
        let least = if options.center { margin + 1 } else { n_fft };
        if length < least {
            let shape = Listed(self.shape());
            bail!(InvalidArgument, "frames of {n_fft} need a signal of at least {least}, not shape {shape}.");
        }
        let mut widths = vec![[0; 2]; last + 1];
        widths[last] = [margin; 2];
        let padded = self.pad(&widths, &PadOptions { mode: PadMode::Reflect, value: 0.0 })?;
        let starts = Self::places(gpu, &[(padded.shape()[last] - n_fft) / hop + 1, 1], I32)?;
        let places =
            starts.with(Op::Mul, f64::from(hop))?.with(Op::Add, &Self::places(gpu, &[n_fft], I32)?)?;
        let mut frames = padded.take(&places, -1)?.cast(F32)?;
        if let Some(window) = options.window.as_ref().map(|window| &window.0) {
            let Some(spare) = n_fft.checked_sub(window.count()).filter(|_| window.shape().len() == 1) else {
                bail!(
                    InvalidArgument,
                    "a window of shape {} does not fit frames of {n_fft}.",
                    Listed(window.shape())
                );
            };
            frames = frames
                .with(Op::Mul, &window.pad(&[[spare / 2, spare.div_ceil(2)]], &PadOptions::default())?)?;
        }
        frames.rfft(None)?.swapped(last, last + 1)
    }
}
