//! What the values of one pass through a graph share: the reads that its node has had, and whether an int64 has
//! overflowed on the GPU.

use std::cell::RefCell;

use super::Value;
use crate::error::Result;
use crate::types::Type;

#[derive(Clone, Default)]
pub struct Pass {
    /// What the node has asked for so far, with the answers. It asks in the same order each time that it starts.
    pub reads: Vec<(Value, Value)>,
    pub asked: usize,
    /// What it waits for.
    pub wanted: Option<Value>,
    /// The number of the node that is running.
    pub node: usize,
    /// How many times it has entered a graph of a node.
    pub turns: usize,
    /// An int32 scalar: 0, or one more than the number of a node whose result did not fit.
    pub overflow: Option<Value>,
    pub is_recording: bool,
}

thread_local! {
    static PASS: RefCell<Pass> = RefCell::default();
}

/// `change` must not work on values.
pub fn with<T>(change: impl FnOnce(&mut Pass) -> T) -> T {
    PASS.with_borrow_mut(change)
}

pub fn is_recording() -> bool {
    with(|pass| pass.is_recording)
}

pub(super) fn answer(value: Value) -> Result<Value> {
    with(|pass| {
        pass.asked += 1;
        if let Some((_, answer)) = pass.reads.get(pass.asked - 1) {
            return Ok(answer.clone());
        }
        pass.wanted = Some(value);
        bail!(Waiting, "")
    })
}

/// Has the pass fail at its end if any of `misfits` is true.
pub(super) fn forbid(misfits: &Value) -> Result<()> {
    let (node, earlier) = with(|pass| (pass.node, pass.overflow.clone()));
    let mut flag = misfits.reduce("any", &[], false)?.cast(Type::I32)?.mul(node as f64 + 1.0)?;
    if let Some(earlier) = earlier {
        flag = earlier.greater(0.0)?.choose(&earlier, &flag)?;
    }
    with(|pass| pass.overflow = Some(flag));
    Ok(())
}
