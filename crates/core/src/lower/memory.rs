//! Loads, stores and atomics.

use super::place::{Location, Place};
use super::value::{Kind, TAG, constant, usize_constant};
use super::{Flow, Lowerer, Value};
use crate::ir::{AddressSpace, AtomicOp, Binary, Operand, Ordering, Scalar, Statement};
use crate::language::{DeviceType, Enum, Type};

/// The widest access.
const VECTOR_BYTES: usize = 16;
const WORD_BYTES: usize = 4;

/// A scalar of a value in memory.
#[derive(Clone, Copy)]
struct Leaf {
    offset: usize,
    ty: Scalar,
    /// Its position among the value's scalars.
    position: usize,
}

impl Leaf {
    fn bytes(self) -> usize {
        self.ty.bytes() as usize
    }
}

/// How a fieldless enum is stored; a single variant needs no storage.
fn storage(ty: &Enum) -> Option<Scalar> {
    [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]
        .into_iter()
        .find(|s| s.bytes() as usize == ty.bytes)
}

fn leaves(ty: &Type, offset: usize, all: &mut Vec<Leaf>) {
    let position = all.len();
    match ty {
        Type::Scalar(Scalar::Bool) => all.push(Leaf { offset, ty: Scalar::U8, position }),
        Type::Scalar(ty) => all.push(Leaf { offset, ty: *ty, position }),
        Type::Enum(ty) => all.extend(storage(ty).map(|ty| Leaf { offset, ty, position })),
        Type::Record(record) => {
            record.fields.iter().for_each(|(_, at, ty)| leaves(ty, offset + at, all))
        }
        Type::Array(ty, len, stride) => {
            (0..*len).for_each(|i| leaves(ty, offset + i * stride, all))
        }
        Type::Reference(_) | Type::Pointer(_) => unreachable!("memory holds only plain data"),
    }
}

/// Groups the scalars at `location` into accesses: one scalar, or several that fill aligned words.
fn accesses(location: &Location) -> Vec<Vec<Leaf>> {
    fn split(run: &[Leaf], bytes: usize, all: &mut Vec<Vec<Leaf>>) {
        for group in run.chunk_by(|a, b| a.offset / bytes == b.offset / bytes) {
            let is_full = group.iter().map(|leaf| leaf.bytes()).sum::<usize>() == bytes;
            if group.len() == 1 || (is_full && bytes >= WORD_BYTES) {
                all.push(group.to_vec());
            } else {
                split(group, bytes / 2, all);
            }
        }
    }
    let (mut scalars, mut all) = (Vec::new(), Vec::new());
    leaves(&location.ty, 0, &mut scalars);
    scalars.sort_by_key(|leaf| leaf.offset);
    split(&scalars, location.align.min(VECTOR_BYTES), &mut all);
    all
}

impl Lowerer {
    /// The value of type `ty` that memory holds as the scalars which `next` gives.
    pub(super) fn decode(&mut self, ty: &Type, next: &mut dyn FnMut(Scalar) -> Operand) -> Value {
        match ty {
            Type::Scalar(Scalar::Bool) => {
                Value::Scalar(self.convert(next(Scalar::U8), Scalar::Bool))
            }
            Type::Scalar(ty) => Value::Scalar(next(*ty)),
            Type::Record(record) => {
                let fields =
                    record.fields.iter().map(|(name, _, ty)| (*name, self.decode(ty, next)));
                Value::structure(record.name, fields.collect::<Vec<_>>())
            }
            Type::Array(ty, len, _) => {
                Value::Array((0..*len).map(|_| self.decode(ty, next)).collect())
            }
            Type::Enum(ty) => {
                let mut tag = constant(Scalar::U32, 0);
                if let Some(stored) = storage(ty).map(next) {
                    for (position, &(discriminant, _)) in (0..).zip(&ty.variants).skip(1) {
                        let is_it = self.with_constant(Binary::Eq, stored, discriminant as u64);
                        tag = self.select(is_it, constant(Scalar::U32, position), tag);
                    }
                }
                Value::variant(ty, tag, |_, payload| Value::absent(payload))
            }
            Type::Reference(_) | Type::Pointer(_) => unreachable!("memory holds only plain data"),
        }
    }

