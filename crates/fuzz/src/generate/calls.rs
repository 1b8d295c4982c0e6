//! Calls with many and mixed arguments: direct, indirect, in tail position, and with structures.

use std::fmt::Write;
use std::mem;

use super::builder::{Builder, Function, Value};
use super::memory::Area;
use super::ssa::Variable;
use super::types::{Type, int};
use crate::subject::Target;

const ROWS: [&str; 4] = ["%in", "%out", "%same", "%counters"];

/// How one argument is passed.
enum Parameter {
    Plain(Type, &'static str),
    Structure(Vec<Type>),
    /// A pointer to 16 bytes, or to a copy of them.
    Window(Type, &'static str),
}

struct Signature {
    convention: &'static str,
    /// More than one are a structure.
    results: Vec<Type>,
    extension: &'static str,
    parameters: Vec<Parameter>,
}

fn structure(members: &[Type]) -> String {
    format!("{{ {} }}", members.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

impl Signature {
    fn result(&self) -> String {
        match self.results[..] {
            [] => "void".into(),
            [one] => one.to_string(),
            _ => structure(&self.results),
        }
    }

    /// What a definition and a call have in common, given each parameter's name or value.
    fn text(&self, callee: &str, rows: String, names: &[String]) -> String {
        let list = self.parameters.iter().zip(names).map(|(parameter, name)| match parameter {
            Parameter::Plain(ty, attribute) | Parameter::Window(ty, attribute) => format!("{ty} {attribute}{name}, "),
            Parameter::Structure(members) => format!("{} {name}, ", structure(members)),
        });
        format!("{}{}{} {callee}({}{rows})", self.convention, self.extension, self.result(), list.collect::<String>())
    }
}

impl Builder<'_> {
    pub fn row_list(&self) -> String {
        ROWS.map(|name| self.row(name).to_string()).join(", ")
    }

    fn passed_type(&mut self) -> Type {
        match self.rng.u32(..12) {
            0 => {
                let draws = [Type::any_integer, Type::any_float, Type::any_integer_vector, Type::any_float_vector];
                let draw = self.pick(&draws);
                self.any_type(draw)
            }
            1..5 => self.common_type(),
            _ => self.any_value().ty,
        }
    }

    fn extension(&mut self, ty: Type) -> &'static str {
        if [1, 8, 16].map(int).contains(&ty) { self.pick(&["", "signext ", "zeroext "]) } else { "" }
    }

    fn signature(&mut self, results: Vec<Type>) -> Signature {
        let parameters = (0..self.pick(&[0, 1, 2, 3, 5, 10, 20])).map(|_| match self.rng.u32(..12) {
            0 => Parameter::Structure((0..self.rng.u32(1..5)).map(|_| self.common_type()).collect()),
            1 if self.subject.target == Target::Amdgpu => Parameter::Plain(self.pick(&[int(32), int(64)]), "inreg "),
            _ => {
                let ty = self.passed_type();
                Parameter::Plain(ty, self.extension(ty))
            }
        });
        let parameters = parameters.collect();
        let extension = if let [one] = results[..] { self.extension(one) } else { "" };
        Signature { convention: self.pick(&["", "", "fastcc "]), results, extension, parameters }
    }

    fn pack(&mut self, members: &[Type]) -> String {
        members.iter().enumerate().fold("poison".into(), |whole, (index, &ty)| {
            let member = self.operand(ty);
            self.untyped(format!("insertvalue {} {whole}, {member}, {index}", structure(members)))
        })
    }

    fn unpack(&mut self, members: &[Type], name: &str) -> Vec<Value> {
        let member = |(index, &ty)| self.emit(ty, format!("extractvalue {} {name}, {index}", structure(members)));
        members.iter().enumerate().map(member).collect()
    }

    fn arguments(&mut self, signature: &Signature, window: Option<&Value>) -> Vec<String> {
        let argument = |parameter: &Parameter| match *parameter {
            // A scalar register holds one value for all lanes, and only an input is sure to be the same in them.
            Parameter::Plain(ty, "inreg ") => self.uniformly(true, |b| b.input(ty)).name,
            Parameter::Plain(ty, _) => self.operand(ty).name,
            Parameter::Structure(ref members) => self.pack(members),
            Parameter::Window(..) => window.map_or_else(String::new, |window| window.name.clone()),
        };
        signature.parameters.iter().map(argument).collect()
    }

    /// Writes a function that does a little, shows all its arguments, and gives its name.
    fn callee(&mut self, signature: &Signature, depth: u32) -> String {
        let caller = mem::replace(&mut self.f, Function { block: "entry".into(), ..Function::default() });
        let (name, was_divergent) = (self.fresh_global(), mem::replace(&mut self.is_divergent, true));
        let names: Vec<_> = signature.parameters.iter().map(|_| self.fresh("%p")).collect();
        for (parameter, name) in signature.parameters.iter().zip(names.clone()) {
            let values = match *parameter {
                Parameter::Plain(ty, _) => vec![Value { ty, name }],
                Parameter::Structure(ref members) => self.unpack(members, &name),
                Parameter::Window(ty, _) => {
                    self.f.areas.push(Area { is_private: true, ..Area::new(Value { ty, name }, 16) });
                    Vec::new()
                }
            };
            let variables = values.into_iter().map(|value| Variable { value, is_uniform: false, is_assignable: true });
            self.f.flow.variables.extend(variables);
        }
        if !self.f.areas.is_empty() {
            self.access();
        }
        self.statements(depth + 2);
        self.output_variables();
        let result = if self.one_in(4) {
            let mut next = self.signature(signature.results.clone());
            (next.convention, next.extension) = (signature.convention, signature.extension);
            let (callee, arguments) = (self.callee(&next, 4), self.arguments(&next, None));
            self.invoke("tail call", &next, &callee, &arguments)
        } else {
            match signature.results[..] {
                [] => String::new(),
                [one] => self.variable(one).name,
                _ => self.pack(&signature.results),
            }
        };
        self.line(format!("ret {} {result}", signature.result()));
        let (head, linkage) = (signature.text(&name, self.row_list(), &names), self.pick(&["internal ", ""]));
        let body = mem::replace(&mut self.f, caller).text(|| false);
        writeln!(self.globals, "define {linkage}{head} noinline {} {{\n{body}}}", self.style.attributes).unwrap();
        self.is_divergent = was_divergent;
        name
    }

    fn invoke(&mut self, instruction: &str, signature: &Signature, callee: &str, arguments: &[String]) -> String {
        let call = format!("{instruction} {}", signature.text(callee, self.row_list(), arguments));
        if !signature.results.is_empty() {
            return self.untyped(call);
        }
        self.line(call);
        String::new()
    }

    pub fn call(&mut self, depth: u32) {
        let results = (0..self.pick(&[0, 1, 1, 1, 1, 2, 5])).map(|_| self.passed_type()).collect();
        let mut signature = self.signature(results);
        let window = (!self.f.areas.is_empty() && self.rng.bool()).then(|| {
            let area = self.area(true);
            let can_copy = !self.subject.is_gpu() || area.is_private && area.start.name.starts_with("%slot");
            let attribute = if can_copy && self.rng.bool() { "byval([4 x i32]) align 16 " } else { "" };
            let position = self.rng.usize(..=signature.parameters.len());
            signature.parameters.insert(position, Parameter::Window(area.start.ty, attribute));
            self.place(&area, 16, 16)
        });
        let mut callee = self.callee(&signature, depth);
        if self.one_in(5) {
            let (other, is_uniform) = (self.callee(&signature, depth), self.one_in(3));
            let holds = self.uniformly(is_uniform, |b| b.variable(int(1)));
            callee = self.untyped(format!("select {holds}, ptr {callee}, ptr {other}"));
        }
        let arguments = self.arguments(&signature, window.as_ref());
        let name = self.invoke("call", &signature, &callee, &arguments);
        let results = match signature.results[..] {
            [ty] => vec![Value { ty, name }],
            _ => self.unpack(&signature.results, &name),
        };
        results.iter().for_each(|result| self.keep(result));
    }
}
