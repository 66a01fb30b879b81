//! Operators, routed through the traits of `granum::ops`.
//!
//! Each expands to `if false { the operator } else { the trait's method }`. The dead branch keeps
//! rustc's special inference for numbers, by which `(1 << n) - 1` takes its type from its use.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{BinOp, Ident, Result, UnOp, spanned::Spanned};

use super::{Output, Translator, refuse};
use crate::names;

/// How an operator takes its operands.
enum Form {
    Values,
    References,
    Update,
}

fn describe(op: &BinOp) -> Option<(Form, &'static str, &'static str)> {
    use Form::{References, Update, Values};
    Some(match op {
        BinOp::Add(_) => (Values, "Add", "add"),
        BinOp::Sub(_) => (Values, "Sub", "sub"),
        BinOp::Mul(_) => (Values, "Mul", "mul"),
        BinOp::Div(_) => (Values, "Div", "div"),
        BinOp::Rem(_) => (Values, "Rem", "rem"),
        BinOp::BitXor(_) => (Values, "BitXor", "bitxor"),
        BinOp::BitAnd(_) => (Values, "BitAnd", "bitand"),
        BinOp::BitOr(_) => (Values, "BitOr", "bitor"),
        BinOp::Shl(_) => (Values, "Shl", "shl"),
        BinOp::Shr(_) => (Values, "Shr", "shr"),
        BinOp::Eq(_) => (References, "PartialEq", "eq"),
        BinOp::Ne(_) => (References, "PartialEq", "ne"),
        BinOp::Lt(_) => (References, "PartialOrd", "lt"),
        BinOp::Le(_) => (References, "PartialOrd", "le"),
        BinOp::Ge(_) => (References, "PartialOrd", "ge"),
        BinOp::Gt(_) => (References, "PartialOrd", "gt"),
        BinOp::AddAssign(_) => (Update, "AddAssign", "add_assign"),
        BinOp::SubAssign(_) => (Update, "SubAssign", "sub_assign"),
        BinOp::MulAssign(_) => (Update, "MulAssign", "mul_assign"),
        BinOp::DivAssign(_) => (Update, "DivAssign", "div_assign"),
        BinOp::RemAssign(_) => (Update, "RemAssign", "rem_assign"),
        BinOp::BitXorAssign(_) => (Update, "BitXorAssign", "bitxor_assign"),
        BinOp::BitAndAssign(_) => (Update, "BitAndAssign", "bitand_assign"),
        BinOp::BitOrAssign(_) => (Update, "BitOrAssign", "bitor_assign"),
        BinOp::ShlAssign(_) => (Update, "ShlAssign", "shl_assign"),
        BinOp::ShrAssign(_) => (Update, "ShrAssign", "shr_assign"),
        _ => return None,
    })
}

fn method(at: Span, name: &str, method: &str) -> TokenStream {
    let (name, method) = (Ident::new(name, at), names::companion(&Ident::new(method, at)));
    quote_spanned!(at=> ::granum::ops::#name::#method)
}

fn operands(at: Span) -> (Ident, Ident) {
    let span = Span::mixed_site().located_at(at);
    (Ident::new("left", span), Ident::new("right", span))
}

impl Translator {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> Result<Output> {
        let (op, at) = (&unary.op, unary.op.span());
        let method = match op {
            UnOp::Neg(_) => method(at, "Neg", "neg"),
            _ => method(at, "Not", "not"),
        };
        let (Output { code, tree }, (operand, _)) = (self.expr(&unary.expr)?, operands(at));
        let (call, target) = self.called(at, quote_spanned!(at=> #method(#operand)));
        Ok(Output {
            code: quote_spanned!(at=>
                (match (#code,) { (#operand,) => if false { #op #operand } else { #call } })
            ),
            tree: quote!(__granum::Expr::Call(#target, &[#tree])),
        })
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Output> {
        let (op, at) = (&binary.op, binary.op.span());
        let described = describe(op);
        let updates = matches!(described, Some((Form::Update, ..)));
        let Output { code: a, tree: a_tree } = self.place(&binary.left, updates)?;
        let Output { code: b, tree: b_tree } = self.expr(&binary.right)?;
        let Some((form, name, function)) = described else {
            let tree = match op {
                BinOp::And(_) => quote!(__granum::Expr::And(&#a_tree, &#b_tree)),
                BinOp::Or(_) => quote!(__granum::Expr::Or(&#a_tree, &#b_tree)),
                _ => return refuse(op, "this operator"),
            };
            return Ok(Output { code: quote!(#a #op #b), tree });
        };
        let (method, (left, right)) = (method(at, name, function), operands(at));
        let (call, target) = self.called(at, quote_spanned!(at=> #method(#left, #right)));
        let (code, tree) = match form {
            Form::Values => (
                quote_spanned!(at=> (#a, #b) {
                    (#left, #right) => if false { #left #op #right } else { #call }
                }),
                quote!(Call(#target, &[#a_tree, #b_tree])),
            ),
            Form::References => (
                quote_spanned!(at=> (&(#a), &(#b)) {
                    (#left, #right) => if false { *#left #op *#right } else { #call }
                }),
                quote!(Compare(#target, &#a_tree, &#b_tree)),
            ),
            // The right side comes first, as it does for numbers, so that it may read the left.
            Form::Update => (
                quote_spanned!(at=> (#b, &mut (#a)) {
                    (#right, #left) => if false { *#left #op #right } else { #call }
                }),
                quote!(Update(#target, &#a_tree, &#b_tree)),
            ),
        };
        Ok(Output { code: quote_spanned!(at=> (match #code)), tree: quote!(__granum::Expr::#tree) })
    }
}
