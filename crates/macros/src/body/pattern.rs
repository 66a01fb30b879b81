//! Patterns. Code keeps them as written, so only their trees are made here.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Lit, Pat, RangeLimits, Result, UnOp, spanned::Spanned};

use super::scope::look_up;
use super::{Translator, optional, refuse};
use crate::names;

/// The variables that one pattern binds.
#[derive(Default)]
struct Bound {
    names: Vec<(Ident, u32)>,
    /// Whether this is a later alternative of an or-pattern, which binds those of the first again.
    repeats: bool,
    /// Those that the current alternatives have bound so far.
    current: Vec<u32>,
}

impl Translator {
    pub(super) fn patterns<'a>(
        &mut self,
        patterns: impl IntoIterator<Item = &'a Pat>,
    ) -> Result<Vec<TokenStream>> {
        patterns.into_iter().map(|pattern| self.pattern(pattern)).collect()
    }

    /// Translates `pattern` and brings its variables into scope.
    pub(super) fn pattern(&mut self, pattern: &Pat) -> Result<TokenStream> {
        let mut bound = Bound::default();
        let tree = self.subpattern(pattern, &mut bound)?;
        for (name, variable) in &bound.names {
            self.declare(name, *variable);
        }
        Ok(tree)
    }

    /// Likewise for a pattern that may not match, where a name could also be a constant's.
    pub(super) fn refutable(&mut self, pattern: &Pat) -> Result<TokenStream> {
        let depth = self.locals.len();
        let tree = self.pattern(pattern)?;
        for local in &self.locals[depth..] {
            if !self.taken_for_variables.contains(&local.name) {
                self.taken_for_variables.push(local.name.clone());
            }
        }
        Ok(tree)
    }

    /// Likewise for one with a guard, which gets a turn for each way in which the pattern matches.
    pub(super) fn guarded(&mut self, pattern: &Pat) -> Result<TokenStream> {
        let cases = alternatives(pattern);
        match &cases[..] {
            [only] => self.refutable(only),
            _ => self.refutable(&Pat::Or(syn::PatOr {
                attrs: vec![],
                leading_vert: None,
                cases: cases.into_iter().collect(),
            })),
        }
    }

    fn subpatterns<'a>(
        &mut self,
        patterns: impl IntoIterator<Item = &'a Pat>,
        bound: &mut Bound,
    ) -> Result<TokenStream> {
        let trees = patterns.into_iter().map(|pattern| self.subpattern(pattern, bound));
        let trees = trees.collect::<Result<Vec<_>>>()?;
        Ok(quote!(&[#(#trees),*]))
    }

    fn subpattern(&mut self, pattern: &Pat, bound: &mut Bound) -> Result<TokenStream> {
        let tree = match pattern {
            Pat::Paren(syn::PatParen { pat, .. }) => return self.subpattern(pat, bound),
            Pat::Type(syn::PatType { pat, ty, .. }) => {
                crate::device::refuse_dyn(ty)?;
                return self.subpattern(pat, bound);
            }
            Pat::Wild(_) => quote!(Wildcard),
            Pat::Rest(_) => quote!(Rest),
            Pat::Ident(binding) if names::is_capitalised(&binding.ident) => {
                self.named(&binding.ident, &binding.ident)
            }
            Pat::Ident(binding) => self.binding(binding, bound)?,
            Pat::Path(path) => self.named(&names::last(&path.path).ident, path),
            Pat::Lit(literal) => {
                let limit = self.limit(&Expr::Lit(literal.clone()))?;
                quote!(Equal(#limit))
            }
            Pat::Range(range) => {
                let start = range.start.as_ref().map(|start| self.limit(start)).transpose()?;
                let end = range.end.as_ref().map(|end| self.limit(end)).transpose()?;
                let (start, end) = (optional(start.as_ref()), optional(end.as_ref()));
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                quote!(Range(#start, #end, #inclusive))
            }
            Pat::Reference(reference) => {
                let inner = self.subpattern(&reference.pat, bound)?;
                quote!(Deref(&#inner))
            }
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
                let parts = self.subpatterns(elems, bound)?;
                quote!(Positional("", #parts))
            }
            Pat::TupleStruct(tuple) => {
                let name = names::last(&tuple.path).ident.to_string();
                let parts = self.subpatterns(&tuple.elems, bound)?;
                quote!(Positional(#name, #parts))
            }
            Pat::Struct(record) => {
                let name = names::last(&record.path).ident.to_string();
                let members = record.fields.iter().map(|field| names::member(&field.member));
                let parts =
                    self.subpatterns(record.fields.iter().map(|field| &*field.pat), bound)?;
                quote!(Named(#name, &[#(#members),*], #parts))
            }
            Pat::Or(choice) => {
                let (start, repeats) = (bound.current.len(), bound.repeats);
                let mut cases = Vec::new();
                for case in &choice.cases {
                    bound.current.truncate(start);
                    cases.push(self.subpattern(case, bound)?);
                    bound.repeats = true;
                }
                bound.repeats = repeats;
                let variables = &bound.current[start..];
                quote!(Or(&[#(#cases),*], &[#(#variables),*]))
            }
            _ => return refuse(pattern, "this pattern"),
        };
        Ok(quote!(__granum::Pattern::#tree))
    }

    fn binding(&mut self, binding: &syn::PatIdent, bound: &mut Bound) -> Result<TokenStream> {
        let names = bound.names.iter().map(|(name, variable)| (name, *variable));
        let known = look_up(names, &binding.ident).filter(|_| bound.repeats);
        let variable = known.map_or_else(|| self.new_variable(), |(variable, _)| variable);
        bound.names.extend(known.is_none().then(|| (binding.ident.clone(), variable)));
        bound.current.push(variable);
        let inner = match &binding.subpat {
            Some((_, inner)) if matches!(**inner, Pat::Rest(_)) => {
                return refuse(binding, "a name for the rest of an array");
            }
            Some((_, inner)) => self.subpattern(inner, bound)?,
            None => quote!(__granum::Pattern::Wildcard),
        };
        let mode = match (binding.by_ref, binding.mutability) {
            (Some(_), _) => quote!(Reference),
            (None, Some(_)) => quote!(Mutable),
            (None, None) => quote!(Immutable),
        };
        Ok(quote!(Bind(#variable, __granum::Binding::#mode, &#inner)))
    }

    /// A unit variant or, if its name is in upper case, a constant.
    fn named(&mut self, name: &Ident, path: &impl ToTokens) -> TokenStream {
        let text = name.to_string();
        if text.contains(char::is_lowercase) {
            return quote!(Positional(#text, &[]));
        }
        let note = self.known_constant(name.span(), path);
        quote!(Equal(__granum::Literal::Constant(#note)))
    }

    /// A number that takes its type from what is matched.
    fn limit(&mut self, limit: &Expr) -> Result<TokenStream> {
        let integer = |value: i128| quote!(__granum::Literal::Integer(#value));
        let (literal, sign) = match limit {
            Expr::Group(group) => return self.limit(&group.expr),
            Expr::Lit(literal) => (&literal.lit, 1_i8),
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => match &**expr {
                Expr::Lit(literal) => (&literal.lit, -1),
                _ => return refuse(limit, "this pattern"),
            },
            path => {
                let note = self.known_constant(path.span(), path);
                return Ok(quote!(__granum::Literal::Constant(#note)));
            }
        };
        Ok(match literal {
            Lit::Int(number) => integer(i128::from(sign) * number.base10_parse::<i128>()?),
            Lit::Byte(byte) => integer(byte.value().into()),
            Lit::Bool(truth) => integer(truth.value.into()),
            Lit::Float(number) => {
                let single = (f32::from(sign) * number.base10_parse::<f32>()?).to_bits();
                let double = (f64::from(sign) * number.base10_parse::<f64>()?).to_bits();
                quote!(__granum::Literal::Float(#single, #double))
            }
            _ => return refuse(literal, "text"),
        })
    }
}

/// Patterns without `|` that match what `pattern` does, in the order in which it tries them.
fn alternatives(pattern: &Pat) -> Vec<Pat> {
    /// Replaces the first or-pattern by its `case`, and counts its cases.
    struct Chooser {
        case: usize,
        count: Option<usize>,
    }
    impl VisitMut for Chooser {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            match pattern {
                _ if self.count.is_some() => {}
                Pat::Or(choice) => {
                    self.count = Some(choice.cases.len());
                    *pattern = choice.cases[self.case].clone();
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }
    let choose = |case| {
        let (mut chooser, mut chosen) = (Chooser { case, count: None }, pattern.clone());
        chooser.visit_pat_mut(&mut chosen);
        (chosen, chooser.count)
    };
    match choose(0) {
        (plain, None) => vec![plain],
        (_, Some(count)) => (0..count).flat_map(|case| alternatives(&choose(case).0)).collect(),
    }
}
