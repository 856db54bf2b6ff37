//! Prints the table of operations as JSON, for `scripts/operations/` to write the other languages from.

macro_rules! list {
    ($($item:expr),*) => { format!("[{}]", <[String]>::join(&[$($item),*], ",")) };
}

/// `kind` and `default` are as they are written in the table.
fn parameter(doc: &str, name: &str, kind: &str, default: &str) -> String {
    format!(r#"{{"doc":{doc:?},"name":{name:?},"kind":{kind:?},"default":{default:?}}}"#)
}

fn operation(doc: &str, name: &str, parameters: &str, result: &str) -> String {
    format!(r#"{{"doc":{doc:?},"name":{name:?},"parameters":{parameters},"result":{result:?}}}"#)
}

macro_rules! elementwise {
    ($($(#[doc = $doc:literal])* $op:ident $name:ident($($other:ident)?) ($typing:expr) $wgsl:tt $slopes:tt $($long:ident)?;)*) => {
        list![$({
            let compares = stringify!($typing).starts_with("Compares");
            let _kind = if compares { "compared" } else { "operand" };
            let parameters = list![$(parameter("", stringify!($other), _kind, ""))?];
            operation(concat!($($doc),*), stringify!($name), &parameters, "Tensor")
        }),*]
    };
}

macro_rules! calls {
    ($($(#[doc = $doc:literal])* $name:ident($($parameter:ident: $kind:tt $(= $default:literal)?),*) -> $result:tt;)*) => {
        list![$({
            let parameters = list![$(parameter("", stringify!($parameter), stringify!($kind), stringify!($($default)?))),*];
            operation(concat!($($doc),*), stringify!($name), &parameters, stringify!($result))
        }),*]
    };
}

macro_rules! options {
    ($($(#[doc = $doc:literal])* $name:ident { $($(#[doc = $about:literal])* $field:ident: $kind:tt $(= $default:literal)?,)* })*) => {
        list![$({
            let fields = list![$(parameter(concat!($($about),*), stringify!($field), stringify!($kind), stringify!($($default)?))),*];
            operation(concat!($($doc),*), stringify!($name), &fields, "()")
        }),*]
    };
}

fn main() {
    println!(
        r#"{{"elementwise":{},"methods":{},"functions":{},"options":{}}}"#,
        sluice_plan::elementwise_operations!(elementwise),
        sluice_plan::rows!(methods, calls),
        sluice_plan::rows!(functions, calls),
        sluice_plan::rows!(options, options),
    );
}
