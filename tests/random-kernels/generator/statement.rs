//! Statements and jumps.

use crate::scope::{Generator, Kind};
use crate::types::Type;

const MESSAGES: [&str; 4] =
    [r#""plain""#, r#""a \"quote\" */ // \\""#, r#""größe\n#error %s %n""#, r##"r#"R"(??/)""#"##];

impl Generator {
    pub fn statements(&mut self) -> String {
        let mut text = self.statement();
        while self.fuel > 0 && self.one_in(3) {
            text += &self.statement();
        }
        text
    }

    pub fn statement(&mut self) -> String {
        self.fuel -= 1;
        let special = if self.fuel > 0 { self.compound() } else { None };
        let text = special.or_else(|| self.assignment());
        text.unwrap_or_else(|| self.declaration()) + "\n"
    }

    fn declaration(&mut self) -> String {
        let ty = self.any_type();
        let value = self.expression(&ty);
        let is_mutable = self.rng.bool();
        let name = self.declare(&ty, Kind::Value, is_mutable);
        format!("let {}{name} = {value};", if is_mutable { "mut " } else { "" })
    }

    #[rustfmt::skip]
    fn assignment(&mut self) -> Option<String> {
        let place = self.place(true, |_| true)?;
        let target = self.spell(&place);
        let templates: &[&str] = match &place.ty {
            _ if self.one_in(4) => &["= $T"],
            Type::Integer(_) => &["+= $T", "+= $T", "-= $T", "*= $T", "^= $T", "|= $T", "&= $T", "<<= $I", ">>= $I", "$_/= $T | 1", "$_%= $T"],
            Type::Float("f32" | "f64") => &["+= $T", "-= $T", "*= $T"],
            Type::Bool => &["^= $T", "|= $T", "&= $T"],
            _ => &["= $T"],
        };
        let target = match place.ty {
            Type::Float(_) => format!("§*watch_place(&mut §{target}§)§"),
            _ => target,
        };
        Some(format!("{target} {};", self.fill_any(templates, &place.ty, &place.ty)))
    }

    /// A statement that holds others or borrows, if the scope has what it needs.
    fn compound(&mut self) -> Option<String> {
        if self.rng.bool() && self.scope.group.is_some() {
            return self.phase();
        }
        let ty = self.any_type();
        Some(match self.rng.u8(..26) {
            0..2 => self.fill_any(&["if $B { $S }", "if $B { $S } else { $S }"], &ty, &ty),
            2..4 => self.fill("if $B { $J }", &ty, &ty),
            4 => self.choice(Self::statements) + ";",
            5 => self.if_let(Self::statements),
            6 => self.let_else(),
            7..10 => self.for_loop(),
            10 => self.endless_loop(None) + ";",
            11 => self.while_loop(),
            12..15 => return self.scoped(Self::borrow),
            15 => self.named_closure(),
            16 => {
                let message = self.pick(&MESSAGES);
                self.fill(&format!("assert!($B || $B, {message});"), &ty, &ty)
            }
            17 => {
                let (a, b) = (self.place(true, |_| true)?, self.place(true, |_| true)?);
                let targets = format!("({}, {})", self.spell(&a), self.spell(&b));
                format!("{targets} = {};", self.fill("($T, $A)", &a.ty, &b.ty))
            }
            18 => {
                let value = self.fill("if $B { late = $T } else { $S late = $T }", &ty, &ty);
                let name = self.declare(&ty, Kind::Value, false);
                format!("let {name} = {{ let late; {value} late }};")
            }
            19 => self.declaration(),
            _ => return None,
        })
    }

    /// Changes a place through a reference.
    #[rustfmt::skip]
    fn borrow(&mut self) -> Option<String> {
        let first = self.place(true, |_| true)?;
        let (ty, a) = (&first.ty, self.spell(&first));
        self.lend(first.variable);
        let second = self.place(true, |found| found == ty).map(|second| {
            let b = self.spell(&second);
            self.lend(second.variable);
            b
        });
        let reference = match (ty, second, self.rng.u8(..3)) {
            (_, Some(b), 0) => return Some(format!("std::mem::swap(&mut {a}, &mut {b});")),
            (_, Some(b), 1) if self.rng.bool() => format!("{{ let mut aim = &mut {a}; if {} {{ aim = &mut {b} }} aim }}", self.condition()),
            (_, Some(b), 1) => format!("either(&mut {a}, &mut {b}, {})", self.condition()),
            (_, Some(b), _) => format!("if {} {{ &mut {a} }} else {{ &mut {b} }}", self.condition()),
            (Type::Pair(_), _, 0) => format!("(&mut {a}).flip()"),
            (Type::Array(..), _, 0) => return Some(a + &self.fill_any(&["$_.swap($Z, 0);", ".reverse();"], ty, ty)),
            (Type::Option(part), _, 0) => return Some(self.scoped(|this| {
                let name = this.declare(part, Kind::Value, false);
                let label = this.enter(true, None);
                format!("{label}: while let Some({name}) = {a}.take() {{ {} }}", this.statements())
            })),
            (Type::Array(part, _), _, 1) => {
                let items = self.pick(&["iter_mut()", "iter_mut().rev()", "iter_mut().step_by(2)"]);
                let (name, label) = (self.declare(part, Kind::Reference, true), self.enter(true, None));
                return Some(format!("{label}: for {name} in {a}.{items} {{ {} }}", self.statements()));
            }
            _ => format!("&mut {a}"),
        };
        let name = self.declare(ty, Kind::Reference, true);
        Some(format!("{{ let {name} = {reference}; {} }}", self.statements()))
    }

    /// A closure that copies what it names, which may then change.
    fn named_closure(&mut self) -> String {
        let (parameter, result) = (self.any_type(), self.any_type());
        let closure = self.frozen(|this| {
            this.scope.variables.iter_mut().for_each(|v| v.is_lent |= v.kind != Kind::Value);
            this.scope.group = None;
            this.closure(&[&parameter], &result)
        });
        let name = self.declare(&result, Kind::Closure(parameter), false);
        let between = self.scoped(Self::statement);
        let call = self.call(&result).unwrap_or_else(|| self.expression(&result));
        let value = self.declare(&result, Kind::Value, false);
        format!("let {name} = move {closure};\n{{ {between} }} let {value} = {call};")
    }

    /// An expression that does not come back.
    pub fn jump(&mut self) -> String {
        let (count, result) = (self.scope.jumps.len(), self.scope.result.clone());
        if count == 0 || self.one_in(5) {
            return match result.filter(|_| !self.one_in(6)) {
                Some(ty @ Type::Array(_, 4)) => self.fill("return [$I as u64; 4]", &ty, &ty),
                Some(ty) => format!("return {}", self.expression(&ty)),
                None => format!("panic!({})", self.pick(&MESSAGES)),
            };
        }
        let position = self.rng.usize(..count);
        let jump = self.scope.jumps[position].clone();
        let is_innermost = jump.is_loop && position == count - 1;
        let label = if is_innermost && self.rng.bool() { "" } else { jump.label };
        match jump.value {
            _ if jump.is_loop && self.rng.bool() => format!("continue {label}"),
            Some(ty) => format!("break {label} {}", self.expression(&ty)),
            None => format!("break {label}"),
        }
    }
}
