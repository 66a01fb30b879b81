//! Operands and operations as C++ expressions.

use granum_core::ir::{
    Binary, Constant, Math, Operand, Operation, Program, Scalar, Shape, Unary, Value, Variable,
};

/// The prelude's name for a scalar type, which is Rust's.
pub(super) const fn type_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::I8 => "i8",
        Scalar::I16 => "i16",
        Scalar::I32 => "i32",
        Scalar::I64 => "i64",
        Scalar::U8 => "u8",
        Scalar::U16 => "u16",
        Scalar::U32 => "u32",
        Scalar::U64 => "u64",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

/// The type in which a table keeps a `ty`: floats are bits, since NaNs have no literal.
pub(super) const fn table_type(ty: Scalar) -> Scalar {
    if ty.is_float() { ty.unsigned() } else { ty }
}

pub(super) fn value(value: Value) -> String {
    format!("v{}", value.0)
}

pub(super) fn operand(operand: Operand) -> String {
    match operand {
        Operand::Value(it) => value(it),
        Operand::Constant(constant) => literal(constant),
    }
}

pub(super) fn element(variable: Variable, index: Option<Operand>) -> String {
    match index {
        Some(index) => format!("m{}[{}]", variable.0, operand(index)),
        None => format!("m{}", variable.0),
    }
}

pub(super) fn literal(constant: Constant) -> String {
    let (bits, number) = (constant.bits(), constant.integer());
    match constant.ty() {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 => format!("from_bits({bits:#010x}u /* {:?} */)", f32::from_bits(bits as u32)),
        Scalar::F64 => format!("from_bits({bits:#018x}ull /* {:?} */)", f64::from_bits(bits)),
        Scalar::U32 => format!("{bits}u"),
        Scalar::U64 => format!("{bits}ull"),
        // Its magnitude fits no signed literal.
        Scalar::I64 if number == i64::MIN.into() => format!("i64({bits:#x}ull)"),
        ty => format!("{}({number})", type_name(ty)),
    }
}

/// An expression that converts implicitly, and without loss of meaning, to `ty`.
pub(super) fn operation(program: &Program, ty: Scalar, operation: Operation) -> String {
    match operation {
        Operation::Argument(index) => format!("arguments.a{index}"),
        Operation::ThreadIndex => "threadIdx.x".into(),
        Operation::TeamIndex => "u64(blockIdx.y) * gridDim.x + blockIdx.x".into(),
        Operation::Read(variable, index) => match program.variables[variable.0 as usize].shape {
            Shape::Table(_) => bitcast(table_type(ty), ty, &element(variable, index)),
            _ => element(variable, index),
        },
        Operation::Unary(op, a) => unary(op, program.type_of(a), &operand(a)),
        Operation::Binary(op, a, b) => binary(op, program.type_of(a), &operand(a), &operand(b)),
        Operation::MulAdd(a, b, c) => libm("fma", ty, &[a, b, c].map(operand).join(", ")),
        Operation::Select(condition, a, b) => {
            format!("{} ? {} : {}", operand(condition), operand(a), operand(b))
        }
        Operation::Convert(a) => convert(program.type_of(a), ty, &operand(a)),
        Operation::Bitcast(a) => bitcast(program.type_of(a), ty, &operand(a)),
        Operation::Math(function, a, b) => {
            let arguments: Vec<_> = [a].into_iter().chain(b).map(operand).collect();
            libm(&math_name(function), ty, &arguments.join(", "))
        }
    }
}

/// The variants of [`Math`] are named after C's functions.
fn math_name(function: Math) -> String {
    format!("{function:?}").to_lowercase()
}

fn libm(name: &str, ty: Scalar, arguments: &str) -> String {
    format!("::{name}{}({arguments})", if ty == Scalar::F32 { "f" } else { "" })
}

/// `a symbol b` modulo the size of `ty`. Overflow is undefined on signed types, and on narrow
/// unsigned ones too since they are promoted to `int`.
fn wrapping(ty: Scalar, a: &str, symbol: &str, b: &str) -> String {
    let wide = if ty.bytes() == 8 { "u64" } else { "u32" };
    match ty {
        Scalar::U32 | Scalar::U64 | Scalar::F32 | Scalar::F64 => format!("{a} {symbol} {b}"),
        _ => format!("{}({wide}({a}) {symbol} {wide}({b}))", type_name(ty)),
    }
}

fn unary(op: Unary, ty: Scalar, a: &str) -> String {
    let long = if ty.bytes() == 8 { "ll" } else { "" };
    match op {
        Unary::Neg if ty.is_float() => format!("-{a}"),
        Unary::Neg => wrapping(ty, "0u", "-", a),
        Unary::Not if ty == Scalar::Bool => format!("!{a}"),
        Unary::Not => format!("{}(~{a})", type_name(ty)),
        Unary::Abs => libm("fabs", ty, a),
        Unary::Sqrt => libm("sqrt", ty, a),
        Unary::Floor => libm("floor", ty, a),
        Unary::Ceil => libm("ceil", ty, a),
        Unary::Trunc => libm("trunc", ty, a),
        Unary::RoundEven => libm("rint", ty, a),
        Unary::CountOnes => format!("__popc{long}({a})"),
        Unary::LeadingZeros => format!("__clz{long}({a})"),
        Unary::TrailingZeros => format!("__clz{long}(__brev{long}({a}))"),
        Unary::ReverseBits => format!("__brev{long}({a})"),
        Unary::Opaque => format!("opaque({a})"),
        Unary::HalfToFloat => format!("half_to_float({a})"),
        Unary::FloatToHalf => format!("float_to_half({a})"),
    }
}

fn binary(op: Binary, ty: Scalar, a: &str, b: &str) -> String {
    let infix = |symbol| format!("{a} {symbol} {b}");
    match op {
        Binary::Add => wrapping(ty, a, "+", b),
        Binary::Sub => wrapping(ty, a, "-", b),
        Binary::Mul => wrapping(ty, a, "*", b),
        Binary::Shl => wrapping(ty, a, "<<", b),
        Binary::MulHigh if ty == Scalar::U32 => format!("__umulhi({a}, {b})"),
        Binary::MulHigh => format!("__umul64hi({a}, {b})"),
        Binary::Min => format!("{a} < {b} ? {a} : {b}"),
        Binary::Max => format!("{a} < {b} ? {b} : {a}"),
        Binary::Div => infix("/"),
        Binary::Rem => infix("%"),
        Binary::And => infix("&"),
        Binary::Or => infix("|"),
        Binary::Xor => infix("^"),
        Binary::Shr => infix(">>"),
        Binary::Eq => infix("=="),
        Binary::Ne => infix("!="),
        Binary::Lt => infix("<"),
        Binary::Le => infix("<="),
    }
}

fn convert(from: Scalar, to: Scalar, a: &str) -> String {
    let name = type_name(to);
    if !from.is_float() || to.is_float() {
        format!("{name}({a})")
    } else if to.bytes() >= 4 {
        format!("truncate<{name}>({a})")
    } else {
        let values = 1 << to.bits();
        let low = if to.is_signed() { -values / 2 } else { 0 };
        format!("{name}(clamp(truncate<i32>({a}), {low}, {}))", low + values - 1)
    }
}

fn bitcast(from: Scalar, to: Scalar, a: &str) -> String {
    if from == to {
        a.into()
    } else if to.is_float() {
        format!("from_bits({}({a}))", type_name(to.unsigned()))
    } else if from.is_float() {
        format!("{}(to_bits({a}))", type_name(to))
    } else {
        format!("{}({a})", type_name(to))
    }
}
