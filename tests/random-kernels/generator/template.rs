//! Fills the holes of a piece of code, from left to right.
//!
//! | hole | what fills it |
//! |---|---|
//! | `$T`, `$A` | an expression of the template's first or second type |
//! | `$t`, `$a` | the same, changing no variable, as something is borrowed |
//! | `$N`, `$M` | the name of the first or second type |
//! | `$B`, `$I`, `$U` | a `bool`, any integer, a `u32` |
//! | `$Z` | a small `usize` |
//! | `$L` | a literal of the first type |
//! | `$F`, `$f` | a closure from the second type to the first, that may or may not change variables |
//! | `$E` | a closure from the second type to itself |
//! | `$P` | a closure from the second type to `bool` |
//! | `$G` | a closure from nothing to the first type |
//! | `$S` | statements |
//! | `$J` | a jump or a panic |
//! | `$_` | sometimes a new line, which changes the line of a fault |
//!
//! Text between two `§` is only in the plain copy, where it notes what devices need not agree on.

use crate::scope::{Generator, Kind, Scope};
use crate::types::{Type, list};

impl Generator {
    pub fn fill(&mut self, template: &str, first: &Type, second: &Type) -> String {
        let (mut pieces, mut blocks) = (template.split('$'), Vec::new());
        let mut text = self.follow(pieces.next().unwrap_or_default(), &mut blocks).to_string();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "T" => self.expression(first),
                "A" => self.expression(second),
                "t" => self.frozen(|this| this.expression(first)),
                "a" => self.frozen(|this| this.expression(second)),
                "N" => first.to_string(),
                "M" => second.to_string(),
                "B" => self.expression(&Type::Bool),
                "I" => self.any_integer(),
                "U" => format!("({} as u32)", self.any_integer()),
                "Z" if self.rng.bool() => format!("({} as usize & 3)", self.any_integer()),
                "Z" => format!("{}_usize", self.rng.u8(..4)),
                "L" => first.literal(&mut self.rng),
                "F" => self.closure(&[second], first),
                "f" => self.frozen(|this| this.closure(&[second], first)),
                "E" => self.closure(&[second], second),
                "P" => self.closure(&[second], &Type::Bool),
                "G" => self.closure(&[], first),
                "S" => self.statements(),
                "J" => self.jump(),
                "_" => if self.one_in(3) { "\n" } else { "" }.into(),
                _ => unreachable!("no such hole in {template}"),
            };
            text += self.follow(rest, &mut blocks);
        }
        text
    }

    /// Opens and closes a scope at each of the braces in `text`.
    fn follow<'a>(&mut self, text: &'a str, blocks: &mut Vec<Scope>) -> &'a str {
        for character in text.chars() {
            match character {
                '{' => blocks.push(self.scope.clone()),
                '}' => self.scope = blocks.pop().expect("braces match"),
                _ => {}
            }
        }
        text
    }

    /// Fills one of `templates`.
    pub fn fill_any(&mut self, templates: &[&str], first: &Type, second: &Type) -> String {
        let template = self.pick(templates);
        self.fill(template, first, second)
    }

    pub fn any_integer(&mut self) -> String {
        let ty = self.integer_type();
        self.expression(&ty)
    }

    pub fn closure(&mut self, parameters: &[&Type], result: &Type) -> String {
        self.scoped(|this| {
            this.enter_closure(Some(result));
            let mut names = Vec::new();
            let parameters = list(parameters.iter().map(|ty| {
                let name = this.name(&names);
                names.push(name);
                this.declare_as(name, ty, Kind::Value, true);
                format!("mut {name}: {ty}")
            }));
            format!("|{parameters}| -> {result} {{ {} }}", this.expression(result))
        })
    }
}
