//! Recurrent layers. The inputs of all steps are multiplied at once, and then each step takes one product.

use super::elementwise::activate;
use super::quantized::dequantized_columns;
use super::{Call, several};
use crate::error::Result;
use crate::types::Type::I32;
use crate::value::Value;

operators! { OPERATORS:
    "RNN" "3-6>2 activation_alpha activation_beta activations clip direction=forward|reverse|bidirectional hidden_size layout"
        |n| layer(n, Cell::Plain, [n.input(1)?, n.input(2)?]);
    "GRU" "3-6>2 activation_alpha activation_beta activations clip direction=forward|reverse|bidirectional hidden_size layout linear_before_reset"
        |n| layer(n, Cell::Gated, [n.input(1)?, n.input(2)?]);
    "LSTM" "3-8>3 activation_alpha activation_beta activations clip direction=forward|reverse|bidirectional hidden_size input_forget layout"
        |n| layer(n, Cell::Memory, [n.input(1)?, n.input(2)?]);
    "com.microsoft.DynamicQuantizeLSTM" "3-12>3 activation_alpha activation_beta activations clip direction=forward|reverse|bidirectional hidden_size input_forget"
        quantized;
}

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Plain,
    Gated,
    Memory,
}

/// Only its weights are quantised here, which is closer to the float model than rounding each state would be.
fn quantized(n: &Call<'_>) -> Result<Value> {
    let weights = |at: usize| {
        dequantized_columns(n.input(at)?, n.input(6 + 2 * at)?, n.optional(7 + 2 * at))?.swap(1, 2)
    };
    layer(n, Cell::Memory, [&weights(1)?, &weights(2)?.realized()?])
}

/// One direction of a layer.
struct Direction<'a> {
    n: &'a Call<'a>,
    cell: Cell,
    number: i64,
    hidden: i64,
    /// `[hidden, gates · hidden]`.
    recurrence: Value,
    /// The bias that a GRU adds before its reset.
    late_bias: Option<Value>,
}

impl Direction<'_> {
    fn activate(&self, which: usize, x: &Value) -> Result<Value> {
        let defaults: &[&str] = match self.cell {
            Cell::Plain => &["Tanh"],
            Cell::Gated => &["Sigmoid", "Tanh"],
            Cell::Memory => &["Sigmoid", "Tanh", "Tanh"],
        };
        let (n, at) = (self.n, self.number as usize * defaults.len() + which);
        let names = n.attribute("activations").map_or(&[][..], |given| &given.texts);
        // Each earlier activation has taken from the lists the parameters that it has.
        let taken = |takers: &str| {
            names.iter().take(at).filter(|name| takers.split(' ').any(|it| it == *name)).count()
        };
        let alpha = n
            .floats("activation_alpha")
            .get(taken("Elu LeakyRelu ThresholdedRelu HardSigmoid Affine ScaledTanh"));
        let beta = n.floats("activation_beta").get(taken("HardSigmoid Affine ScaledTanh"));
        let x = match n.floats("clip").first().filter(|_| which < 2) {
            Some(limit) => x.clamp(-limit, *limit)?,
            None => x.clone(),
        };
        activate(&x, names.get(at).map_or(defaults[which], |name| name), [alpha.copied(), beta.copied()])
    }

    fn gates(&self, all: &Value, first: i64, count: i64) -> Result<Value> {
        all.part(-1, first * self.hidden, count * self.hidden)
    }

    /// The next output and memory. `input` has been multiplied, and has the biases.
    fn step(&self, input: &Value, [h, c]: &[Value; 2]) -> Result<[Value; 2]> {
        if self.cell == Cell::Gated {
            return Ok([self.gated_step(input, h)?, c.clone()]);
        }
        let all = h.matmul(&self.recurrence)?.add(input)?;
        if self.cell == Cell::Plain {
            return Ok([self.activate(0, &all)?, c.clone()]);
        }
        let all = all.realized()?;
        let gate = |at: i64, memory: &Value| {
            let peephole =
                self.n.optional(7).map(|it| self.gates(&it.at(0, self.number)?, at, 1)?.mul(memory));
            self.activate(0, &self.gates(&all, at, 1)?.plus(peephole.transpose()?.as_ref())?)
        };
        let enters = gate(0, c)?;
        let stays = if self.n.flag("input_forget") { enters.unary("neg")?.add(1.0)? } else { gate(2, c)? };
        let c = stays.mul(c)?.add(&enters.mul(&self.activate(1, &self.gates(&all, 3, 1)?)?)?)?.realized()?;
        Ok([gate(1, &c)?.mul(&self.activate(2, &c)?)?, c])
    }

    fn gated_step(&self, input: &Value, h: &Value) -> Result<Value> {
        let is_linear = self.n.flag("linear_before_reset");
        let product = h.matmul(&self.gates(&self.recurrence, 0, 2 + i64::from(is_linear))?)?.realized()?;
        let gate = |at| self.activate(0, &self.gates(&product, at, 1)?.add(&self.gates(input, at, 1)?)?);
        let (update, reset) = (gate(0)?, gate(1)?);
        let recalled = match is_linear {
            true => self.gates(&product, 2, 1)?.plus(self.late_bias.as_ref())?.mul(&reset)?,
            false => reset.mul(h)?.matmul(&self.gates(&self.recurrence, 2, 1)?)?,
        };
        let candidate = self.activate(1, &recalled.add(&self.gates(input, 2, 1)?)?)?;
        h.sub(&candidate)?.mul(&update)?.add(&candidate)
    }
}

