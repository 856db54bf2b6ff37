//! Runs of nodes that exporters spell out, and that one of our kernels does. Only the last node of a run is replaced,
//! so the others stay if something else reads them. Shapes are not known yet, so each fused operator takes any.

use super::simplify::Builder;
use super::{ABSENT, Attribute, Node, Slot};
use crate::ops::{self, Call};
use crate::types::Type;
use crate::value::Value;

/// Gives the node that takes the place of `node`, with any outputs.
pub fn fuse(node: &Node, graph: &mut Builder<'_>) -> Option<Node> {
    match node.operator.name() {
        "Mul" => gelu(node, graph).or_else(|| norm(node, graph)).or_else(|| affine(node, graph, 1)),
        "Div" => norm(node, graph),
        "Add" => affine(node, graph, 2),
        "MatMul" => attention(node, graph).map(|(mut fused, bias)| {
            // Layers often share this sum.
            bias.inspect(|bias| fused.inputs[3] = graph.emit("Add", node.label, &[*bias, fused.inputs[3]]));
            fused
        }),
        "com.microsoft.FusedMatMul" => plain_product(node, graph),
        "BatchNormalization" => batch_norm(node, graph),
        "Concat" if node.inputs.len() == 2 && graph.made_by(node.inputs[0], "Neg").is_some() => {
            Some(Node { operator: ops::find("Halves"), ..node.clone() })
        }
        "Where" => angle(node, graph),
        "Cast" => integer_convolution(node, graph),
        "MatMulInteger" if node.inputs.get(2).is_some_and(|zero| *zero != ABSENT) => {
            // Several products often share their left side, and then share this node too.
            let centred = graph.emit("CentredRows", node.label, &[node.inputs[0], node.inputs[2]]);
            let mut fused = node.clone();
            (fused.inputs[0], fused.inputs[2]) = (centred, ABSENT);
            Some(fused)
        }
        "com.microsoft.MatMulNBits" if node.inputs.get(4).is_none_or(|order| *order == ABSENT) => {
            packed(node, graph, ["PackMatMulNBits", "PackedMatMulNBits"], 1)
        }
        "com.microsoft.GatherBlockQuantized" => {
            packed(node, graph, ["PackGatherBlockQuantized", "PackedGatherBlockQuantized"], 0)
        }
        _ => None,
    }
}

impl Builder<'_> {
    /// The node that gives `slot`, if it is of that operator.
    fn made_by(&self, slot: Slot, operator: &str) -> Option<&Node> {
        self.maker(slot).filter(|node| node.operator.name() == operator)
    }

    /// A float constant of no axes, or of one, which cannot change the shape of a matrix.
    fn number(&self, slot: Slot) -> Option<f64> {
        self.constants[slot].as_ref().filter(|value| value.ty.is_float() && value.rank() <= 1)?.known()
    }

    /// To within the rounding of the constant's own type.
    fn is_near(&self, slot: Slot, expected: f64) -> bool {
        let is_half = self.constants[slot].as_ref().is_some_and(|value| value.ty == Type::F16);
        self.number(slot).is_some_and(|number| agree(number, expected, is_half))
    }

    /// What `slot` adds a constant to, and the constant.
    fn offset(&self, slot: Slot) -> Option<(Slot, f64)> {
        either_way(self.made_by(slot, "Add")?, &|x, constant| Some((x, self.number(constant)?)))
    }

    /// The factors of a product, with the constants among them multiplied out.
    fn factors(&self, node: &Node, depth: usize, found: &mut Product) {
        let divides = node.operator.name() == "Div";
        for (at, slot) in node.inputs.iter().enumerate() {
            let inner = self.maker(*slot).filter(|inner| depth > 0 && self.is_product(inner));
            if let Some(number) = self.number(*slot) {
                found.scale *= if divides && at == 1 { 1.0 / number } else { number };
                found.is_half |= self.constants[*slot].as_ref().is_some_and(|value| value.ty == Type::F16);
                found.has_axis |= self.constants[*slot].as_ref().is_some_and(|value| value.rank() > 0);
            } else if let Some(inner) = inner.filter(|_| Some(*slot) != found.whole) {
                self.factors(inner, depth - 1, found);
            } else {
                found.terms.push(*slot);
            }
        }
    }

    fn is_product(&self, node: &Node) -> bool {
        node.operator.name() == "Mul"
            || node.operator.name() == "Div" && self.number(node.inputs[1]).is_some()
    }

    /// `slot` as a product, in which `whole` is not taken apart.
    fn product(&self, node: &Node, whole: Option<Slot>, depth: usize) -> Option<Product> {
        let mut found = Product { terms: Vec::new(), scale: 1.0, is_half: false, has_axis: false, whole };
        self.is_product(node).then(|| self.factors(node, depth, &mut found))?;
        Some(found)
    }

    /// What `slot` is a constant multiple of, which may be itself, and the constant.
    fn unscaled(&self, slot: Slot) -> (Slot, f64) {
        let product = self.maker(slot).and_then(|node| self.product(node, None, 0));
        product.filter(|product| product.terms.len() == 1).map_or((slot, 1.0), |it| (it.terms[0], it.scale))
    }

    /// Looks through casts between floats, which half models put around norms and softmax.
    fn uncast(&self, slot: Slot) -> Slot {
        let cast = self.made_by(slot, "Cast").filter(|cast| matches!(cast.int("to", 0), 1 | 10));
        cast.map_or(slot, |cast| cast.inputs[0])
    }

    /// What `slot` is the mean of along one axis, and the axis.
    fn mean(&self, slot: Slot) -> Option<(Slot, i64)> {
        let mean = self.made_by(slot, "ReduceMean").filter(|mean| mean.int("keepdims", 1) == 1)?;
        let given = mean.inputs.get(1).and_then(|axes| self.constants[*axes].as_ref()?.words());
        if let [axis] = mean.ints("axes").or(given)? { Some((mean.inputs[0], *axis)) } else { None }
    }

    /// What `slot` is that power of.
    fn root(&self, slot: Slot, power: f64) -> Option<Slot> {
        let node = self.maker(slot)?;
        let exponent = || self.constants[node.inputs[1]].as_ref().filter(|value| value.rank() == 0)?.known();
        match node.operator.name() {
            "Pow" if exponent() == Some(power) => Some(node.inputs[0]),
            "Mul" if power == 2.0 && node.inputs[0] == node.inputs[1] => Some(node.inputs[0]),
            _ => None,
        }
    }
}

