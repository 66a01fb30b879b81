//! Translates the body of a kernel or device function.

mod call;
mod control;
mod desugar;
mod expr;
mod operator;
mod pattern;
mod print;
mod scope;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Error, Expr, Ident, Item, Pat, Result, Stmt};

pub use scope::Capture;
use scope::{Jump, Local};

const NO_ALLOCATION: &str =
    "device code cannot allocate: use a fixed array, team scratch or a view";

/// Which copy of a body to produce. Both take the same path through rustc's type inference.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The code that the CPU runs.
    Native,
    /// Code that is type-checked but never run, with the tree's unknowns tied to *slots*.
    Witness,
}

/// A translated piece of a body.
#[derive(Default)]
pub struct Output {
    /// Rust code in the translator's [`Mode`].
    pub code: TokenStream,
    /// A constant expression that builds its syntax tree.
    pub tree: TokenStream,
}

/// The state of one pass over a body.
pub struct Translator {
    mode: Mode,
    /// The name of the function being translated, if a bare call can reach it.
    own_name: Option<Ident>,
    /// What a kernel takes from its surroundings; `None` in a function, which has none.
    pub captures: Option<Vec<Capture>>,
    /// The `const` and `use` items of the outermost block, which the caller puts in scope.
    pub items: Vec<Item>,
    locals: Vec<Local>,
    variable_count: u32,
    /// The names that refutable patterns are taken to bind.
    taken_for_variables: Vec<Ident>,
    /// Every variable mentioned so far, from which a `move` closure learns what it copies.
    mentioned: Vec<u32>,
    jumps: Vec<Jump>,
    label_count: u32,
    slots: Vec<Ident>,
    /// Expressions that tell the tree what rustc inferred. It refers to them by position.
    notes: Vec<TokenStream>,
    in_cast: bool,
}

impl Translator {
    /// A translator for a kernel's closure.
    pub fn for_kernel(mode: Mode) -> Self {
        Self { captures: Some(Vec::new()), ..Self::for_function(mode, None) }
    }

    /// A translator for a function.
    pub fn for_function(mode: Mode, own_name: Option<Ident>) -> Self {
        Self {
            mode,
            own_name,
            captures: None,
            items: Vec::new(),
            locals: Vec::new(),
            variable_count: 0,
            taken_for_variables: Vec::new(),
            mentioned: Vec::new(),
            jumps: Vec::new(),
            label_count: 0,
            slots: Vec::new(),
            notes: Vec::new(),
            in_cast: false,
        }
    }

    /// Translates a whole body. The tree gives the fields of a `Function` that come from it.
    pub fn body(&mut self, parameters: &[Pat], body: &Expr) -> Result<Output> {
        let parameters = self.patterns(parameters)?;
        let mut body = body.clone();
        if let Expr::Block(outermost) = &mut body {
            outermost.block.stmts.retain(|statement| match statement {
                Stmt::Item(item @ (Item::Const(_) | Item::Use(_))) => {
                    self.items.push(item.clone());
                    false
                }
                _ => true,
            });
        }
        let Output { mut code, tree } = self.expr(&body)?;
        let names = &self.taken_for_variables;
        if self.mode == Mode::Witness && !names.is_empty() {
            // rustc refuses this for a constant or a variant, which native code would compare with.
            code = quote!({ { #(let #names @ () = ();)* } #code });
        }
        let captures = self.captures.as_ref().map(|captures| {
            let variables = captures.iter().map(|capture| capture.variable);
            quote!(&[#(#variables),*])
        });
        let captures = optional(captures.as_ref());
        let variables = self.variable_count;
        let tree = quote! {
            variables: #variables,
            captures: #captures,
            parameters: &[#(#parameters),*],
            body: #tree,
        };
        Ok(Output { code, tree })
    }

    /// Declares the slots. They share one `let`, as thousands of scopes overflow rustc's stack.
    pub fn slot_declarations(&self) -> TokenStream {
        let slots = &self.slots;
        let new = slots.iter().map(|_| quote!(__granum::Slot::NEW));
        quote!(let (#(#slots,)*) = (#(#new,)*);)
    }

    /// The expression that yields the body's `Definition`, given the fields of its `Function`.
    pub fn definition(&self, fields: &TokenStream) -> TokenStream {
        let notes = &self.notes;
        quote!(__granum::Definition::function(
            {
                static SYNTAX: __granum::Function = __granum::Function { #fields };
                &SYNTAX
            },
            [#(#notes),*],
        ))
    }

    fn note(&mut self, note: TokenStream) -> u32 {
        self.notes.push(note);
        self.notes.len() as u32 - 1
    }

    fn slot(&mut self, at: Span) -> Ident {
        let span = Span::mixed_site().located_at(at);
        self.slots.push(format_ident!("slot{}", self.slots.len(), span = span));
        self.slots[self.slots.len() - 1].clone()
    }

    /// Notes the type of `code`.
    fn typed(&mut self, at: Span, code: TokenStream) -> (TokenStream, u32) {
        let slot = self.slot(at);
        let note = self.note(quote_spanned!(at=> ::granum::__private::type_note(#slot)));
        (self.tie(at, &slot, code), note)
    }

    /// Notes the value of `code`, which mentions no variable.
    fn constant(&mut self, at: Span, code: &impl ToTokens) -> Output {
        let slot = self.slot(at);
        let note = self.note(quote_spanned!(at=> ::granum::__private::constant_note(#slot, #code)));
        // A cast gives its type to the literals in its operand, but not through the witness's tie.
        let code = match self.mode {
            Mode::Native if self.in_cast => quote_spanned!(at=> ::core::convert::identity(#code)),
            _ => self.tie(at, &slot, code.to_token_stream()),
        };
        Output { code, tree: quote!(__granum::Expr::Constant(#note)) }
    }

    /// Notes the value of `code`, whose type needs no inference.
    fn known_constant(&mut self, at: Span, code: &impl ToTokens) -> u32 {
        self.note(quote_spanned!(at=>
            ::granum::__private::constant_note(::granum::__private::Slot::NEW, #code)
        ))
    }

    fn tie(&self, at: Span, slot: &Ident, code: TokenStream) -> TokenStream {
        match self.mode {
            Mode::Native => code,
            Mode::Witness => quote_spanned!(at=> ::granum::__private::tie(#slot, #code)),
        }
    }

    /// Notes the callee of `call`, a call of a companion, and yields its result.
    fn called(&mut self, at: Span, call: TokenStream) -> (TokenStream, TokenStream) {
        let slot = self.slot(at);
        let note = self.note(quote_spanned!(at=> ::granum::__private::callee_note(#slot)));
        let code = match self.mode {
            Mode::Native => quote_spanned!(at=> #call.into_value()),
            Mode::Witness => quote_spanned!(at=> #call.witness(#slot)),
        };
        let line = line(at);
        (code, quote!(__granum::Target { callee: #note, line: #line }))
    }
}

/// The line of `at`, as a fault in native code reports it.
pub fn line(at: Span) -> TokenStream {
    quote_spanned!(at=> ::core::line!())
}

fn refuse<T>(tokens: &impl ToTokens, what: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, format!("{what} cannot be used in device code")))
}

fn optional(tree: Option<&TokenStream>) -> TokenStream {
    match tree {
        Some(tree) => quote!(::core::option::Option::Some(#tree)),
        None => quote!(::core::option::Option::None),
    }
}
