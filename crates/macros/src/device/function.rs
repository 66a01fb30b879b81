//! One device function: its native form and its companion.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Block, Error, Expr, FnArg, GenericParam, Ident, Pat, Result, ReturnType, Signature,
    Type, Visibility, parse_quote,
};

use crate::body::{self, Mode, Translator};
use crate::names;

/// Where a companion finds its native code.
pub enum Style {
    /// In the function of the user's name, reached through this path prefix.
    Calls(TokenStream),
    /// In itself, as no such function is declared.
    Holds,
    /// In the inherent method `call`, given the fields of a tuple of this length.
    Spreads(usize),
}

/// A function under `#[device]`.
#[derive(Clone)]
pub struct Function {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    pub signature: Signature,
    body: Option<Block>,
    /// `#[host]`: not device code at all.
    pub host_only: bool,
    /// `#[intrinsic(f)]`, which is Granum's own: the body is plain Rust, and `f` lowers the call.
    intrinsic: Option<Expr>,
    is_free: bool,
    /// In a trait's impl, the names of the methods that inherit `#[track_caller]` from the trait.
    pub tracked_by_trait: Option<TokenStream>,
}

impl Function {
    pub fn new(
        mut attributes: Vec<Attribute>,
        visibility: Visibility,
        signature: Signature,
        body: Option<Block>,
    ) -> Result<Self> {
        let mut take = |name| attributes.extract_if(.., |a| a.path().is_ident(name)).last();
        let host_only = take("host").is_some();
        let intrinsic = take("intrinsic").map(|attribute| attribute.parse_args()).transpose()?;
        if !host_only {
            check(&signature)?;
            take("inline");
        }
        Ok(Self {
            attributes,
            visibility,
            signature,
            body,
            host_only,
            intrinsic,
            is_free: false,
            tracked_by_trait: None,
        })
    }

    pub fn free(self) -> Self {
        Self { is_free: true, ..self }
    }

    /// The same body as a trait's method with this signature.
    pub fn with_signature(&self, signature: Signature) -> Self {
        Self { signature, visibility: Visibility::Inherited, ..self.clone() }
    }