fn layer(n: &Call<'_>, cell: Cell, [weights, recurrence]: [&Value; 2]) -> Result<Value> {
    let batch_second = |x: &Value| if n.flag("layout") { x.swap(0, 1) } else { Ok(x.clone()) };
    let (x, [directions, width, hidden]) = (batch_second(n.x()?)?, recurrence.sides()?);
    let ([steps, batch, _], zero) = (x.sides()?, Value::scalar(x.ty, 0.0));
    // Exporters often give every sequence the whole length.
    let is_whole =
        |lengths: &&Value| lengths.words().is_some_and(|all| all.iter().all(|length| *length == steps));
    let lengths =
        n.optional(4).filter(|it| !is_whole(it)).map(|it| it.cast(I32)?.reshape(&[batch, 1])).transpose()?;
    let mut results = [Vec::new(), Vec::new(), Vec::new()];
    for number in 0..directions {
        let mut direction = Direction {
            n,
            cell,
            number,
            hidden,
            recurrence: recurrence.at(0, number)?.swap(0, 1)?,
            late_bias: None,
        };
        let mut inputs = x.matmul(&weights.at(0, number)?.swap(0, 1)?)?;
        if let Some(biases) = n.optional(3) {
            let mut second = biases.at(0, number)?.part(0, width, width)?;
            if n.flag("linear_before_reset") {
                direction.late_bias = Some(direction.gates(&second, 2, 1)?);
                second = Value::places(&[width])?.less(2.0 * hidden as f64)?.choose(&second, &zero)?;
            }
            inputs = inputs.add(&biases.at(0, number)?.part(0, 0, width)?.add(&second)?)?;
        }
        let initial = |at| match n.optional(at).filter(|_| at == 5 || cell == Cell::Memory) {
            Some(given) => batch_second(given)?.at(0, number),
            None => zero.broadcast_to(&[batch, hidden]),
        };
        let (inputs, mut state, mut outputs) = (inputs.realized()?, [initial(5)?, initial(6)?], Vec::new());
        let is_reversed = number == 1 || n.text("direction") == "reverse";
        for turn in 0..steps {
            let time = if is_reversed { steps - 1 - turn } else { turn };
            let [mut h, mut c] = direction.step(&inputs.at(0, time)?, &state)?;
            let is_on = lengths.as_ref().map(|lengths| lengths.greater(time as f64)).transpose()?;
            if let Some(is_on) = &is_on {
                (h, c) = (is_on.choose(&h, &state[0])?, is_on.choose(&c, &state[1])?.realized()?);
            }
            state = [h.realized()?, c];
            if n.gives(0) {
                outputs.push(is_on.map_or(Ok(state[0].clone()), |is_on| is_on.choose(&state[0], &zero))?);
            }
        }
        if is_reversed {
            outputs.reverse();
        }
        results[0].push(if outputs.is_empty() {
            zero.broadcast_to(&[0, batch, hidden])?
        } else {
            Value::stack(&outputs, 0)?
        });
        for (result, last) in results[1..].iter_mut().zip(state) {
            // As in ONNX Runtime, a sequence of no steps gives zeros, and not its first state.
            result.push(match &lengths {
                Some(lengths) => lengths.greater(0.0)?.choose(&last, &zero)?,
                None => last,
            });
        }
    }
    let last = |at: usize| {
        if n.gives(at) { batch_second(&Value::stack(&results[at], 0)?) } else { Ok(zero.clone()) }
    };
    let all = Value::stack(&results[0], 1)?;
    several(&[&if n.flag("layout") { all.transpose(&[2, 0, 1, 3])? } else { all }, &last(1)?, &last(2)?])
}