struct Product {
    terms: Vec<Slot>,
    scale: f64,
    is_half: bool,
    /// A constant in it has shape `[1]`.
    has_axis: bool,
    whole: Option<Slot>,
}

impl Product {
    fn is(&self, terms: &[Slot], scale: f64) -> bool {
        let is_among = |a: &[Slot], b: &[Slot]| a.len() == b.len() && a.iter().all(|slot| b.contains(slot));
        is_among(&self.terms, terms)
            && is_among(terms, &self.terms)
            && !self.has_axis
            && agree(self.scale, scale, self.is_half)
    }
}

fn agree(number: f64, expected: f64, is_half: bool) -> bool {
    (number / expected - 1.0).abs() < if is_half { 1e-3 } else { 2e-7 }
}

/// Tries both orders of a node's two inputs.
fn either_way<T>(node: &Node, test: &dyn Fn(Slot, Slot) -> Option<T>) -> Option<T> {
    test(node.inputs[0], node.inputs[1]).or_else(|| test(node.inputs[1], node.inputs[0]))
}

fn fused(operator: &str, node: &Node, inputs: &[Slot], numbers: &[(&str, f64)]) -> Option<Node> {
    let attributes = numbers.iter().map(|(name, number)| Attribute::number(name, *number)).collect();
    Some(Node { attributes, ..Node::new(ops::find(operator), node.label, inputs, ABSENT) })
}

/// x · (1 + erf(x / √2)) / 2, or the same by tanh, with the factors in any order.
fn gelu(node: &Node, graph: &Builder<'_>) -> Option<Node> {
    let outer = graph.product(node, None, 1)?;
    let (sum, curve) = outer.terms.iter().find_map(|sum| {
        let (curve, one) = graph.offset(*sum)?;
        Some((
            *sum,
            graph
                .maker(curve)
                .filter(|curve| one == 1.0 && matches!(curve.operator.name(), "Erf" | "Tanh"))?,
        ))
    })?;
    let inner = graph.product(graph.maker(curve.inputs[0])?, None, 0)?;
    let (is_erf, &[argument]) = (curve.operator.name() == "Erf", &inner.terms[..]) else { return None };
    let x = if is_erf {
        inner.is(&[argument], std::f64::consts::FRAC_1_SQRT_2).then_some(argument)?
    } else {
        inner.is(&[argument], (2.0 / std::f64::consts::PI).sqrt()).then_some(())?;
        either_way(graph.made_by(argument, "Add")?, &|x, cubic| {
            let cubic = graph.product(graph.maker(cubic)?, Some(x), 2)?;
            let is_power = cubic.terms.len() == 1 && graph.root(cubic.terms[0], 3.0) == Some(x);
            cubic.is(&if is_power { cubic.terms.clone() } else { vec![x; 3] }, 0.044715).then_some(x)
        })?
    };
    graph.product(node, Some(x), 1)?.is(&[x, sum], 0.5).then_some(())?;
    fused(if is_erf { "Gelu" } else { "com.microsoft.FastGelu" }, node, &[x], &[])
}

