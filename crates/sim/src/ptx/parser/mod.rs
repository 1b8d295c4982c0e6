//! Parses a module's directives and its functions' bodies.

mod operand;
mod variable;

use super::lexer::{Class, Token, tokenize};
use super::syntax::{Alias, Function, Module, Operand, Scope, Space, Statement, Symbol, Variable};
use crate::Error;

/// Bounds the time that looking a name up can take.
const MAX_SCOPE_DEPTH: usize = 64;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    position: usize,
}

pub fn parse(text: &str) -> Result<Module<'_>, Error> {
    let mut parser = Parser { text, tokens: tokenize(text)?, position: 0 };
    if !parser.eat(".version") {
        return Err(parser.expected("PTX, which starts with `.version`"));
    }
    parser.take(Class::Number, "a version")?;
    let mut module = Module { address_bits: 32, variables: Vec::new(), functions: Vec::new(), aliases: Vec::new() };
    while parser.peek().class != Class::End {
        parser.module_directive(&mut module)?;
    }
    Ok(module)
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.position]
    }

    fn next_is(&self, text: &str) -> bool {
        self.tokens.get(self.position + 1).is_some_and(|token| token.text == text)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.class != Class::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.peek().line, message)
    }

    fn expected(&self, what: &str) -> Error {
        self.error(match self.peek() {
            Token { class: Class::End, .. } => format!("expected {what}, but the file ends"),
            Token { text, .. } => format!("expected {what}, but found `{text:.40}`"),
        })
    }

    fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn take(&mut self, class: Class, what: &str) -> Result<&'a str, Error> {
        if self.peek().class == class { Ok(self.advance().text) } else { Err(self.expected(what)) }
    }

    fn name(&mut self) -> Result<&'a str, Error> {
        self.take(Class::Word, "a name")
    }

    /// One or more items with commas between them.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items, and then `close`.
    fn list<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let items = if self.peek().text == close { Vec::new() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    fn skip_past(&mut self, text: &str) -> Result<(), Error> {
        while self.peek().text != text && self.advance().class != Class::End {}
        self.expect(text)
    }

    /// Skips a directive that does not change what code does, if there is one.
    fn skip_annotation(&mut self) -> Result<bool, Error> {
        let Token { text, line, .. } = self.peek();
        match text {
            ".file" | ".loc" => while self.peek().line == line && self.advance().class != Class::End {},
            ".pragma" => self.skip_past(";")?,
            ".section" => self.skip_past("}")?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn module_directive(&mut self, module: &mut Module<'a>) -> Result<(), Error> {
        let line = self.peek().line;
        if self.eat(".target") {
            self.separated(Self::name)?;
        } else if self.eat(".address_size") {
            module.address_bits = match self.integer()? {
                bits @ (32 | 64) => bits as u32,
                _ => return Err(Error::at(line, "the address size must be 32 or 64")),
            };
        } else if self.eat(".alias") {
            let name = self.name()?;
            self.expect(",")?;
            module.aliases.push(Alias { line, name, target: self.name()? });
            self.expect(";")?;
        } else if !self.skip_annotation()? {
            let external = self.linkage();
            if matches!(self.peek().text, ".entry" | ".func") {
                module.functions.push(self.function()?);
            } else if matches!(self.peek().text, ".global" | ".const" | ".shared") {
                module.variables.extend(self.variables(external)?);
            } else {
                return Err(self.expected("a function, or a global, constant or shared variable"));
            }
        }
        Ok(())
    }

    /// Gives whether the linkage is `.extern`.
    fn linkage(&mut self) -> bool {
        [".extern", ".visible", ".weak", ".common"].iter().position(|word| self.eat(word)) == Some(0)
    }

    fn parameters(&mut self) -> Result<Vec<Variable<'a>>, Error> {
        if self.eat("(") { self.list(")", Self::parameter) } else { Ok(Vec::new()) }
    }

    fn function(&mut self) -> Result<Function<'a>, Error> {
        let Token { text, line, .. } = self.advance();
        if self.eat(".attribute") {
            self.skip_attribute()?;
        }
        let kernel = text == ".entry";
        let results = if kernel { Vec::new() } else { self.parameters()? };
        let mut function = Function { name: self.name()?, line, kernel, ..Function::default() };
        let parameters = self.parameters()?;
        (function.result_count, function.parameter_count) = (results.len(), parameters.len());
        function.scopes.push(Scope::default());
        for variable in results.into_iter().chain(parameters) {
            if kernel && variable.space != Space::Parameter {
                return Err(Error::at(variable.line, "a kernel's parameters must be in `.param`"));
            }
            declare(&mut function, 0, variable)?;
        }
        while self.peek().class == Class::Directive {
            self.function_directive(&mut function)?;
        }
        if !self.eat(";") {
            self.body(&mut function)?;
        }
        Ok(function)
    }

    fn function_directive(&mut self, function: &mut Function<'a>) -> Result<(), Error> {
        if self.skip_annotation()? {
            return Ok(());
        }
        let Token { text, line, .. } = self.advance();
        let numbers = if self.peek().class == Class::Number { self.separated(Self::integer)? } else { Vec::new() };
        let extents = [0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1));
        match text {
            ".maxntid" => function.max_threads = Some(extents),
            ".reqntid" => function.required_threads = Some(extents),
            ".reqnctapercluster" if extents == [1; 3] => {}
            ".noreturn" | ".maxnreg" | ".minnctapersm" | ".maxnctapersm" | ".maxclusterrank" | ".explicitcluster" => {}
            _ => return Err(Error::at(line, format!("the directive `{text}` is not supported"))),
        }
        Ok(())
    }

    fn body(&mut self, function: &mut Function<'a>) -> Result<(), Error> {
        let mut open = Vec::new();
        loop {
            let (token, scope) = (self.peek(), open.last().copied().unwrap_or(0));
            if self.eat("{") {
                if open.len() == MAX_SCOPE_DEPTH {
                    return Err(self.error(format!("braces are nested more than {MAX_SCOPE_DEPTH} deep")));
                }
                open.push(function.scopes.len());
                function.scopes.push(Scope { parent: Some(scope), ..Scope::default() });
            } else if open.is_empty() {
                return Err(self.expected("`{` or `;`"));
            } else if self.eat("}") {
                open.pop();
                if open.is_empty() {
                    let Token { text, line, .. } = token;
                    let end = Statement { line, text, scope, guard: None, mnemonic: "ret", operands: Vec::new() };
                    function.statements.push(end);
                    return Ok(());
                }
            } else if token.class == Class::Directive {
                if !self.skip_annotation()? {
                    let external = self.linkage();
                    self.variables(external)?
                        .into_iter()
                        .try_for_each(|variable| declare(function, scope, variable))?;
                }
            } else if token.class == Class::Word && self.next_is(":") {
                self.position += 2;
                let symbol = self.labelled(function.statements.len())?;
                if function.scopes[scope].symbols.insert(token.text, symbol).is_some() {
                    return Err(Error::at(token.line, format!("`{}` is defined twice", token.text)));
                }
            } else if !self.eat(";") {
                function.statements.push(self.statement(scope)?);
            }
        }
    }

    fn labelled(&mut self, next_statement: usize) -> Result<Symbol<'a>, Error> {
        if self.eat(".branchtargets") {
            Ok(Symbol::Targets(self.list(";", Self::name)?))
        } else if self.eat(".callprototype") || self.eat(".calltargets") {
            self.skip_past(";").map(|()| Symbol::Prototype)
        } else {
            Ok(Symbol::Label(next_statement))
        }
    }

    fn statement(&mut self, scope: usize) -> Result<Statement<'a>, Error> {
        let Token { line, offset, .. } = self.peek();
        let mut guard = None;
        if self.eat("@") {
            guard = Some(if self.eat("!") { Operand::Not(self.value()?) } else { Operand::Value(self.value()?) });
        }
        let mnemonic = self.take(Class::Word, "an instruction")?;
        let operands = self.list(";", Self::operand)?;
        let text = &self.text[offset..self.tokens[self.position - 1].offset];
        Ok(Statement { line, text, scope, guard, mnemonic, operands })
    }
}

fn declare<'a>(function: &mut Function<'a>, scope: usize, variable: Variable<'a>) -> Result<(), Error> {
    let (scope, index) = (&mut function.scopes[scope], function.variables.len());
    let repeated = match variable.range {
        Some(_) => scope.ranges.insert(variable.name, index).is_some(),
        None => scope.symbols.insert(variable.name, Symbol::Variable(index)).is_some(),
    };
    if repeated && variable.name != "_" {
        return Err(Error::at(variable.line, format!("`{}` is defined twice", variable.name)));
    }
    function.variables.push(variable);
    Ok(())
}
