//! Resolves variables, captures and labels.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Expr, Ident, Lifetime, Result, UnOp, ext::IdentExt};

use super::{Mode, Output, Translator};
use crate::names;

/// A variable in scope.
pub struct Local {
    pub name: Ident,
    variable: u32,
}

/// Something that a kernel takes from its surroundings.
pub struct Capture {
    /// A variable, or a chain of its fields.
    pub place: Expr,
    /// What the body calls the copy.
    pub name: Ident,
    /// Its number in the tree.
    pub variable: u32,
    key: (String, String),
}

/// A loop or labelled block that can be left.
pub struct Jump {
    pub name: Option<Lifetime>,
    pub is_loop: bool,
    pub label: u32,
}

/// The macro expansion that wrote `name`. Equal names of different expansions are different
/// variables, and the debug form of a span is the only stable way to tell.
fn hygiene(name: &Ident) -> String {
    format!("{:?}", name.span()).split(' ').next().unwrap_or_default().into()
}

/// What `name` means among `candidates`, the innermost last, and whether one expansion wrote both.
/// A procedural macro's names are not hygienic, so a namesake serves if there is nothing better.
pub(super) fn look_up<'a>(
    candidates: impl DoubleEndedIterator<Item = (&'a Ident, u32)>,
    name: &Ident,
) -> Option<(u32, bool)> {
    let named = candidates.rev().filter(|(candidate, _)| candidate.unraw() == name.unraw());
    let named = named.map(|(candidate, number)| (number, hygiene(candidate) == hygiene(name)));
    named.min_by_key(|&(_, is_own)| !is_own)
}

impl Translator {
    pub(super) fn new_variable(&mut self) -> u32 {
        self.variable_count += 1;
        self.variable_count - 1
    }

    pub(super) fn declare(&mut self, name: &Ident, variable: u32) {
        self.locals.push(Local { name: name.clone(), variable });
    }

    pub(super) fn resolve(&self, name: &Ident) -> Option<u32> {
        let locals = self.locals.iter().map(|local| (&local.name, local.variable));
        let (variable, is_own) = look_up(locals, name)?;
        // In a kernel, a namesake from another expansion is not this variable: that is captured.
        (is_own || self.captures.is_none()).then_some(variable)
    }

    /// Runs `translate` in a scope of its own.
    pub(super) fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.locals.len();
        let result = translate(self);
        self.locals.truncate(depth);
        result
    }

    /// Translates `expr` if it is a variable, or a chain of fields of a captured one.
    pub(super) fn variable(&mut self, expr: &Expr) -> Result<Option<Output>> {
        let Some(root) = root_variable(expr) else { return Ok(None) };
        let (name, variable) = match self.resolve(root) {
            Some(_) if !matches!(expr, Expr::Path(_)) => return Ok(None),
            Some(variable) if root == "self" && self.mode == Mode::Witness => {
                (format_ident!("__self"), variable)
            }
            Some(variable) => (root.clone(), variable),
            None => self.capture(expr, root)?,
        };
        self.mentioned.push(variable);
        Ok(Some(Output { code: quote!(#name), tree: quote!(__granum::Expr::Variable(#variable)) }))
    }

    fn capture(&mut self, place: &Expr, root: &Ident) -> Result<(Ident, u32)> {
        let fresh = self.new_variable();
        let Some(captures) = &mut self.captures else {
            let message = format!(
                "`{root}` is not a variable of this function; to pass a function, wrap it in a \
                 closure, and name constants in upper case"
            );
            return Err(Error::new(root.span(), message));
        };
        let key = (place.to_token_stream().to_string().replace("r#", ""), hygiene(root));
        let position =
            captures.iter().position(|capture| capture.key == key).unwrap_or_else(|| {
                let name = match place {
                    Expr::Path(_) if root != "self" => root.clone(),
                    _ => format_ident!("captured{fresh}", span = Span::mixed_site()),
                };
                captures.push(Capture { place: place.clone(), name, variable: fresh, key });
                captures.len() - 1
            });
        let mut name = captures[position].name.clone();
        name.set_span(name.span().located_at(root.span()));
        Ok((name, captures[position].variable))
    }

    /// Runs `translate` inside a new loop or block, whose label it is given.
    pub(super) fn jump_target<T>(
        &mut self,
        name: Option<&syn::Label>,
        is_loop: bool,
        translate: impl FnOnce(&mut Self, u32) -> T,
    ) -> T {
        let label = self.label_count;
        self.label_count += 1;
        self.jumps.push(Jump { name: name.map(|label| label.name.clone()), is_loop, label });
        let result = translate(self, label);
        self.jumps.pop();
        result
    }

    pub(super) fn resolve_jump(&self, name: Option<&Lifetime>, jump: &TokenStream) -> Result<u32> {
        let named = self.jumps.iter().filter_map(|to| Some((&to.name.as_ref()?.ident, to.label)));
        let label = match name {
            Some(name) => look_up(named, &name.ident).map(|(label, _)| label),
            None => self.jumps.iter().rfind(|to| to.is_loop).map(|to| to.label),
        };
        label.ok_or_else(|| {
            Error::new_spanned(jump, "no such loop or block encloses this in device code")
        })
    }
}

/// The variable at the root of a chain of field accesses and dereferences.
fn root_variable(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => {
            path.path.get_ident().filter(|name| !names::is_capitalised(name))
        }
        Expr::Field(field) => root_variable(&field.base),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => root_variable(&unary.expr),
        Expr::Group(group) => root_variable(&group.expr),
        _ => None,
    }
}
