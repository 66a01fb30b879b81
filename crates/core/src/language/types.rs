//! Run-time descriptions of device types.

use std::rc::Rc;

use crate::ir::{AddressSpace, Scalar};

/// The structure of a [`DeviceType`](super::DeviceType).
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// A struct or a tuple.
    Record(Rc<Record>),
    /// An array: its element, its length and the element's size.
    Array(Rc<Type>, usize, usize),
    /// An enum.
    Enum(Rc<Enum>),
    /// A reference, which a launch passes by value.
    Reference(Rc<Type>),
    /// The address inside a view.
    Pointer(AddressSpace),
}

/// The name and fields of a struct, tuple or variant.
#[derive(Debug, PartialEq)]
pub struct Record {
    pub(crate) name: &'static str,
    /// Each field's name, byte offset and type.
    pub(crate) fields: Vec<(&'static str, usize, Type)>,
}

/// The size and variants of an enum.
#[derive(Debug, PartialEq)]
pub struct Enum {
    pub(crate) bytes: usize,
    /// Each variant's discriminant and payload.
    pub(crate) variants: Vec<(i64, Rc<Record>)>,
}

impl Type {
    /// A struct, from each field's name, byte offset and type.
    pub fn structure(
        name: &'static str,
        fields: impl Into<Vec<(&'static str, usize, Type)>>,
    ) -> Self {
        Self::Record(Rc::new(Record { name, fields: fields.into() }))
    }

    /// An enum of this size, from each variant's discriminant and [`structure`](Self::structure).
    ///
    /// # Panics
    ///
    /// If a variant is not a structure.
    pub fn enumeration(bytes: usize, variants: impl IntoIterator<Item = (i64, Type)>) -> Self {
        let variant = |(discriminant, payload)| match payload {
            Self::Record(payload) => (discriminant, payload),
            other => panic!("{other:?} is not a variant"),
        };
        Self::Enum(Rc::new(Enum { bytes, variants: variants.into_iter().map(variant).collect() }))
    }
}

impl Enum {
    /// The tag of the variant of this name: its position.
    pub(crate) fn tag(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|(_, payload)| payload.name == name)
    }
}
