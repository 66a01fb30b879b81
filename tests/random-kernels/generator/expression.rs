//! Expressions of any type, and the places that they read and write.

use crate::scope::{Generator, Kind};
use crate::team::Group;
use crate::types::{Type, list};

/// A variable or a part of one.
#[derive(Clone)]
pub struct Place {
    /// Its text, with `#` and a length for each index that is still to be written.
    text: String,
    pub ty: Type,
    pub variable: usize,
}

impl Place {
    /// Adds itself and all its parts to `all`. `base` is how a part names it.
    fn collect(self, base: &str, all: &mut Vec<Self>) {
        let parts = match &self.ty {
            Type::Tuple(parts) => {
                parts.iter().enumerate().map(|(at, ty)| (format!(".{at}"), ty)).collect()
            }
            Type::Array(part, len) => vec![(format!("[#{len}]"), &**part)],
            Type::Pair(part) => ["\n.first", ".r#do", "[#2]"].map(|s| (s.into(), &**part)).into(),
            _ => vec![],
        };
        for (suffix, ty) in parts {
            let text = format!("{base}{suffix}");
            Self { text: text.clone(), ty: ty.clone(), ..self }.collect(&text, all);
        }
        all.push(self);
    }
}

impl Generator {
    pub fn place(&mut self, is_mutable: bool, fits: impl Fn(&Type) -> bool) -> Option<Place> {
        let mut all = Vec::new();
        for (variable, found) in self.visible() {
            let name = found.name;
            let text = match found.kind {
                _ if is_mutable && !found.is_mutable => continue,
                Kind::Value => name.into(),
                Kind::Reference => format!("(*{name})"),
                Kind::Private if self.scope.group == Some(Group::Lane) => format!("{name}[lane]"),
                _ => continue,
            };
            let dereferences = found.kind == Kind::Reference && self.rng.bool();
            let base = if dereferences { name.into() } else { text.clone() };
            Place { text, ty: found.ty, variable }.collect(&base, &mut all);
        }
        all.retain(|place| fits(&place.ty));
        self.rng.choice(all)
    }

    /// The text of `place`, with indices that leave its variable alone.
    pub fn spell(&mut self, place: &Place) -> String {
        self.scoped(|this| {
            this.lend(place.variable);
            let mut pieces = place.text.split("[#");
            let start = pieces.next().unwrap_or_default().to_string();
            pieces.fold(start, |text, piece| {
                let (len, rest) = piece.split_once(']').expect("an index ends");
                format!("{text}{}{rest}", this.index(len.parse().expect("a length")))
            })
        })
    }

    /// An index that is seldom out of range.
    pub fn index(&mut self, len: usize) -> String {
        if self.fuel <= 0 || self.one_in(3) {
            return format!("[{}]", self.rng.usize(..len));
        }
        self.fuel -= 1;
        let modulus = len + usize::from(self.one_in(8));
        self.fill(&format!("$_[$I as usize % {modulus}]"), &Type::Bool, &Type::Bool)
    }

    pub fn expression(&mut self, ty: &Type) -> String {
        if self.fuel <= 0 || self.one_in(3) {
            return self.leaf(ty);
        }
        self.fuel -= 1;
        // Half of the fuel is kept for what follows, or the first operand would take it all.
        let kept = self.fuel / 2;
        self.fuel -= kept;
        let special = if self.rng.u8(..5) < 2 { self.general(ty) } else { None };
        let text = special.unwrap_or_else(|| self.operation(ty));
        self.fuel += kept;
        text
    }

    fn integer_leaf(&mut self) -> String {
        let ty = self.integer_type();
        self.leaf(&ty)
    }

    fn leaf(&mut self, ty: &Type) -> String {
        match self.place(false, |found| found == ty).filter(|_| !self.one_in(6)) {
            Some(place) if ty.holds(|part| matches!(part, Type::Float(_))) => {
                format!("§watch§({})", self.spell(&place))
            }
            Some(place) => self.spell(&place),
            // Lowering would drop the branch that a literal rules out.
            None if *ty == Type::Bool && !self.one_in(8) => {
                let test = self.pick(&["& 1 == 0", "& 2 != 0", "> 2"]);
                format!("({} {test})", self.frozen(|this| this.integer_leaf()))
            }
            None => ty.literal(&mut self.rng),
        }
    }

