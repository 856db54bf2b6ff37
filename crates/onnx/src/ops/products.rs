//! Products of matrices.

use super::Call;
use super::elementwise::activate;
use super::shapes::parts;
use crate::bridge::Arg;
use crate::error::Result;
use crate::types::Type::{F32, I32};
use crate::value::Value;

operators! { OPERATORS:
    "MatMul" "2" |n| n.x()?.matmul(n.input(1)?);
    "Gemm" "2-3 alpha beta transA transB" general_product;
    "com.microsoft.FusedMatMul" "2 alpha transA transB transBatchA=0 transBatchB=0" general_product;
    "com.microsoft.FusedGemm" "2-3 alpha beta transA transB activation=Relu|Tanh|Sigmoid|Softplus|Softsign|Elu|LeakyRelu|ThresholdedRelu|HardSigmoid|ScaledTanh activation_alpha activation_beta"
        activated_product;
    "Einsum" "1+ equation" einsum;
}

operators! { OWN:
    "Turned" "1" |n| turned(n.x()?);
    "JoinedMatMul" "3 split" joined_products;
}

fn joined_products(n: &Call<'_>) -> Result<Value> {
    let all = n.x()?.matmul(n.input(1)?)?.plus(n.optional(2))?.realized()?;
    parts(&all, -1, n.ints("split").unwrap_or_default()).map(Value::list)
}

/// With its matrices transposed. A vector stays as it is.
fn turned(x: &Value) -> Result<Value> {
    if x.rank() > 1 { x.swap(-1, -2) } else { Ok(x.clone()) }
}

fn activated_product(n: &Call<'_>) -> Result<Value> {
    let parameters = ["activation_alpha", "activation_beta"].map(|name| n.floats(name).first().copied());
    activate(&general_product(n)?, n.text("activation"), parameters)
}

fn general_product(n: &Call<'_>) -> Result<Value> {
    let operand = |at, name| if n.flag(name) { turned(n.input(at)?) } else { n.input(at).cloned() };
    let scaled = |x: Value, name| match n.float(name, 1.0) {
        1.0 => Ok(x),
        factor if factor.fract() == 0.0 => x.mul(factor),
        factor => x.mul(&Value::scalar(F32, factor))?.cast(x.ty),
    };
    let product = scaled(operand(0, "transA")?.matmul(&operand(1, "transB")?)?, "alpha")?;
    match n.optional(2).filter(|_| n.float("beta", 1.0) != 0.0) {
        Some(bias) => product.add(&scaled(bias.clone(), "beta")?),
        None => Ok(product),
    }
}

fn einsum(n: &Call<'_>) -> Result<Value> {
    let (operands, ty) = (n.rest(0)?, n.x()?.ty);
    let contract = |ty| {
        let cast = operands.iter().map(|operand| operand.cast(ty)).collect::<Result<Vec<_>>>()?;
        let mut call = args![Arg::Gpu, "einsum", Arg::Text(n.text("equation"))].to_vec();
        call.extend(cast.iter().map(Arg::Tensor));
        Value::call(ty, &call)
    };
    if !ty.is_float() && ty.bits() < 32 {
        return contract(I32)?.cast(ty);
    }
    let bound = operands.iter().fold(1.0, |bound, it| bound * it.bound * it.count() as f64);
    contract(ty)?.checked(bound, &|| contract(F32))
}
