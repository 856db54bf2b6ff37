//! Arithmetic, logic and activations.

use std::f64::consts::LN_2;

use super::{Call, several};
use crate::error::Result;
use crate::types::Type;
use crate::value::Value;

operators! { OPERATORS:
    "Add" "2" |n| binary(n, "add");
    "Sub" "2" |n| binary(n, "sub");
    "Mul" "2" |n| binary(n, "mul");
    "Div" "2" |n| binary(n, "div");
    "Pow" "2" pow;
    "Mod" "2 fmod" remainder;
    "Max" "1+" |n| folded(n, "maximum");
    "Min" "1+" |n| folded(n, "minimum");
    "Sum" "1+" |n| folded(n, "add");
    "Mean" "1+" |n| folded(n, "add")?.div(n.inputs.len() as f64);
    "Equal" "2" |n| binary(n, "equal");
    "Less" "2" |n| binary(n, "less");
    "LessOrEqual" "2" |n| binary(n, "lessEqual");
    "Greater" "2" |n| binary(n, "greater");
    "GreaterOrEqual" "2" |n| binary(n, "greaterEqual");
    "And" "2" |n| binary(n, "logicalAnd");
    "Or" "2" |n| binary(n, "logicalOr");
    "Xor" "2" |n| binary(n, "logicalXor");
    "Not" "1" |n| unary(n, "logicalNot");
    "BitwiseAnd" "2" |n| binary(n, "bitwiseAnd");
    "BitwiseOr" "2" |n| binary(n, "bitwiseOr");
    "BitwiseXor" "2" |n| binary(n, "bitwiseXor");
    "BitwiseNot" "1" |n| unary(n, "bitwiseNot");
    "BitShift" "2 direction=LEFT|RIGHT" |n| binary(n, if n.text("direction") == "LEFT" { "shiftLeft" } else { "shiftRight" });
    "Where" "3" |n| n.x()?.choose(n.input(1)?, n.input(2)?);
    "Cast" "1 to=type saturate round_mode" |n| n.x()?.cast(Type::of(n.int("to", 0))?);
    "CastLike" "2 saturate round_mode" |n| n.x()?.cast(n.input(1)?.ty);
    "Clip" "1-3 min max" clip;
    "Identity" "1" |n| n.x().cloned();
    "Dropout" "1-3>2 seed ratio" dropout;

    "Abs" "1" |n| unary(n, "abs");
    "Neg" "1" |n| unary(n, "neg");
    "Sign" "1" |n| unary(n, "sign");
    "Ceil" "1" |n| unary(n, "ceil");
    "Floor" "1" |n| unary(n, "floor");
    "Round" "1" |n| unary(n, "round");
    "Reciprocal" "1" |n| unary(n, "reciprocal");
    "Sqrt" "1" |n| unary(n, "sqrt");
    "Exp" "1" |n| unary(n, "exp");
    "Expm1" "1" |n| unary(n, "expm1");
    "Log" "1" |n| unary(n, "log");
    "Log1p" "1" |n| unary(n, "log1p");
    "Erf" "1" |n| unary(n, "erf");
    "Sin" "1" |n| unary(n, "sin");
    "Cos" "1" |n| unary(n, "cos");
    "Tan" "1" |n| unary(n, "tan");
    "Asin" "1" |n| unary(n, "asin");
    "Acos" "1" |n| unary(n, "acos");
    "Atan" "1" |n| unary(n, "atan");
    "Sinh" "1" |n| unary(n, "sinh");
    "Cosh" "1" |n| unary(n, "cosh");
    "Tanh" "1" |n| unary(n, "tanh");
    "Asinh" "1" asinh;
    "Acosh" "1" acosh;
    "Atanh" "1" |n| unary(n, "log1p")?.sub(&unary(n, "neg")?.unary("log1p")?)?.mul(0.5);
    "IsNaN" "1" |n| unary(n, "isNaN");
    "IsInf" "1 detect_negative detect_positive" is_infinite;

    "Relu" "1" activation;
    "Sigmoid" "1" activation;
    "Softplus" "1" activation;
    "Softsign" "1" activation;
    "Elu" "1 alpha" activation;
    "LeakyRelu" "1 alpha" activation;
    "ThresholdedRelu" "1 alpha" activation;
    "HardSigmoid" "1 alpha beta" activation;
    "HardSwish" "1" |n| unary(n, "hardSwish");
    "Selu" "1 alpha gamma" |n| n.x()?.with("elu", n.float("alpha", 1.673_263_192_176_818_8))?.mul(n.float("gamma", 1.050_701_022_148_132_3));
    "Celu" "1 alpha" celu;
    "PRelu" "2" |n| n.x()?.less(0.0)?.choose(&binary(n, "mul")?, n.x()?);
    "Mish" "1" |n| unary(n, "softplus")?.unary("tanh")?.mul(n.x()?);
    "Shrink" "1 bias lambd" shrink;
    "Swish" "1 alpha" |n| swish(n.x()?, n.float("alpha", 1.0));
    "SwiGLU" "2 alpha" |n| swish(n.x()?, n.float("alpha", 1.0))?.mul(n.input(1)?);
    "Gelu" "1 approximate=none|tanh" |n| gelu(n.x()?, n.text("approximate") == "tanh");
    "GeGLU" "2 approximate=none|tanh" |n| gelu(n.x()?, n.text("approximate") == "tanh")?.mul(n.input(1)?);
    "com.microsoft.Gelu" "1" |n| gelu(n.x()?, false);
    "com.microsoft.BiasGelu" "2" |n| gelu(&binary(n, "add")?, false);
    "com.microsoft.FastGelu" "1-2" |n| gelu(&n.x()?.clone().plus(n.optional(1))?, true);
    "com.microsoft.QuickGelu" "1 alpha" |n| swish(n.x()?, n.float("alpha", 1.702));
}