    /// The scalars that memory holds for `value`.
    fn encode(&mut self, value: &Value, all: &mut Vec<Operand>) {
        match (value, value.field(TAG)) {
            (&Value::Scalar(a), _) if self.type_of(a) == Scalar::Bool => {
                all.push(self.convert(a, Scalar::U8))
            }
            (Value::Scalar(operand), _) => all.push(*operand),
            (Value::Record(Kind::Enum(ty), _), Some(Value::Scalar(tag))) => {
                all.extend(storage(ty).map(|scalar| self.discriminant(ty, *tag, scalar)));
            }
            _ => value.parts().iter().for_each(|part| self.encode(part, all)),
        }
    }

    /// The bits of `operand` in one or two `U32`, low ones first.
    pub(super) fn split_words(&mut self, operand: Operand) -> Vec<Operand> {
        let bits = self.reinterpret(operand, self.type_of(operand).unsigned());
        let shifts = (0..self.type_of(bits).bits()).step_by(32);
        let word = |shift| {
            let shifted = self.with_constant(Binary::Shr, bits, shift);
            self.convert(shifted, Scalar::U32)
        };
        shifts.map(word).collect()
    }

    /// The `ty` that starts at the lowest bit of `words`.
    pub(super) fn join_words(&mut self, words: &[Operand], ty: Scalar) -> Operand {
        let mut bits = self.convert(words[0], ty.unsigned());
        if ty.bits() == 64 {
            let high = self.convert(words[1], Scalar::U64);
            let high = self.with_constant(Binary::Shl, high, 32_u32);
            bits = self.binary(Binary::Or, bits, high);
        }
        self.reinterpret(bits, ty)
    }

    /// One load, as each thread executes it.
    pub(super) fn emit_load(
        &mut self,
        types: &[Scalar],
        space: AddressSpace,
        address: Operand,
        ordering: Option<Ordering>,
    ) -> Vec<Operand> {
        let results: Vec<_> = types.iter().map(|ty| self.new_value(*ty)).collect();
        self.emit(Statement::Load { results: results.clone(), space, address, ordering });
        results.into_iter().map(Operand::Value).collect()
    }

    pub(super) fn load_memory(&mut self, location: &Location) -> Flow<Value> {
        let mut scalars = Vec::new();
        for group in accesses(location) {
            let address = self.advance(location.address, usize_constant(group[0].offset), 1);
            if let [leaf] = group[..] {
                scalars.push((
                    leaf.position,
                    self.emit_load(&[leaf.ty], location.space, address, None)[0],
                ));
                continue;
            }
            let bytes: usize = group.iter().map(|leaf| leaf.bytes()).sum();
            let words = self.emit_load(
                &vec![Scalar::U32; bytes / WORD_BYTES],
                location.space,
                address,
                None,
            );
            for leaf in &group {
                let offset = leaf.offset - group[0].offset;
                let mut words = words[offset / WORD_BYTES..].to_vec();
                words[0] =
                    self.with_constant(Binary::Shr, words[0], (offset % WORD_BYTES * 8) as u32);
                scalars.push((leaf.position, self.join_words(&words, leaf.ty)));
            }
        }
        if location.space != AddressSpace::ReadOnly && !scalars.is_empty() {
            self.after_read();
        }
        scalars.sort_by_key(|(position, _)| *position);
        let mut scalars = scalars.into_iter();
        Ok(self.decode(&location.ty, &mut |_| scalars.next().expect("a scalar for each leaf").1))
    }

    pub(super) fn store_memory(&mut self, location: &Location, value: &Value) -> Flow<()> {
        let mut scalars = Vec::new();
        self.encode(value, &mut scalars);
        let store = |this: &mut Self| {
            for group in accesses(location) {
                let address = this.advance(location.address, usize_constant(group[0].offset), 1);
                let values = match group[..] {
                    [leaf] => vec![scalars[leaf.position]],
                    _ => this.pack_words(&group, &scalars),
                };
                this.emit(Statement::Store {
                    values,
                    space: location.space,
                    address,
                    ordering: None,
                });
            }
            Ok(Value::unit())
        };
        self.effect(store).map(drop)
    }

