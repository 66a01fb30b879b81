//! Trait bounds in device items.

use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, GenericArgument, Item, PathArguments, Result, Token, Type, TypeParamBound};

use crate::names;

/// Next to each bound such as `Add<Output = T>`, adds the twin that device code calls.
pub fn add_twins(item: &mut Item) {
    Twins.visit_item_mut(item);
}

struct Twins;

fn extend(bounds: &mut Punctuated<TypeParamBound, Token![+]>) {
    let twin = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let mut name = names::last(&bound.path).clone();
        // The twins of `Index` have an `Output` of their own; the others inherit it.
        if let PathArguments::AngleBracketed(generics) = &mut name.arguments
            && !name.ident.to_string().starts_with("Index")
        {
            let arguments = std::mem::take(&mut generics.args).into_iter();
            generics.args.extend(arguments.filter(|a| !matches!(a, GenericArgument::AssocType(_))));
        }
        let lifetimes = &bound.lifetimes;
        names::is_mirrored(&bound.path.segments)
            .then(|| syn::parse_quote!(#lifetimes ::granum::ops::#name))
    };
    let twins: Vec<TypeParamBound> = bounds.iter().filter_map(twin).collect();
    bounds.extend(twins);
}

impl VisitMut for Twins {
    fn visit_type_param_mut(&mut self, parameter: &mut syn::TypeParam) {
        extend(&mut parameter.bounds);
    }

    fn visit_predicate_type_mut(&mut self, predicate: &mut syn::PredicateType) {
        extend(&mut predicate.bounds);
    }

    fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
        extend(&mut ty.bounds);
    }

    fn visit_trait_item_type_mut(&mut self, ty: &mut syn::TraitItemType) {
        extend(&mut ty.bounds);
    }

    fn visit_item_trait_mut(&mut self, definition: &mut syn::ItemTrait) {
        extend(&mut definition.supertraits);
        visit_mut::visit_item_trait_mut(self, definition);
    }

    fn visit_block_mut(&mut self, _: &mut syn::Block) {}
}

/// Refuses a type that is called through a pointer, which a GPU compiler cannot inline.
pub fn refuse_dyn(ty: &Type) -> Result<()> {
    struct Finder(Result<()>);
    impl Visit<'_> for Finder {
        fn visit_type(&mut self, ty: &Type) {
            if matches!(ty, Type::TraitObject(_) | Type::BareFn(_)) {
                let advice = "`dyn` and function pointers cannot be used in device code: use a \
                              generic parameter or an enum";
                self.0 = Err(Error::new_spanned(ty, advice));
            }
            syn::visit::visit_type(self, ty);
        }
    }
    let mut finder = Finder(Ok(()));
    finder.visit_type(ty);
    finder.0
}