operators! { OWN:
    "Angle" "5" angle;
}

/// The inputs are those of a `Where`, and then y and x. At the origin it is 0.
fn angle(n: &Call<'_>) -> Result<Value> {
    let turned = n.x()?.choose(n.input(1)?, n.input(2)?)?;
    n.input(3)?.equal(0.0)?.and(&n.input(4)?.equal(0.0)?)?.choose(&Value::scalar(turned.ty, 0.0), &turned)
}

fn unary(n: &Call<'_>, name: &'static str) -> Result<Value> {
    n.x()?.unary(name)
}

fn binary(n: &Call<'_>, name: &'static str) -> Result<Value> {
    n.x()?.with(name, n.input(1)?)
}

fn folded(n: &Call<'_>, name: &'static str) -> Result<Value> {
    n.rest(1)?.iter().try_fold(n.x()?.clone(), |result, next| result.with(name, next))
}

fn pow(n: &Call<'_>) -> Result<Value> {
    let (x, exponent) = (n.x()?, n.input(1)?);
    match exponent.known().filter(|_| exponent.rank() <= x.rank()) {
        Some(2.0) => x.mul(x),
        Some(3.0) => x.mul(x)?.mul(x),
        _ if x.ty.is_float() => x.with("pow", exponent),
        _ if exponent.ty.is_float() => {
            let is_whole = exponent.unary("floor")?.equal(exponent)?.and(&exponent.greater(0.0)?)?;
            let zero = Value::scalar(exponent.ty, 0.0);
            let exact = x.with("pow", &is_whole.choose(exponent, &zero)?.cast(x.ty)?)?;
            // A root may fall just short of a whole number.
            let root = x.cast(Type::F64)?.with("pow", &is_whole.choose(&zero, exponent)?)?;
            let near = root.unary("round")?;
            let is_near = near.sub(&root)?.unary("abs")?.less(&root.unary("abs")?.mul(2f64.powi(-20))?)?;
            is_whole.choose(&exact, &is_near.choose(&near, &root)?.cast(x.ty)?)
        }
        _ => x.with("pow", &exponent.cast(x.ty)?),
    }
}

fn remainder(n: &Call<'_>) -> Result<Value> {
    let (a, b) = (n.x()?, n.input(1)?);
    if !n.flag("fmod") {
        a.with("mod", b)
    } else if a.ty.is_float() {
        a.unary("abs")?.with("mod", &b.unary("abs")?)?.mul(&a.unary("sign")?)
    } else {
        let floored = a.with("mod", b)?;
        let is_across =
            a.less(0.0)?.with("logicalXor", &b.less(0.0)?)?.and(&floored.with("notEqual", 0.0)?)?;
        floored.sub(&is_across.choose(b, &Value::scalar(b.ty, 0.0))?)
    }
}

fn clip(n: &Call<'_>) -> Result<Value> {
    let mut x = n.x()?.clone();
    for (input, attribute, name) in [(1, "min", "maximum"), (2, "max", "minimum")] {
        let given = n.floats(attribute).first().map(|bound| Value::scalar(x.ty, *bound));
        if let Some(bound) = n.optional(input).or(given.as_ref()) {
            x = x.with(name, &bound.reshape(&[])?)?;
        }
    }
    Ok(x)
}

