//! One kernel: a few variables from the input, statements, and a digest of the variables.

use fastrand::Rng;

use crate::scope::{Generator, Kind, Scope};
use crate::team::{Group, OWN, TILE};
use crate::types::{FLOATS, INTEGERS, Type, list};

/// Roughly how many operations each part of a kernel has.
const FUEL_PER_STATEMENT: i32 = 6;
const STATEMENTS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Function,
    /// A `kernel!` with captures.
    Closure,
    Team,
}

pub struct Case {
    pub seed: u64,
    pub form: Form,
    /// Text between two `¤` is only in device code, and between two `§` only in plain Rust.
    text: String,
}

/// `text` without what stands between two `dropped`, and without the marks `kept`.
fn select(text: &str, kept: char, dropped: char) -> String {
    text.split(dropped).step_by(2).collect::<String>().replace(kept, "")
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let form = match seed % 20 {
            19 => Form::Team,
            1 | 6 | 11 | 16 => Form::Closure,
            _ => Form::Function,
        };
        let mut rng = Rng::with_seed(seed);
        let palette = palette(&mut rng, form);
        let mut generator = Generator { rng, palette, fuel: 0, scope: Scope::default() };
        Self { seed, form, text: generator.case(seed, form) }
    }

    pub fn device_code(&self) -> String {
        select(&self.text, '¤', '§')
    }

    pub fn plain_rust(&self) -> String {
        select(&self.text, '§', '¤')
    }
}

/// Two numbers, and one or two types that are made of them.
fn palette(rng: &mut Rng, form: Form) -> Vec<Type> {
    let integer = |rng: &mut Rng| Type::Integer(INTEGERS[rng.usize(..INTEGERS.len())]);
    // Only plain Rust tells where floats may differ, and teams have no plain form.
    let second = match form != Form::Team && rng.u8(..5) < 2 {
        true => Type::Float(FLOATS[rng.usize(..FLOATS.len())]),
        false => integer(rng),
    };
    let mut types = vec![integer(rng), second];
    for _ in 0..rng.u8(1..3) {
        let part = Box::new(types[rng.usize(..types.len())].clone());
        types.push(match rng.u8(..12) {
            0 => Type::Bool,
            1 => Type::Level,
            2..4 => Type::Tuple(vec![*part, types[0].clone()]),
            4..7 => Type::Array(part, rng.usize(1..4)),
            7..9 => Type::Option(part),
            9 => Type::Pair(part),
            _ => Type::Choice(part),
        });
    }
    types
}

impl Generator {
    fn case(&mut self, seed: u64, form: Form) -> String {
        let helper = if self.one_in(4) { self.helper(seed) } else { String::new() };
        let name = format!("pub fn case_{seed}");
        helper
            + &match form {
                Form::Function => {
                    format!("¤#[device]¤ {name}(input: Input) -> Output {{\n{} }}\n", self.body())
                }
                Form::Closure => {
                    let ty = self.any_type();
                    let value = ty.literal(&mut self.rng);
                    let (capture, body) = (self.declare(&ty, Kind::Value, false), self.body());
                    format!(
                        "{name}(§input: Input§) -> ¤impl Kernel<(Input,), Output = ¤Output¤>¤ {{\n\
                         let {capture} = {value};\n\
                         ¤kernel!¤(|input: Input| -> Output {{\n{body} }})§(input)§ }}\n"
                    )
                }
                Form::Team => {
                    self.declare_as("own", &OWN, Kind::Private, true);
                    self.declare_as("tile", &TILE, Kind::Scratch, true);
                    self.scope.group = Some(Group::Team);
                    format!(
                        "#[device] {name}(input: Input, team: Team, own: &mut Own, \
                         tile: &mut Tile) -> Output {{\n{} }}\n",
                        self.body()
                    )
                }
            }
    }

    /// A function that changes its caller's variable.
    fn helper(&mut self, seed: u64) -> String {
        let [target, parameter, result] = [(); 3].map(|()| self.any_type());
        let name = format!("helper_{seed}").leak();
        let body = self.scoped(|this| {
            this.declare_as("double", &parameter, Kind::Value, false);
            this.declare_as("this", &target, Kind::Reference, true);
            (this.scope.result, this.fuel) = (Some(result.clone()), FUEL_PER_STATEMENT / 2);
            let statement = this.statement();
            this.fuel = FUEL_PER_STATEMENT / 2;
            statement + &this.expression(&result)
        });
        let text = format!(
            "¤#[device]¤ fn {name}(double: {parameter}, this: &mut {target}) -> {result} {{\n\
             {body} }}\n"
        );
        self.declare_as(name, &result, Kind::Function(target, parameter), false);
        text
    }

    fn body(&mut self) -> String {
        let (mut text, mut names) = (String::new(), Vec::new());
        let types = [0, 1, self.palette.len() - 1].map(|at| self.palette[at].clone());
        for (at, ty) in types.iter().enumerate() {
            let value = match ty {
                _ if at == 2 => self.operation(ty),
                Type::Float(name) if ty.is_half() => {
                    format!("{name}::from_f32(§watch§(input.x as f32))")
                }
                Type::Float(_) => format!("§watch§(input.x as {ty})"),
                _ => format!("input.{} as {ty}", ["a", "b"][at]),
            };
            let name = self.name(&names);
            names.push(name);
            self.declare_as(name, ty, Kind::Value, true);
            text += &format!("let mut {name} = {value};\n");
        }
        // No other array has four elements, so `jump` knows this one.
        self.scope.result = Some(Type::Array(Box::new(Type::Integer("u64")), 4));
        for _ in 0..STATEMENTS {
            self.fuel = FUEL_PER_STATEMENT;
            text += &self.scoped(|this| match this.phase() {
                Some(phase) => phase + "\n",
                None => format!("{{ {} }}\n", this.statements().trim_end()),
            });
        }
        self.fuel = FUEL_PER_STATEMENT;
        let helper = self.scope.variables.iter().find(|v| matches!(v.kind, Kind::Function(..)));
        let call = helper.cloned().and_then(|helper| self.call(&helper.ty));
        let ty = self.any_type();
        let last = call.unwrap_or_else(|| self.operation(&ty));
        let values = [last].into_iter().chain(names.into_iter().map(String::from));
        text + &format!("[{}]", list(values.map(|value| format!("§watch§({value}).digest()"))))
    }
}
