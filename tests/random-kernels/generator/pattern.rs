//! Patterns, and the forms that test them.

use crate::scope::{Generator, Kind};
use crate::types::{Type, list};

/// How one pattern's names bind.
struct Bindings {
    kind: Kind,
    names: Vec<&'static str>,
}

/// The refutable and other shapes of `ty`, with `@` for each part, and the types of those parts.
fn shapes(ty: &Type) -> Vec<(String, Vec<Type>)> {
    let shape =
        |text: &str, part: &Type| (text.into(), vec![part.clone(); text.matches('@').count()]);
    let holes = |count| list(vec!["@".into(); count]);
    match ty {
        Type::Tuple(parts) => vec![
            (format!("({})", holes(parts.len())), parts.clone()),
            shape("(.., @)", &parts[parts.len() - 1]),
        ],
        Type::Array(part, len) => {
            [&format!("[{}]", holes(*len)), "[@, ..]", "[.., @]"].map(|s| shape(s, part)).into()
        }
        Type::Option(part) => ["Some(@)", "Some(@)", "None"].map(|s| shape(s, part)).into(),
        Type::Pair(part) => vec![shape("Pair { r#do: @, first: @ }", part)],
        Type::Choice(part) => vec![
            shape("Choice::Nothing", part),
            shape("Choice::One(@)", part),
            shape("Choice::Two { low: @, high: @, .. }", part),
            ("Choice::Two { count: @, .. }".into(), vec![Type::Integer("u8")]),
        ],
        _ => vec![],
    }
}

/// Patterns for `ty` with one `@` and nothing else to test, and the type at the `@`.
fn routes(ty: &Type) -> Vec<(String, Type)> {
    let mut all = vec![("@".to_string(), ty.clone())];
    for (text, parts) in shapes(ty) {
        for (chosen, part) in parts.iter().enumerate() {
            for (inner, ty) in routes(part) {
                all.push((join(&text, |at| if at == chosen { &inner } else { "_" }.into()), ty));
            }
        }
    }
    all
}

fn join(shape: &str, mut part: impl FnMut(usize) -> String) -> String {
    let mut pieces = shape.split('@');
    let start = pieces.next().unwrap_or_default().to_string();
    pieces.enumerate().fold(start, |text, (at, piece)| text + &part(at) + piece)
}

impl Generator {
    /// A pattern for `ty`, whose names come into scope. They are references if `kind` says so.
    pub fn pattern(&mut self, ty: &Type, kind: Kind) -> String {
        self.test(ty, &mut Bindings { kind, names: Vec::new() })
    }

    fn bind(&mut self, ty: &Type, bindings: &mut Bindings) -> String {
        let name = self.name(&bindings.names);
        bindings.names.push(name);
        let is_mut = bindings.kind == Kind::Value && self.one_in(3);
        self.declare_as(name, ty, bindings.kind.clone(), is_mut || bindings.kind != Kind::Value);
        format!("{}{name}", if is_mut { "mut " } else { "" })
    }

    fn test(&mut self, ty: &Type, bindings: &mut Bindings) -> String {
        let Some((shape, parts)) = self.rng.choice(shapes(ty)) else {
            return match self.rng.u8(..5) {
                0 => format!("({} | {})", self.constant(ty), self.constant(ty)),
                1 => format!("{} @ ({})", self.bind(ty, bindings), self.constant(ty)),
                _ => format!("({})", self.constant(ty)),
            };
        };
        if self.one_in(4) {
            // Alternatives that bind one name, and may both match.
            let mut routes = routes(ty);
            let (first, bound) = self.pick(&routes[1..]);
            routes.retain(|(_, ty)| *ty == bound);
            let (second, name) = (self.pick(&routes).0, self.bind(&bound, bindings));
            return format!("({first} | {second})").replace('@', &name);
        }
        join(&shape, |at| match self.rng.u8(..6) {
            0 => "_".into(),
            1..4 if bindings.names.len() < 4 => self.bind(&parts[at], bindings),
            _ => self.test(&parts[at], bindings),
        })
    }

