//! How much code a closure lowers to.

use super::value::constant;
use super::{Flow, Lowerer, Value};
use crate::ir::{Operation, Scalar, Statement};

/// The most statements, before tidying, of light code: about a 27-point stencil's.
const LIGHT: usize = 2500;
/// What a call of a maths function counts as.
const MATH: usize = 500;

/// Takes a closure without parameters. Gives whether it is light and has no loop.
pub(crate) fn is_light(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let (code, _) = lowerer.nested(|this| this.apply(&arguments[0], Vec::new()))?;
    let mut weight = 0;
    Statement::walk(&code, &mut |statement| {
        weight += match statement {
            Statement::Loop(..) => LIGHT,
            Statement::Let(_, Operation::Math(..)) => MATH,
            _ => 1,
        };
    });
    Ok(Value::Scalar(constant(Scalar::Bool, (weight < LIGHT).into())))
}