/// d / √(mean(d²) + ε), where d may be x − mean(x). It may multiply by the reciprocal instead.
fn norm(node: &Node, graph: &Builder<'_>) -> Option<Node> {
    let of_root = |d: Slot, root: Slot| {
        let (mean, epsilon) = graph.offset(graph.made_by(root, "Sqrt")?.inputs[0])?;
        let (squares, axis) = graph.mean(mean)?;
        (graph.root(squares, 2.0)? == d && epsilon >= 0.0 && epsilon.is_finite()).then_some(())?;
        let sub =
            graph.made_by(d, "Sub").filter(|sub| graph.mean(sub.inputs[1]) == Some((sub.inputs[0], axis)));
        let numbers = [("axis", axis as f64), ("epsilon", epsilon), ("centres", sub.is_some().into())];
        fused("Norm", node, &[sub.map_or(d, |sub| sub.inputs[0]), ABSENT, ABSENT], &numbers)
    };
    if node.operator.name() == "Div" {
        return of_root(node.inputs[0], node.inputs[1]);
    }
    either_way(node, &|d, inverse| {
        let quotient = graph.made_by(inverse, "Div").filter(|div| graph.is_near(div.inputs[0], 1.0));
        of_root(d, *quotient.or(graph.made_by(inverse, "Reciprocal"))?.inputs.last()?)
    })
}

/// A constant vector that a norm is multiplied by, or then added to, becomes its input number `at`.
fn affine(node: &Node, graph: &Builder<'_>, at: usize) -> Option<Node> {
    either_way(node, &|x, vector| {
        graph.constants[vector].as_ref().filter(|vector| vector.rank() == 1)?;
        let mut norm = graph
            .made_by(graph.uncast(x), "Norm")
            .filter(|norm| norm.inputs[at..].iter().all(|slot| *slot == ABSENT))?
            .clone();
        norm.inputs[at] = vector;
        Some(norm)
    })
}

/// softmax(q · k, scaled and masked) · v. The operator gets each step that lies between, to do if it must.
/// Also gives a bias that is added before the mask.
fn attention(node: &Node, graph: &Builder<'_>) -> Option<(Node, Option<Slot>)> {
    let mut weights = graph.uncast(graph.uncast(node.inputs[0]));
    // PyTorch has a query that sees no key give zeros, as our kernel does.
    let guard = graph.made_by(weights, "Where").filter(|guard| {
        let test = graph.made_by(guard.inputs[0], "IsNaN");
        test.is_some_and(|test| test.inputs[0] == guard.inputs[2])
            && graph.number(guard.inputs[1]) == Some(0.0)
    });
    weights = guard.map_or(weights, |guard| guard.inputs[2]);
    let softmax = graph.made_by(weights, "Softmax")?;
    let scores = graph.uncast(softmax.inputs[0]);
    let with_mask = |scores: Slot, mask: Slot, fill: Slot, keeps: bool| {
        let (product, scale) = graph.unscaled(scores);
        let product = graph.made_by(product, "MatMul")?;
        let (mut operands, mut factors, mut scale) =
            ([product.inputs[0], product.inputs[1]], [ABSENT; 2], scale);
        // Each side may have its share of the scale, which may come from its shape.
        for (operand, factor) in operands.iter_mut().zip(&mut factors) {
            let (plain, own) = graph.unscaled(*operand);
            (*operand, scale) = (plain, scale * own);
            if let Some(&[x, root]) = graph.made_by(plain, "Mul").map(|mul| &mul.inputs[..])
                && graph.made_by(root, "Sqrt").is_some()
            {
                (*operand, *factor) = (x, root);
            }
        }
        let axis = softmax.int("axis", if softmax.opset < 13 { 1 } else { -1 });
        let numbers = [
            ("scale", scale),
            ("axis", axis as f64),
            ("flattens", (softmax.opset < 13).into()),
            ("keeps", keeps.into()),
            ("guarded", guard.is_some().into()),
        ];
        let inputs = [operands[0], operands[1], node.inputs[1], mask, fill, factors[0], factors[1]];
        Some((fused("SpelledAttention", node, &inputs, &numbers)?, None))
    };
    if let Some(add) = graph.made_by(scores, "Add") {
        let with_bias = |biased, mask| {
            either_way(graph.made_by(biased, "Add")?, &|scores, bias| {
                Some((with_mask(scores, mask, ABSENT, false)?.0, Some(bias)))
            })
        };
        either_way(add, &|scores, mask| with_mask(scores, mask, ABSENT, false))
            .or_else(|| either_way(add, &with_bias))
    } else if let Some(&[mask, a, b]) = graph.made_by(scores, "Where").map(|choice| &choice.inputs[..]) {
        with_mask(a, mask, b, true).or_else(|| with_mask(b, mask, a, false))
    } else {
        with_mask(scores, ABSENT, ABSENT, false)
    }
}