    fn pack_words(&mut self, group: &[Leaf], scalars: &[Operand]) -> Vec<Operand> {
        let mut words: Vec<Operand> = Vec::new();
        for leaf in group {
            let own = self.split_words(scalars[leaf.position]);
            match (words.last_mut(), leaf.offset % WORD_BYTES) {
                (Some(word), byte @ 1..) => {
                    let shifted = self.with_constant(Binary::Shl, own[0], byte as u32 * 8);
                    *word = self.binary(Binary::Or, *word, shifted);
                }
                _ => words.extend(own),
            }
        }
        words
    }

    fn pointer(&self, value: &Value) -> Flow<(AddressSpace, Operand)> {
        match value {
            Value::Pointer(space, address) => Ok((*space, *address)),
            _ => self.refuse("a view is used that may not be there"),
        }
    }

    fn location(&self, pointer: &Value, ty: Type, align: usize) -> Flow<Value> {
        let (space, address) = self.pointer(pointer)?;
        Ok(Value::reference(Place::Memory(Location { space, address, ty, align })))
    }
}

/// `pointer.add(count)`, for elements of this size.
pub(crate) fn offset(lowerer: &mut Lowerer, arguments: &[Value], bytes: usize) -> Flow<Value> {
    let ((space, address), count) =
        (lowerer.pointer(&arguments[0])?, lowerer.scalar(&arguments[1])?);
    Ok(Value::Pointer(space, lowerer.advance(address, count, bytes)))
}

/// `&*pointer`, at an address that `align` divides.
pub(crate) fn deref<T: DeviceType>(
    lowerer: &mut Lowerer,
    arguments: &[Value],
    align: usize,
) -> Flow<Value> {
    lowerer.location(&arguments[0], T::device_type(), align)
}

/// The pointer to a device address.
pub(crate) fn from_address(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    Ok(Value::Pointer(AddressSpace::Global, lowerer.scalar(&arguments[0])?))
}

/// `pointer.addr()`.
pub(crate) fn address(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let (_, address) = lowerer.pointer(&arguments[0])?;
    Ok(Value::Scalar(lowerer.convert(address, Scalar::U64)))
}

pub(crate) fn atomic_load<T: DeviceType>(
    lowerer: &mut Lowerer,
    arguments: &[Value],
    ordering: Ordering,
) -> Flow<Value> {
    let (space, address) = lowerer.pointer(&arguments[0])?;
    lowerer.effect(|this| {
        Ok(Value::unpack(&T::device_type(), &mut |ty| {
            let bits = this.emit_load(&[ty.unsigned()], space, address, Some(ordering))[0];
            this.reinterpret(bits, ty)
        }))
    })
}

pub(crate) fn atomic_store(
    lowerer: &mut Lowerer,
    arguments: &[Value],
    ordering: Ordering,
) -> Flow<Value> {
    let ((space, address), value) =
        (lowerer.pointer(&arguments[0])?, lowerer.scalar(&arguments[1])?);
    let bits = lowerer.reinterpret(value, lowerer.type_of(value).unsigned());
    lowerer.effect(|this| {
        this.emit(Statement::Store {
            values: vec![bits],
            space,
            address,
            ordering: Some(ordering),
        });
        Ok(Value::unit())
    })
}

/// A read-modify-write that takes the pointer and the operand.
pub(crate) fn atomic(
    lowerer: &mut Lowerer,
    arguments: &[Value],
    op: AtomicOp,
    ordering: Ordering,
) -> Flow<Value> {
    let ((space, address), value) =
        (lowerer.pointer(&arguments[0])?, lowerer.scalar(&arguments[1])?);
    lowerer.effect(|this| {
        let result = this.new_value(this.type_of(value));
        this.emit(Statement::Atomic { result: Some(result), op, space, address, value, ordering });
        Ok(Value::Scalar(Operand::Value(result)))
    })
}

/// Takes the pointer, the expected integer and the new one.
pub(crate) fn compare_exchange(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let op = AtomicOp::CompareExchange(lowerer.scalar(&arguments[1])?);
    atomic(lowerer, &[arguments[0].clone(), arguments[2].clone()], op, Ordering::Relaxed)
}
