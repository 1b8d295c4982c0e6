//! Cuts text into statements, and expands macros, repetitions and conditions.

use crate::cursor::quoted_length;
use crate::{Assembler, Cursor, Result, split_operands};

const MAX_DEPTH: u32 = 64;
const MAX_STEPS: u32 = 1 << 22;
const MAX_STATEMENT_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(crate) struct Macro {
    /// Each with its default.
    parameters: Vec<(String, String)>,
    /// Whether the last parameter takes all remaining arguments.
    is_variadic: bool,
    body: Vec<String>,
}

/// The statements without comments. A label is a statement of its own.
fn statements(text: &str) -> Vec<String> {
    let (mut all, mut line, mut rest) = (Vec::new(), String::new(), text);
    let mut end =
        |line: &mut String| all.extend(Some(std::mem::take(line).trim().to_owned()).filter(|own| !own.is_empty()));
    while let Some(next) = rest.chars().next() {
        let mut length = quoted_length(rest.as_bytes()).unwrap_or(next.len_utf8());
        if rest.starts_with("//") || next == '#' && line.trim().is_empty() {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if let Some(comment) = rest.strip_prefix("/*") {
            length = comment.find("*/").map_or(rest.len(), |end| end + 4);
            line.push(' ');
        } else if matches!(next, '\n' | ';') {
            end(&mut line);
        } else {
            line.push_str(&rest[..length]);
            let mut cursor = Cursor(&line);
            if next == ':' && !cursor.name().is_empty() && cursor.0 == ":" {
                end(&mut line);
            }
        }
        rest = &rest[length..];
    }
    end(&mut line);
    all
}

/// The first word in lower case, and the rest.
fn head(statement: &str) -> (String, &str) {
    let mut cursor = Cursor(statement);
    (cursor.name().to_ascii_lowercase(), cursor.0.trim())
}

/// The position of the first statement that closes or divides the open block.
fn block_end(statements: &[String], opens: fn(&str) -> bool, close: &str, dividers: &[&str]) -> Result<usize> {
    let mut depth = 0;
    let ends = |statement: &String| {
        let word = head(statement).0;
        depth += i32::from(opens(&word)) - i32::from(word == close);
        depth < 0 || depth == 0 && dividers.contains(&&*word)
    };
    statements.iter().position(ends).ok_or_else(|| format!("{close} is missing"))
}

fn substitute(statement: &str, values: &[(&str, &str)], out: &mut String) -> Result<()> {
    let mut parts = statement.split('\\');
    out.push_str(parts.next().unwrap_or_default());
    for part in parts {
        let word = ["@", "()"].into_iter().find(|own| part.starts_with(own)).unwrap_or_else(|| Cursor(part).word());
        match values.iter().find(|value| value.0 == word && part.starts_with(word)) {
            Some((_, value)) => out.extend([value, &part[word.len()..]]),
            None => out.extend(["\\", part]),
        }
        if out.len() > MAX_STATEMENT_BYTES {
            return Err("a macro expands to too much".to_owned());
        }
    }
    out.push('\n');
    Ok(())
}

/// The arguments of a macro, which commas or else spaces separate.
fn arguments(text: &str) -> Vec<&str> {
    let is_simple = !text.contains(|next| ",\"()[]{}+-*/<>&|".contains(next));
    if is_simple { text.split_whitespace().collect() } else { split_operands(text) }
}

impl Assembler {
    pub(crate) fn source(&mut self, text: &str) -> Result<()> {
        self.run(&statements(text), 0)
    }

    fn run(&mut self, mut statements: &[String], depth: u32) -> Result<()> {
        self.advance();
        if depth > MAX_DEPTH || self.symbols.position.step > MAX_STEPS {
            return Err("macros or repetitions expand to too much".to_owned());
        }
        while let [statement, later @ ..] = statements {
            self.advance();
            let (word, rest) = head(statement);
            statements = match &*word {
                ".macro" => self.define_macro(rest, later)?,
                ".rept" | ".irp" | ".irpc" => self.repeat(&word, rest, later, depth)?,
                _ if word.starts_with(".if") && rest != ":" => self.choose(&word, rest, later, depth)?,
                _ if rest != ":" && self.macros.contains_key(&word) => {
                    self.invoke(&word, rest, depth).map(|()| later)?
                }
                _ => self.plain(statement, &word, rest).map(|()| later).map_err(|error| blame(statement, &error))?,
            };
        }
        Ok(())
    }

    fn plain(&mut self, statement: &str, word: &str, rest: &str) -> Result<()> {
        let name = Cursor(statement).name();
        if rest == ":" {
            self.symbols.define_label(name)
        } else if let Some(value) = rest.strip_prefix('=') {
            let value = self.symbols.evaluate(value)?;
            self.symbols.assign(name, value)
        } else if let (directive, register) = head(rest)
            && directive == ".req"
        {
            self.register_names.add(name, register);
            Ok(())
        } else if word.starts_with('.') {
            self.directive(word, &split_operands(rest))
        } else {
            self.instruction(statement)
        }
    }

    fn expand(&mut self, body: &[String], values: &[(&str, &str)], depth: u32) -> Result<()> {
        let (mut text, step) = (String::new(), self.symbols.position.step.to_string());
        let values = [values, &[("()", ""), ("@", &step)]].concat();
        body.iter().try_for_each(|statement| substitute(statement, &values, &mut text))?;
        self.run(&statements(&text), depth + 1)
    }

    fn define_macro<'a>(&mut self, header: &str, later: &'a [String]) -> Result<&'a [String]> {
        let end = block_end(later, |word| word == ".macro", ".endm", &[])?;
        let (name, list) = head(header);
        let parameters = list.split([',', ' ', '\t']).filter(|word| !word.is_empty()).map(|word| {
            (Cursor(word).word().to_owned(), word.split_once('=').map_or("", |(_, default)| default).to_owned())
        });
        let (parameters, body) = (parameters.collect(), later[..end].to_vec());
        self.macros.insert(name, Macro { parameters, is_variadic: list.ends_with(":vararg"), body });
        Ok(&later[end + 1..])
    }

    fn invoke(&mut self, name: &str, list: &str, depth: u32) -> Result<()> {
        let Macro { parameters, is_variadic, body } = self.macros[name].clone();
        let mut values: Vec<(&str, &str)> = parameters.iter().map(|(name, default)| (&**name, &**default)).collect();
        let given = arguments(list);
        let remaining = given.get(values.len().saturating_sub(1)..).unwrap_or_default().join(", ");
        for (index, argument) in given.iter().enumerate() {
            let named = argument
                .split_once('=')
                .and_then(|(key, value)| Some((values.iter().position(|own| own.0 == key.trim())?, value)));
            let (index, value) = named.unwrap_or((index, argument));
            if is_variadic && index + 1 == values.len() {
                values[index].1 = &remaining;
                break;
            }
            let slot = values.get_mut(index).ok_or_else(|| format!("the macro {name} gets too many arguments"))?;
            if !value.is_empty() {
                slot.1 = value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value);
            }
        }
        self.expand(&body, &values, depth)
    }

    fn repeat<'a>(&mut self, word: &str, list: &str, later: &'a [String], depth: u32) -> Result<&'a [String]> {
        let end = block_end(later, |word| matches!(word, ".rept" | ".irp" | ".irpc"), ".endr", &[])?;
        if word == ".rept" {
            (0..self.symbols.constant(list)?).try_for_each(|_| self.run(&later[..end], depth + 1))?;
        } else {
            let mut cursor = Cursor(list);
            let name = cursor.word();
            cursor.eat(",");
            let values = if word == ".irp" { arguments(cursor.0) } else { cursor.0.trim().matches(|_| true).collect() };
            values.into_iter().try_for_each(|value| self.expand(&later[..end], &[(name, value)], depth))?;
        }
        Ok(&later[end + 1..])
    }

    fn holds(&mut self, word: &str, condition: &str) -> Result<bool> {
        let is_same = || matches!(split_operands(condition)[..], [first, second] if first == second);
        Ok(match word {
            ".else" => true,
            ".ifdef" | ".ifndef" => self.symbols.is_defined(condition) == (word == ".ifdef"),
            ".ifb" | ".ifnb" => condition.is_empty() == (word == ".ifb"),
            ".ifc" | ".ifnc" => is_same() == (word == ".ifc"),
            ".if" | ".ifne" | ".elseif" => self.symbols.constant(condition)? != 0,
            ".ifeq" => self.symbols.constant(condition)? == 0,
            ".ifgt" | ".ifle" => (self.symbols.constant(condition)? > 0) == (word == ".ifgt"),
            ".ifge" | ".iflt" => (self.symbols.constant(condition)? >= 0) == (word == ".ifge"),
            _ => return Err(format!("the directive {word} is not supported")),
        })
    }

    fn choose<'a>(
        &mut self,
        word: &str,
        condition: &'a str,
        mut later: &'a [String],
        depth: u32,
    ) -> Result<&'a [String]> {
        let (mut arm, mut taken) = ((word.to_owned(), condition), false);
        while arm.0 != ".endif" {
            let end = block_end(later, |word| word.starts_with(".if"), ".endif", &[".else", ".elseif"])?;
            if !taken && self.holds(&arm.0, arm.1)? {
                self.run(&later[..end], depth + 1)?;
                taken = true;
            }
            (arm, later) = (head(&later[end]), &later[end + 1..]);
        }
        Ok(later)
    }
}

pub(crate) fn blame(statement: &str, error: &str) -> String {
    format!("`{:.60}`: {error}", statement.replace(char::is_control, " "))
}