    /// What is particular to `ty`.
    #[rustfmt::skip]
    pub fn operation(&mut self, ty: &Type) -> String {
        let (templates, part): (&[&str], &Type) = match ty {
            Type::Bool => return self.condition(),
            Type::Integer(_) => return self.integer(ty),
            Type::Float(_) => return self.float(ty),
            Type::Level => (&["Level::of($I as i8)"], ty),
            Type::Tuple(parts) => return format!("({})", list(parts.iter().map(|part| self.expression(part)))),
            Type::Array(part, len) => return match self.rng.u8(..4) {
                0 => format!("[{}; {len}]", self.expression(part)),
                1 if self.rng.bool() => self.fill("$T.map($E)", ty, part),
                1 => self.fill(&format!("std::array::from_fn::<_, {len}, _>($F)"), part, &Type::Integer("usize")),
                _ => format!("[{}]", list((0..*len).map(|_| self.expression(part)))),
            },
            Type::Option(part) if self.one_in(4) => return self.fill_any(&["$T.map($E)", "$T.map_or($T, $F)"], ty, part),
            Type::Option(part) if self.one_in(4) => return self.fill("$B.then($G)", part, part),
            Type::Option(part) => (&["Some($A)", "$B.then_some($A)", "$T.or($T)", "$T.and_then($F)"], part),
            Type::Pair(part) if matches!(**part, Type::Integer(_)) && self.rng.bool() => (&["($T + $T)", "($T $_/ $A)"], part),
            Type::Pair(part) => (&["(Pair { r#do: $A, first: $A })", "(Pair { first: $A, ..$T })", "Pair::new($A, $A)"], part),
            Type::Choice(part) => (&["Choice::One($A)", "(Choice::Two { high: $A, low: $A, count: $I as u8 })", "Choice::of($I as u8, $A)"], part),
        };
        self.fill_any(templates, ty, part)
    }

    /// A form that gives a value of any type, if the scope has what it needs.
    fn general(&mut self, ty: &Type) -> Option<String> {
        if self.rng.bool() && self.scope.group.is_some() {
            return self.team_expression(ty);
        }
        let (other, option) = (self.any_type(), Type::Option(Box::new(ty.clone())));
        Some(match self.rng.u8(..18) {
            0..2 => self.fill("(if $B { $T } else { $T })", ty, ty),
            2..4 => self.fill("({ $S $T })", ty, ty),
            4 => self.fill("(if $B { $J } else { $T })", ty, ty),
            5..7 => format!("({})", self.choice(|this| this.expression(ty))),
            7 => format!("({})", self.if_let(|this| this.expression(ty))),
            8 => self.scoped(|this| {
                let label = this.enter(false, Some(ty));
                let template = format!("({label}: {{ if $B {{ break {label} $T }} $S $T }})");
                this.fill(&template, ty, ty)
            }),
            9 => self.endless_loop(Some(ty)),
            10 => self.fill_any(&["apply($A, $F)", "($f)($a)", "[$T, $T, $T]$_[$Z]"], ty, &other),
            11 if matches!(self.scope.result, Some(Type::Option(_))) => {
                self.fill("$A?", ty, &option)
            }
            11 => {
                let forms = ["$A.unwrap_or($T)", "$A.unwrap_or_else($G)", "$A$_.unwrap()"];
                self.fill_any(&forms, ty, &option)
            }
            12 => {
                let (items, item) = self.frozen(Self::iterator);
                let start = self.frozen(|this| this.expression(ty));
                format!("{items}.fold({start}, {})", self.frozen(|t| t.closure(&[ty, &item], ty)))
            }
            13 => self.fill(
                "({ let both = ($T, $T); *(if $B { &both.0 } else { &both.1 }) })",
                ty,
                ty,
            ),
            14 => {
                let place = self.place(true, |found| found == ty)?;
                let target = self.spell(&place);
                self.scoped(|this| {
                    this.lend(place.variable);
                    format!("§watch§(std::mem::replace(&mut {target}, {}))", this.expression(ty))
                })
            }
            _ => return self.call(ty),
        })
    }

    pub fn call(&mut self, ty: &Type) -> Option<String> {
        let callees = self.visible().into_iter().map(|(_, variable)| variable);
        let is_callee = |kind: &Kind| matches!(kind, Kind::Closure(_) | Kind::Function(..));
        let callees: Vec<_> = callees.filter(|v| v.ty == *ty && is_callee(&v.kind)).collect();
        let callee = self.rng.choice(callees)?;
        let arguments = match &callee.kind {
            Kind::Closure(parameter) => self.expression(parameter),
            Kind::Function(target, parameter) => {
                let place = self.place(true, |found| found == target)?;
                format!("{}, &mut {}", self.expression(parameter), self.spell(&place))
            }
            _ => unreachable!("not a callee"),
        };
        Some(format!("{}({arguments})", callee.name))
    }
}
