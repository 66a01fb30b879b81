//! Iterators and loops. Every loop ends within a few iterations.

use crate::scope::{Generator, Kind};
use crate::types::Type;

impl Generator {
    /// An iterator and the type of its items.
    pub fn iterator(&mut self) -> (String, Type) {
        let (text, item) = self.harmless_iterator();
        if self.fuel <= 0 || !self.one_in(4) {
            return (text, item);
        }
        let mapped = self.any_type();
        (text + &self.fill(".map($f)", &mapped, &item), mapped)
    }

    /// One whose closures cannot fault, since it is open whether they run for items that are dropped.
    fn harmless_iterator(&mut self) -> (String, Type) {
        let array = self.type_where(|ty| matches!(ty, Type::Array(..))).filter(|_| self.one_in(3));
        let (mut text, mut item, mut has_len) = match &array {
            Some(ty @ Type::Array(part, _)) => {
                (self.fill("$T.iter().copied()", ty, ty), (**part).clone(), true)
            }
            _ => {
                let ty = self.integer_type();
                let ranges = [
                    "(0..$Z as $N)",
                    "(1_$N..4)",
                    "(($T & 3)..($T & 7))",
                    "(($N::MAX - ($T & 3))..=$N::MAX)",
                    "($N::MIN..=($N::MIN + ($T & 3)))",
                ];
                let has_len = matches!(ty, Type::Integer("i8" | "u8" | "i16" | "u16"));
                (self.fill_any(&ranges, &ty, &ty), ty, has_len)
            }
        };
        // Most adaptors can be reversed only if what they adapt knows its length.
        let mut is_reversible = true;
        while self.fuel > 0 && self.rng.bool() {
            self.fuel -= 1;
            match self.rng.u8(..7) {
                0..2 if is_reversible => {
                    text += ".rev()";
                    continue;
                }
                0..3 => {
                    let (mapped, fuel) = (self.any_type(), std::mem::take(&mut self.fuel));
                    text += &self.fill(".map($f)", &mapped, &item);
                    (item, self.fuel) = (mapped, fuel);
                    continue;
                }
                3 => {
                    text += ".enumerate()";
                    item = Type::Tuple(vec![Type::Integer("usize"), item]);
                }
                4 => {
                    let (other, partner) = self.harmless_iterator();
                    text += &format!(".zip({other})");
                    (item, has_len) = (Type::Tuple(vec![item, partner]), false);
                }
                _ => {
                    let adaptors = ["$_.step_by($Z)", ".step_by(2)", ".skip($Z)", ".take($Z)"];
                    text += &self.fill_any(&adaptors, &item, &item);
                }
            }
            is_reversible &= has_len;
        }
        (text, item)
    }

    pub fn for_loop(&mut self) -> String {
        self.scoped(|this| {
            let before = this.scope.clone();
            let (items, item) = this.frozen(Self::iterator);
            // These borrow the variables that they name, so the body gets copies to change.
            let borrows = items.contains(".map(") || items.contains(".iter()");
            if borrows {
                this.freeze();
            }
            let changed = before.variables.iter().rposition(|v| borrows && v.is_mutable);
            if let Some(at) = changed.filter(|&at| !items.contains(before.variables[at].name)) {
                this.scope.variables[at].is_mutable = true;
            }
            let unroll = items.starts_with("(1_") && !items.contains(").") && this.rng.bool();
            let (name, label) = (this.declare(&item, Kind::Value, false), this.enter(true, None));
            let attribute = if unroll { "¤#[unroll]¤ " } else { "" };
            format!("{attribute}{label}: for {name} in {items} {{\n{} }}", this.statements())
        })
    }

    pub fn endless_loop(&mut self, value: Option<&Type>) -> String {
        self.scoped(|this| {
            let label = this.enter(true, value);
            let (ty, result) = value.map_or((&Type::Bool, ""), |ty| (ty, "$L"));
            let early = if value.is_some() { "if $B { break $T }" } else { "" };
            let template = format!(
                "({{ let mut turns = 0_u8; {label}: loop {{ turns += 1; \
                 if turns > 3 {{ break {result} }} $S {early} }} }})"
            );
            this.fill(&template, ty, ty)
        })
    }

    pub fn while_loop(&mut self) -> String {
        self.scoped(|this| {
            let label = this.enter(true, None);
            // A jump in a condition needs a label, and this one has none.
            let jumps = std::mem::take(&mut this.scope.jumps);
            let condition = this.condition();
            this.scope.jumps = jumps;
            let body = this.statements();
            format!(
                "{{ let mut turns = 0_u8; {label}: while turns < 3 && {condition} {{ turns += 1; \
                 {body} }} }}"
            )
        })
    }
}