/// ONNX Runtime's optimiser hides attention's products in one of its own, so it is taken apart again.
fn plain_product(node: &Node, graph: &mut Builder<'_>) -> Option<Node> {
    let mut inputs = [node.inputs[0], node.inputs[1]];
    for (input, _) in inputs.iter_mut().zip(["transA", "transB"]).filter(|(_, name)| node.int(name, 0) != 0) {
        *input = graph.emit("Turned", node.label, &[*input]);
    }
    match node.float("alpha", 1.0) {
        1.0 => fused("MatMul", node, &inputs, &[]),
        alpha => {
            let product = graph.emit("MatMul", node.label, &inputs);
            fused("Mul", node, &[product, graph.slot(Some(Value::scalar(Type::F32, alpha)))], &[])
        }
    }
}

/// PyTorch spells `atan2` as the arc tangent of y / x, turned by π where x is negative. That is NaN at the origin,
/// which a transform of silence gives exactly here, and only to within its rounding in ONNX Runtime.
fn angle(node: &Node, graph: &Builder<'_>) -> Option<Node> {
    let quotient = graph.made_by(graph.made_by(node.inputs[2], "Atan")?.inputs[0], "Div")?;
    graph
        .made_by(node.inputs[0], "Less")
        .filter(|test| test.inputs[0] == quotient.inputs[1] && graph.number(test.inputs[1]) == Some(0.0))?;
    fused("Angle", node, &[&node.inputs[..3], &quotient.inputs[..2]].concat(), &[])
}

/// A batch norm of constants becomes part of the weights of the convolution before it.
fn batch_norm(node: &Node, graph: &mut Builder<'_>) -> Option<Node> {
    let mut conv = graph.made_by(node.inputs[0], "Conv")?.clone();
    let is_constant = |slot: &Slot| *slot == ABSENT || graph.constants[*slot].is_some();
    (node.inputs[1..].iter().chain(&conv.inputs[1..]).all(is_constant) && node.outputs.len() == 1)
        .then_some(())?;
    let [_, scale, bias, mean, variance] = node.inputs[..] else { return None };
    let (label, rank) = (node.label, graph.constants[conv.inputs[1]].as_ref()?.rank());
    graph.constants[scale].as_ref().filter(|scale| scale.rank() == 1 && rank > 0)?;
    let epsilon = graph.slot(Some(Value::scalar(Type::F32, node.float("epsilon", 1e-5))));
    let shape = graph.slot(Some(Value::ints(&crate::shape::along(0, rank, -1))));
    let mut emit = |operator, inputs: &[Slot]| graph.emit(operator, label, inputs);
    let spread = emit("Add", &[variance, epsilon]);
    let spread = emit("Sqrt", &[spread]);
    let factor = emit("Div", &[scale, spread]);
    let column = emit("Reshape", &[factor, shape]);
    let weights = emit("Mul", &[conv.inputs[1], column]);
    let centred = match conv.inputs.get(2) {
        None | Some(&ABSENT) => emit("Neg", &[mean]),
        Some(own) => emit("Sub", &[*own, mean]),
    };
    let shift = emit("Mul", &[centred, factor]);
    conv.inputs = vec![conv.inputs[0], weights, emit("Add", &[shift, bias])];
    Some(conv)
}

/// Has the first operator make a `PackedMatrix` of input number `at`, and the second one use that.
fn packed(node: &Node, graph: &mut Builder<'_>, [pack, apply]: [&str; 2], at: usize) -> Option<Node> {
    let mut inputs: Vec<_> = node.inputs.iter().take(4).map(|slot| graph.constants[*slot].clone()).collect();
    inputs[1 - at] = None;
    (2..inputs.len()).all(|input| inputs[input].is_some() || node.inputs[input] == ABSENT).then_some(())?;
    let matrix = Call { node: &Node { operator: ops::find(pack), ..node.clone() }, inputs }.run().ok()?.pop();
    let mut fused = Node { operator: ops::find(apply), ..node.clone() };
    // Only the type of the scales is still needed.
    let scale = graph.constants[node.inputs[2]].as_ref().map(|scales| Value::scalar(scales.ty, 0.0));
    (fused.inputs[at], fused.inputs[2]) = (graph.slot(matrix), graph.slot(scale));
    fused.inputs.iter_mut().skip(3).take(1).for_each(|zeros| *zeros = ABSENT);
    Some(fused)
}

/// Sums that become floats at once need not be exact integers first.
fn integer_convolution(node: &Node, graph: &Builder<'_>) -> Option<Node> {
    let mut conv = graph.made_by(node.inputs[0], "ConvInteger").filter(|_| node.int("to", 0) == 1)?.clone();
    conv.operator = ops::find("ConvIntegerToFloat");
    Some(conv)
}
