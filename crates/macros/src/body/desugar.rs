//! The macros that device code may use, and `?`, in terms of simpler syntax.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, Lit, Macro, Pat, Result, Token, parse_quote_spanned};

use super::{Mode, NO_ALLOCATION, Output, Translator, line};
use crate::names;

impl Translator {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Result<Output> {
        let name = &names::last(&call.path).ident;
        let (at, name) = (name.span(), name.to_string());
        let arguments = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let simpler: Expr = match name.as_str() {
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                let default = format!("reached `{name}!`");
                let (message, line) = (message(arguments()?.first(), default)?, line(at));
                return Ok(Output {
                    code: quote_spanned!(at=> ::granum::__private::fail(#message)),
                    tree: quote!(__granum::Expr::Panic(#message, #line)),
                });
            }
            "assert" | "assert_eq" | "assert_ne" => {
                let arguments: Vec<_> = arguments()?.into_iter().collect();
                let (condition, rest) = match (name.as_str(), &arguments[..]) {
                    ("assert", [a, rest @ ..]) => (a.to_token_stream(), rest),
                    ("assert_eq", [a, b, rest @ ..]) => (quote_spanned!(at=> (#a) == (#b)), rest),
                    ("assert_ne", [a, b, rest @ ..]) => (quote_spanned!(at=> (#a) != (#b)), rest),
                    _ => return Err(Error::new_spanned(call, "too few arguments")),
                };
                let default = format!("`{name}!({})` failed", call.tokens);
                let message = message(rest.first(), default)?;
                parse_quote_spanned!(at=> if (#condition) {} else { panic!(#message) })
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let (assert, tokens) = (Ident::new(&name["debug_".len()..], at), &call.tokens);
                parse_quote_spanned!(at=> if cfg!(debug_assertions) { #assert!(#tokens) })
            }
            "matches" => call.parse_body_with(|input: ParseStream| matches(input, at))?,
            "print" | "println" | "eprint" | "eprintln" => return self.print(call, &name, at),
            "cfg" => return Ok(self.constant(at, call)),
            "__target" => return self.target(arguments()?),
            "vec" | "format" => return Err(Error::new_spanned(call, NO_ALLOCATION)),
            _ => {
                let message = format!(
                    "`{name}!` cannot be used in device code, which has `assert!` and its kin, \
                     `println!` and its kin, `panic!`, `unreachable!`, `matches!` and `cfg!`"
                );
                return Err(Error::new_spanned(call, message));
            }
        };
        let Output { code, tree } = self.expr(&simpler)?;
        Ok(Output { code: quote_spanned!(at=> { #code }), tree })
    }

    /// `__target!(native, gpu)`: Granum's own building blocks have one body for each.
    fn target(&mut self, bodies: Punctuated<Expr, Token![,]>) -> Result<Output> {
        match self.mode {
            Mode::Native => Ok(Output { code: bodies.first().to_token_stream(), tree: quote!() }),
            Mode::Witness => self.expr(&syn::parse2(bodies.last().to_token_stream())?),
        }
    }

    pub(super) fn question_mark(&mut self, question: &syn::ExprTry) -> Result<Output> {
        let (at, option) = (question.question_token.span, &question.expr);
        self.expr(&parse_quote_spanned!(at=> (match #option {
            ::core::option::Option::Some(value) => value,
            ::core::option::Option::None => return ::core::option::Option::None,
        })))
    }
}

/// The text of a failure. A GPU cannot format, so it is the literal as written.
fn message(literal: Option<&Expr>, default: String) -> Result<String> {
    match literal {
        None => Ok(default),
        Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) => Ok(text.value()),
        Some(Expr::Group(group)) => message(Some(&group.expr), default),
        Some(other) => Err(Error::new_spanned(other, "the message must be a string literal")),
    }
}

fn matches(input: ParseStream, at: Span) -> Result<Expr> {
    let subject: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    let guard = guard.iter();
    Ok(parse_quote_spanned!(at=> match (#subject) { #pattern #(if #guard)* => true, _ => false }))
}