    fn constant(&mut self, ty: &Type) -> String {
        match ty {
            Type::Integer(name) => {
                let (a, b) = (ty.integer(&mut self.rng), ty.integer(&mut self.rng));
                let (low, high) = (a.min(b), a.max(b));
                match self.rng.u8(..6) {
                    0 => format!("{low}..={high}"),
                    1 if low < high => format!("{low}..{high}"),
                    2 => format!("{a}.."),
                    3 => format!("{name}::MIN..={a}"),
                    _ => a.to_string(),
                }
            }
            Type::Float(_) if ty.is_half() => "_".into(),
            Type::Float(_) => self.pick(&["0.0", "-1.0", "0.1..", "..-0.0", "-2.5..=3.0"]).into(),
            _ => ty.literal(&mut self.rng),
        }
    }

    /// What is matched: a copy, or a mutable borrow that lasts for the rest of the scope.
    fn subject(&mut self) -> (String, Type, Kind) {
        if let Some(place) = self.place(true, |_| true).filter(|_| self.one_in(3)) {
            let text = format!("&mut {}", self.spell(&place));
            self.lend(place.variable);
            return (text, place.ty, Kind::Reference);
        }
        let (mut ty, other) = (self.any_type(), self.any_type());
        let template = match self.rng.u8(..3) {
            0 => "({ $T })",
            1 => "($T, $T)",
            _ => "($T, $A)",
        };
        let text = self.fill(template, &ty, &other);
        if template.contains(',') {
            ty = Type::Tuple(vec![ty.clone(), if template.contains('A') { other } else { ty }]);
        }
        (text, ty, Kind::Value)
    }

    /// Sometimes a guard. It may change any variable but those from `first_bound` on.
    fn guard(&mut self, first_bound: usize) -> String {
        if !self.rng.bool() {
            return String::new();
        }
        self.scoped(|this| {
            this.scope.variables[first_bound..].iter_mut().for_each(|v| v.is_mutable = false);
            format!(" if {}", this.operation(&Type::Bool))
        })
    }

    /// A `match` whose arms `body` writes.
    pub fn choice(&mut self, body: impl Fn(&mut Self) -> String) -> String {
        self.scoped(|this| {
            let (subject, ty, kind) = this.subject();
            let first_bound = this.scope.variables.len();
            let arm = |this: &mut Self| {
                let pattern = this.pattern(&ty, kind.clone());
                format!("{pattern}{} => {{ {} }}\n", this.guard(first_bound), body(this))
            };
            let arms: String = (0..this.rng.u8(1..4)).map(|_| this.scoped(arm)).collect();
            format!("match {subject} {{\n{arms}_ => {{ {} }} }}", body(this))
        })
    }

    pub fn if_let(&mut self, body: impl Fn(&mut Self) -> String) -> String {
        let (test, then) = self.scoped(|this| {
            let mut test = this.let_test();
            while this.one_in(3) {
                let next = if this.rng.bool() { this.let_test() } else { this.condition() };
                test = format!("{test} && {next}");
            }
            (test, body(this))
        });
        format!("if {test} {{ {then} }} else {{ {} }}", self.scoped(body))
    }

    fn let_test(&mut self) -> String {
        let (subject, ty, kind) = self.subject();
        format!("let {} = {subject}", self.pattern(&ty, kind))
    }

    pub fn let_else(&mut self) -> String {
        let ty = self.any_type();
        let rest = self.fill("($T) else { $J }", &ty, &ty);
        format!("let {} = {rest};", self.pattern(&ty, Kind::Value))
    }

    pub fn matches(&mut self, ty: &Type) -> String {
        let subject = self.expression(ty);
        self.frozen(|this| {
            let pattern = this.pattern(ty, Kind::Value);
            format!("matches!({subject}, {pattern}{})", this.guard(0))
        })
    }
}