    /// A method and its companion, as far as `style` wants each.
    pub fn method(&self, style: &Style) -> Result<TokenStream> {
        let wants_native = self.host_only || matches!(style, Style::Calls(_));
        let native = wants_native.then(|| self.native()).transpose()?;
        let name = names::companion(&self.signature.ident);
        let companion = (!self.host_only).then(|| self.companion(&name, style)).transpose()?;
        Ok(quote!(#native #companion))
    }

    /// For a `#[host]` method of a trait or its impl, an item that compiles only if both agree on
    /// that. Otherwise an impl could override a provided device method for the CPU alone.
    pub fn host_marker(&self) -> Option<TokenStream> {
        let (name, conditions) = (names::host_marker(&self.signature.ident), self.conditions());
        self.host_only.then(|| {
            quote_spanned! {name.span()=>
                #conditions
                #[doc(hidden)]
                #[allow(non_upper_case_globals, dead_code)]
                const #name: () = ();
            }
        })
    }

    /// The function under the user's name.
    pub fn native(&self) -> Result<TokenStream> {
        let Self { attributes, visibility, signature, .. } = self;
        let Some(body) = &self.body else { return Ok(quote!(#(#attributes)* #signature;)) };
        // Routed operators are not `const`, so kernels run the companion's copy of such a body.
        if self.host_only || signature.constness.is_some() {
            return Ok(quote!(#(#attributes)* #visibility #signature #body));
        }
        let (code, allow) = (self.native_code(body)?, names::allow_routed());
        // Inlining lets the CPU's run-time choice of vector instructions reach the body.
        Ok(quote!(#(#attributes)* #[inline(always)] #allow #visibility #signature { #code }))
    }

    /// The `cfg` attributes.
    pub fn conditions(&self) -> TokenStream {
        self.attributes_named("cfg")
    }

    pub fn tracks_caller(&self) -> bool {
        !self.attributes_named("track_caller").is_empty()
    }

    fn attributes_named(&self, name: &str) -> TokenStream {
        let named = self.attributes.iter().filter(|attribute| attribute.path().is_ident(name));
        quote!(#(#named)*)
    }

    fn translate(&self, mode: Mode, body: &Block) -> Result<(Translator, body::Output)> {
        let own_name = self.is_free.then(|| self.signature.ident.clone());
        let mut translator = Translator::for_function(mode, own_name);
        let body = Expr::Block(syn::ExprBlock { attrs: vec![], label: None, block: body.clone() });
        let output = translator.body(&self.patterns(), &body)?;
        Ok((translator, output))
    }

    fn native_code(&self, body: &Block) -> Result<TokenStream> {
        if self.intrinsic.is_some() {
            return Ok(body.to_token_stream());
        }
        let (translator, body::Output { code, .. }) = self.translate(Mode::Native, body)?;
        let (imports, items) = (names::imports(), translator.items);
        Ok(quote!(#imports #(#items)* #code))
    }

    fn patterns(&self) -> Vec<Pat> {
        let pattern = |input: &FnArg| match input {
            FnArg::Typed(typed) => (*typed.pat).clone(),
            FnArg::Receiver(receiver) => Pat::Ident(syn::PatIdent {
                attrs: vec![],
                by_ref: None,
                mutability: receiver.mutability.filter(|_| receiver.reference.is_none()),
                ident: receiver.self_token.into(),
                subpat: None,
            }),
        };
        self.signature.inputs.iter().map(pattern).collect()
    }

    pub fn result(&self) -> TokenStream {
        match &self.signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        }
    }

    /// The function that device code calls: it returns the native result, in a type that carries
    /// the definition.
    pub fn companion(&self, name: &Ident, style: &Style) -> Result<TokenStream> {
        let (result, allow) = (self.result(), names::allow_generated());
        let mut signature = Signature {
            ident: name.clone(),
            constness: None,
            output: parse_quote!(-> ::granum::__private::Call<#result, impl ::granum::__private::Defined>),
            ..self.signature.clone()
        };
        let mut arguments = Vec::new();
        for (position, input) in signature.inputs.iter_mut().enumerate() {
            arguments.push(match input {
                FnArg::Receiver(receiver) => Ident::from(receiver.self_token),
                FnArg::Typed(typed) => {
                    let argument = format_ident!("argument{position}", span = Span::mixed_site());
                    *typed.pat = parse_quote!(#argument);
                    argument
                }
            });
        }
        let (conditions, tracking) = (self.conditions(), self.attributes_named("track_caller"));
        let head = quote!(#conditions #tracking #[doc(hidden)] #allow);
        let Some(body) = &self.body else { return Ok(quote!(#head #signature;)) };

        let definition = self.definition(body, &arguments)?;
        let value = match style {
            Style::Calls(prefix) if self.signature.constness.is_none() => {
                let (function, generics) = (&self.signature.ident, self.generic_arguments());
                quote!(unsafe { #prefix #function::<#(#generics),*>(#(#arguments),*) })
            }
            Style::Spreads(count) => {
                let (this, tuple, fields) =
                    (&arguments[0], &arguments[1], (0..*count).map(syn::Index::from));
                quote!(Self::call(#this, #(#tuple.#fields),*))
            }
            _ => self.held_body(body, &arguments)?,
        };
        let visibility = &self.visibility;
        Ok(quote!(#head #[inline(always)] #visibility #signature {
            ::granum::__private::Call::new({ #definition }, #value)
        }))
    }

    fn generic_arguments(&self) -> impl Iterator<Item = &Ident> {
        self.signature.generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(ty) => Some(&ty.ident),
            GenericParam::Const(constant) => Some(&constant.ident),
            GenericParam::Lifetime(_) => None,
        })
    }

    /// The native body as an expression of the companion, with `return` turned into `break`.
    fn held_body(&self, body: &Block, arguments: &[Ident]) -> Result<TokenStream> {
        struct Returns;
        impl syn::visit_mut::VisitMut for Returns {
            fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}
            fn visit_expr_mut(&mut self, expr: &mut Expr) {
                syn::visit_mut::visit_expr_mut(self, expr);
                if let Expr::Return(syn::ExprReturn { expr: value, .. }) = expr {
                    *expr = parse_quote!(break '__body (#value));
                }
            }
        }
        let code = self.native_code(body)?;
        let mut code: Block = syn::parse2(quote!({ #code }))?;
        syn::visit_mut::VisitMut::visit_block_mut(&mut Returns, &mut code);
        let bindings =
            self.patterns().into_iter().zip(arguments).filter(|(_, name)| *name != "self");
        let bindings = bindings.map(|(pattern, argument)| quote!(let #pattern = #argument;));
        Ok(quote!('__body: { #(#bindings)* #code }))
    }

    /// Statements that end in the closure which builds the function's `Definition`.
    fn definition(&self, body: &Block, arguments: &[Ident]) -> Result<TokenStream> {
        let (imports, receiver) = (names::imports(), self.receiver());
        let this = self.signature.receiver().map(|_| quote!(.with_receiver::<Self>(#receiver)));
        if let Some(lower) = &self.intrinsic {
            return Ok(quote!(#imports || __granum::Definition::intrinsic(#lower) #this));
        }
        let (translator, body::Output { code, tree }) = self.translate(Mode::Witness, body)?;
        let name = &self.signature.ident;
        let (text, line) = (name.to_string(), body::line(name.span()));
        let file = quote_spanned!(name.span()=> ::core::file!());
        let (tracks_caller, inherited) = (self.tracks_caller(), self.tracked_by_trait.iter());
        let definition = translator.definition(&quote! {
            name: #text, file: #file, line: #line, tracks_caller: #tracks_caller, #tree
        });
        let inputs: Vec<_> = (0..arguments.len()).map(|i| format_ident!("__input{i}")).collect();
        let patterns = self.patterns().into_iter().map(|pattern| match pattern {
            Pat::Ident(binding) if binding.ident == "self" => quote!(mut __self),
            pattern => quote!(#pattern),
        });
        let (items, slots, result) =
            (&translator.items, translator.slot_declarations(), self.result());
        // The closure captures only the parameters' slots. If it captured those of its callees,
        // its type would grow with the number of paths through the call graph.
        Ok(quote! {
            #imports
            #(let #inputs = __granum::slot_of(&#arguments);)*
            move || {
                #(#items)*
                #slots
                if false {
                    __granum::never();
                    let _ = || -> #result {
                        __granum::never();
                        #(let #patterns = __granum::value_of(#inputs);)*
                        #code
                    };
                }
                #definition #(.tracking(#inherited))* #this
            }
        })
    }

    fn receiver(&self) -> TokenStream {
        let kind = match self.signature.receiver().map(|receiver| &*receiver.ty) {
            Some(Type::Reference(reference)) if reference.mutability.is_some() => quote!(Mutable),
            Some(Type::Reference(_)) => quote!(Shared),
            _ => quote!(Value),
        };
        quote!(__granum::Receiver::#kind)
    }
}

fn check(signature: &Signature) -> Result<()> {
    if let Some(keyword) = signature.asyncness {
        return Err(Error::new_spanned(keyword, "`async` cannot be used in device code"));
    }
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input {
            super::refuse_dyn(&typed.ty)?;
        }
    }
    match &signature.output {
        ReturnType::Type(_, ty) if matches!(**ty, Type::ImplTrait(_) | Type::Never(_)) => {
            Err(Error::new_spanned(ty, "a device function must name the type that it returns"))
        }
        ReturnType::Type(_, ty) => super::refuse_dyn(ty),
        ReturnType::Default => Ok(()),
    }
}
