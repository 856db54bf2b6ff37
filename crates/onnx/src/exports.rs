//! What `js/onnx/` calls. Data comes through the inbox. A call that fails sends its error, and gives -1.

use std::cell::{Cell, RefCell};

use crate::bridge::{Arg, send, tensors_in};
use crate::error::Result;
use crate::file::sieve::Sieve;
use crate::graph::simplify::simplify;
use crate::machine::Machine;
use crate::model::Model;
use crate::ops;

thread_local! {
    static INBOX: RefCell<Vec<f64>> = RefCell::default();
    static SIEVE: RefCell<Sieve> = RefCell::default();
    static LOADING: RefCell<Option<Model>> = const { RefCell::new(None) };
    /// It lives as long as the instance.
    static MODEL: Cell<Option<&'static Model>> = const { Cell::new(None) };
    static MACHINES: RefCell<Vec<Option<Machine>>> = RefCell::default();
}

fn report(outcome: Result<usize>) -> i32 {
    outcome.map_or_else(
        |error| {
            let _ = send(args![Arg::Host, "fail", error.code() as usize, &error.0.1]);
            -1
        },
        |number| number as i32,
    )
}

fn with_bytes<T>(size: usize, body: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: every byte of a float64 is initialised.
    INBOX.with_borrow(|words| body(&unsafe { words.align_to::<u8>() }.1[..size]))
}

fn keep(machine: Option<Machine>) -> usize {
    MACHINES.with_borrow_mut(|machines| {
        let at = machines.iter().position(Option::is_none).unwrap_or(machines.len());
        machines.resize_with(machines.len().max(at + 1), || None);
        machines[at] = machine;
        at
    })
}

/// Makes the inbox that many float64 words long, and gives its address.
#[unsafe(no_mangle)]
extern "C" fn inbox(words: usize) -> *mut f64 {
    INBOX.with_borrow_mut(|inbox| {
        inbox.resize(words, 0.0);
        inbox.as_mut_ptr()
    })
}

/// Takes the next bytes of the model's file, and gives how many of them it took.
#[unsafe(no_mangle)]
extern "C" fn take(size: usize) -> i32 {
    report(with_bytes(size, |bytes| SIEVE.with_borrow_mut(|sieve| sieve.take(bytes))))
}

/// The file has ended, short of so many bytes that were to be held.
#[unsafe(no_mangle)]
extern "C" fn decode(missing: u32) -> i32 {
    report(Model::import(SIEVE.take(), missing.into()).and_then(|model| {
        model.describe()?;
        LOADING.set(Some(model));
        Ok(0)
    }))
}

/// Takes an external tensor: `size` bytes in the inbox, or `held` bytes in JavaScript.
#[unsafe(no_mangle)]
extern "C" fn receive(index: usize, size: usize, held: f64) -> i32 {
    let receive = |model: &mut Model| with_bytes(size, |bytes| model.receive(index, bytes, held as u64));
    report(LOADING.with_borrow_mut(|model| model.as_mut().map_or(Ok(()), receive)).map(|()| 0))
}

/// All the constants have come.
#[unsafe(no_mangle)]
extern "C" fn complete() {
    if let Some(mut model) = LOADING.take() {
        simplify(&mut model.graph, &mut model.constants);
        MODEL.set(Some(Box::leak(Box::new(model))));
    }
}

/// Gives the number of a new run. The inbox has a bound on the integers of each input, and then their tensors.
#[unsafe(no_mangle)]
extern "C" fn start() -> i32 {
    let Some(model) = MODEL.get() else { return 0 };
    let words = INBOX.with_borrow(Clone::clone);
    let (bounds, tensors) = words.split_at(model.inputs.len());
    let feeds = model.inputs.iter().zip(tensors_in(tensors)).zip(bounds);
    let feeds: Result<Vec<_>> =
        feeds.map(|((port, feed), bound)| Ok(port.accept(feed)?.within(*bound))).collect();
    report(feeds.map(|feeds| keep(Some(Machine::new(model, feeds)))))
}

/// Gives the inbox to a run that waits, or if that `stays` to a copy of it, and gives the number of the one that got it.
#[unsafe(no_mangle)]
extern "C" fn resume(run: usize, stays: bool) -> usize {
    let mut machine = MACHINES.with_borrow_mut(|all| if stays { all[run].clone() } else { all[run].take() });
    machine.iter_mut().for_each(|machine| INBOX.with_borrow(|numbers| machine.supply(numbers)));
    keep(machine)
}

/// Goes on with a run, and sends what it then waits for, or else its outputs and its flag of overflow.
#[unsafe(no_mangle)]
extern "C" fn advance(run: usize, is_recording: bool) -> i32 {
    report(MACHINES.with_borrow_mut(|machines| {
        let Some(machine) = &mut machines[run] else { return Ok(0) };
        machine.advance(is_recording)?;
        let outputs: Vec<_> = machine.outputs.iter().map(Arg::Tensor).collect();
        let (wanted, overflow) = (machine.pass.wanted.as_ref(), machine.pass.overflow.as_ref());
        send(args![Arg::Host, "stop", object! { wanted: wanted, outputs: &outputs, overflow: overflow }])
            .map(|_| 0)
    }))
}

/// Ends a run, and frees what only it holds.
#[unsafe(no_mangle)]
extern "C" fn end(run: usize) {
    MACHINES.with_borrow_mut(|machines| machines[run] = None);
}

/// Fails as the flag of overflow says.
#[unsafe(no_mangle)]
extern "C" fn overflowed(flag: usize) -> i32 {
    let label = MODEL.get().and_then(|model| model.labels.get(flag - 1)).map_or("", |label| label);
    report(Err(error!(
        OutOfRange,
        "{label}: a 64-bit result does not fit the 32 bits that the GPU has for it."
    )))
}

/// Sends each row of the table of operators, for the manual.
#[unsafe(no_mangle)]
extern "C" fn operators() -> i32 {
    report(
        ops::all()
            .try_for_each(|operator| send(args![Arg::Host, "note", operator.name(), operator.spec]).map(drop))
            .map(|()| 0),
    )
}
