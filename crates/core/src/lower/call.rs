//! Inlines functions and closures.

use std::rc::Rc;

use super::place::{Outline, Place};
use super::{Callee, Flow, Lowerer, Value};
use crate::Location;
use crate::ir::Label;
use crate::language::syntax::{
    Expr, Function, LabelIndex, Line, NoteIndex, Pattern, Target, VariableIndex,
};
use crate::language::witness::{Body, Definition, Note};

/// Calls that nest deeper than this are taken for recursion.
const MAX_CALL_DEPTH: usize = 200;

/// One inlined call.
#[derive(Clone)]
pub(super) struct Frame {
    definition: Rc<Definition>,
    syntax: &'static Function,
    /// The line that its faults are reported at, if that is its caller's.
    caller: Option<Location>,
    variables: Vec<Place>,
    /// For each enclosing loop or labelled block, where `break` and `continue` go.
    pub jumps: Vec<(LabelIndex, Label, Label)>,
    pub exit: Option<Label>,
}

/// A closure and the variables that it sees.
pub(crate) struct Closure {
    frame: Frame,
    parameters: &'static [Pattern],
    body: &'static Expr,
}

impl Frame {
    pub(super) fn note(&self, note: NoteIndex) -> &Note {
        let Body::Function(_, notes) = &self.definition.body else {
            unreachable!("an intrinsic's frame")
        };
        &notes[note as usize]
    }

    pub(super) fn variable(&self, variable: VariableIndex) -> Place {
        self.variables[variable as usize].clone()
    }

    pub(super) fn bind(&mut self, variable: VariableIndex, place: Place) {
        self.variables[variable as usize] = place;
    }

    fn location(&self, line: Line) -> Location {
        self.caller.unwrap_or(Location { file: self.syntax.file, line })
    }
}

impl Lowerer {
    /// Makes `line` of `frame` the one that faults and refusals name.
    pub(super) fn move_to(&mut self, frame: &Frame, line: Line) {
        *self.lines.last_mut().expect("a function is being inlined") = frame.location(line);
    }

    pub(super) fn definition(&mut self, callee: Callee) -> Rc<Definition> {
        self.definitions.entry(callee as usize).or_insert_with(|| Rc::new(callee())).clone()
    }

    fn callee(&mut self, frame: &Frame, target: &Target) -> Rc<Definition> {
        let Note::Callee(callee) = frame.note(target.callee) else { unreachable!("not a callee") };
        self.definition(*callee)
    }

    pub(super) fn invocation(&mut self, frame: &mut Frame, expr: &'static Expr) -> Flow<Value> {
        let (target, arguments) = match expr {
            Expr::Call(target, arguments) => (target, self.exprs(frame, arguments)?),
            Expr::Method(target, receiver, arguments) => {
                let callee = self.callee(frame, target);
                let receiver = self.place(frame, receiver, callee.receiver_is_mutable)?;
                let mut all = vec![self.receiver(&callee, receiver)?];
                all.extend(self.exprs(frame, arguments)?);
                (target, all)
            }
            Expr::Compare(target, a, b) => {
                let places = [self.place(frame, a, false)?, self.place(frame, b, false)?];
                (target, places.map(Value::reference).into())
            }
            Expr::Update(target, a, b) => {
                let value = self.expr(frame, b)?;
                (target, vec![Value::reference(self.place(frame, a, true)?), value])
            }
            Expr::Apply(closure, arguments, line) => {
                let (closure, arguments) =
                    (self.expr(frame, closure)?, self.exprs(frame, arguments)?);
                self.move_to(frame, *line);
                return self.apply(&closure, arguments);
            }
            Expr::Closure(parameters, body, moved) => {
                let mut frame =
                    Frame { jumps: Vec::new(), exit: None, caller: None, ..frame.clone() };
                for &variable in *moved {
                    let copy = self.load(&frame.variable(variable))?;
                    frame.bind(variable, Place::Value(copy));
                }
                return Ok(Value::Closure(Rc::new(Closure { frame, parameters, body })));
            }
            _ => unreachable!("not a call"),
        };
        let callee = self.callee(frame, target);
        self.move_to(frame, target.line);
        self.call(&callee, arguments)
    }