fn dropout(n: &Call<'_>) -> Result<Value> {
    let x = n.x()?;
    if n.int_input(2, 0)? != 0 && n.optional(1).map_or(Ok(0.5), Value::read_number)? != 0.0 {
        bail!(Unsupported, "Dropout in training mode is not supported.");
    }
    several(&[x, &Value::full(if n.opset < 10 { x.ty } else { Type::Bool }, &x.shape, 1.0)?])
}

fn asinh(n: &Call<'_>) -> Result<Value> {
    let size = unary(n, "abs")?;
    let square = size.unary("square")?;
    let near = square.div(&square.add(1.0)?.unary("sqrt")?.add(1.0)?)?.add(&size)?.unary("log1p")?;
    size.greater(1e9)?.choose(&size.unary("log")?.add(LN_2)?, &near)?.mul(&unary(n, "sign")?)
}

fn acosh(n: &Call<'_>) -> Result<Value> {
    let (x, above) = (n.x()?, n.x()?.sub(1.0)?);
    let near = above.unary("sqrt")?.mul(&x.add(1.0)?.unary("sqrt")?)?.add(&above)?.unary("log1p")?;
    x.greater(1e9)?.choose(&x.unary("log")?.add(LN_2)?, &near)
}

fn is_infinite(n: &Call<'_>) -> Result<Value> {
    let end =
        |name, sign: f64| n.x()?.equal(if n.int(name, 1) == 0 { f64::NAN } else { sign * f64::INFINITY });
    end("detect_negative", -1.0)?.or(&end("detect_positive", 1.0)?)
}

fn celu(n: &Call<'_>) -> Result<Value> {
    let (x, alpha) = (n.x()?, n.float("alpha", 1.0));
    x.div(alpha)?.unary("expm1")?.mul(alpha)?.minimum(0.0)?.add(&x.unary("relu")?)
}

fn shrink(n: &Call<'_>) -> Result<Value> {
    let (x, bias, limit) = (n.x()?.cast(Type::F32)?, n.float("bias", 0.0), n.float("lambd", 0.5));
    let high = x.greater(limit)?.choose(&x.sub(bias)?, &Value::scalar(x.ty, 0.0))?;
    x.less(-limit)?.choose(&x.add(bias)?, &high)?.cast(n.x()?.ty)
}

fn swish(x: &Value, alpha: f64) -> Result<Value> {
    if alpha == 1.0 { x.unary("silu") } else { x.mul(alpha)?.unary("sigmoid")?.mul(x) }
}

fn gelu(x: &Value, by_tanh: bool) -> Result<Value> {
    if by_tanh { Value::call(x.ty, args![x, "gelu", "tanh"]) } else { x.unary("gelu") }
}

fn activation(n: &Call<'_>) -> Result<Value> {
    let given = |name| n.floats(name).first().copied();
    activate(n.x()?, n.operator.name, [given("alpha"), given("beta")])
}

/// An activation by its name, which recurrent layers and fused convolutions give too.
pub fn activate(x: &Value, name: &str, [alpha, beta]: [Option<f64>; 2]) -> Result<Value> {
    match name {
        "Relu" => x.unary("relu"),
        "Tanh" => x.unary("tanh"),
        "Sigmoid" => x.unary("sigmoid"),
        "Softplus" => x.unary("softplus"),
        "Softsign" => x.div(&x.unary("abs")?.add(1.0)?),
        "Elu" => x.with("elu", alpha.unwrap_or(1.0)),
        "LeakyRelu" => x.with("leakyRelu", alpha.unwrap_or(0.01)),
        "ThresholdedRelu" => x.greater(alpha.unwrap_or(1.0))?.choose(x, &Value::scalar(x.ty, 0.0)),
        "HardSigmoid" => x.mul(alpha.unwrap_or(0.2))?.add(beta.unwrap_or(0.5))?.clamp(0.0, 1.0),
        "Affine" => x.mul(alpha.unwrap_or(1.0))?.add(beta.unwrap_or(0.0)),
        "ScaledTanh" => x.mul(beta.unwrap_or(1.0))?.unary("tanh")?.mul(alpha.unwrap_or(1.0)),
        "Clip" => x.clamp(alpha.unwrap_or(f64::NEG_INFINITY), beta.unwrap_or(f64::INFINITY)),
        "HardSwish" => x.unary("hardSwish"),
        _ => bail!(Unsupported, "the activation {name} is not supported."),
    }
}