    /// A reference to `base[index]`.
    pub(super) fn index(
        &mut self,
        frame: &mut Frame,
        target: &Target,
        base: &'static Expr,
        index: &'static Expr,
        mutable: bool,
    ) -> Flow<Value> {
        let callee = self.callee(frame, target);
        let base = self.place(frame, base, mutable)?;
        let base = self.peel(base)?;
        let index = self.expr(frame, index)?;
        self.move_to(frame, target.line);
        // The macro cannot see that a method borrows its receiver mutably, so it names `Index`.
        // That gives the same element as `IndexMut` in arrays and Granum's types, but not in all.
        if mutable && !callee.receiver_is_mutable {
            let is_array = matches!(self.outline(&base), Outline::Array(_));
            if !is_array && matches!(&callee.body, Body::Function(f, _) if !super::is_own(f.file)) {
                return self.refuse(
                    "a method modifies `a[i]` of a user's type; write `(&mut a[i]).method()`",
                );
            }
        }
        let base = self.receiver(&callee, base)?;
        self.call(&callee, vec![base, index])
    }

    /// Dereferences and borrows `place` as a method call does.
    fn receiver(&mut self, callee: &Definition, place: Place) -> Flow<Value> {
        let mut place = self.peel(place)?;
        for _ in 0..callee.receiver_depth {
            place = Place::Value(Value::reference(place));
        }
        self.load(&place)
    }

    pub(super) fn call(
        &mut self,
        callee: &Rc<Definition>,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        let syntax = match callee.body {
            Body::Intrinsic(lower) => return lower(self, &arguments),
            Body::Function(syntax, _) => syntax,
        };
        let tracks_caller = syntax.tracks_caller || callee.tracked_by_trait.contains(&syntax.name);
        let mut frame = Frame {
            definition: callee.clone(),
            syntax,
            caller: self.lines.last().copied().filter(|_| tracks_caller),
            variables: vec![Place::Value(Value::Undefined); syntax.variables as usize],
            jumps: Vec::new(),
            exit: None,
        };
        // A kernel is called with a list of its captures, in nested pairs, and a tuple.
        if let Some(captures) = syntax.captures {
            let mut list = self.peeled(&arguments[0])?;
            for &variable in captures {
                let [head, tail] = &list.parts()[..] else { unreachable!("not a pair") };
                frame.bind(variable, Place::Value(head.clone()));
                list = tail.clone();
            }
            arguments = arguments[1].parts();
        }
        self.inline(frame, syntax.parameters, &syntax.body, arguments)
    }

    /// Calls a closure.
    pub(super) fn apply(&mut self, closure: &Value, arguments: Vec<Value>) -> Flow<Value> {
        let Value::Closure(closure) = self.peeled(closure)? else {
            return self.refuse("something other than a closure of device code is called");
        };
        self.inline(closure.frame.clone(), closure.parameters, closure.body, arguments)
    }

    fn inline(
        &mut self,
        mut frame: Frame,
        parameters: &'static [Pattern],
        body: &'static Expr,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        if self.lines.len() > MAX_CALL_DEPTH {
            return self.refuse(format!("`{}` is recursive", frame.syntax.name));
        }
        self.lines.push(frame.location(frame.syntax.line));
        let result = self.scratch_scope(|this| {
            this.block(|this, exit| {
                frame.exit = Some(exit);
                for (parameter, argument) in parameters.iter().zip(arguments) {
                    this.destructure(&mut frame, parameter, Place::Value(argument))?;
                }
                this.expr(&mut frame, body)
            })
        });
        self.lines.pop();
        result
    }
}
