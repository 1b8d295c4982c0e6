//! Expressions, with the operators and precedence of GNU as.

use crate::{Cursor, Result, Symbols};

const MAX_DEPTH: u32 = 64;

/// `plus - minus + number`, of which the first two are names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub(crate) plus: Option<u32>,
    pub(crate) minus: Option<u32>,
    pub(crate) number: i64,
}

impl Value {
    pub(crate) fn number(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    pub(crate) fn name(name: u32) -> Self {
        Self { plus: Some(name), ..Self::default() }
    }

    pub(crate) fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, number: self.number.wrapping_neg() }
    }

    pub fn constant(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.number)
    }

    fn known(self) -> Result<i64> {
        self.constant().ok_or_else(|| "a constant is expected".to_owned())
    }
}

/// Each with its precedence. None comes after one that it starts with.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1), ("&&", 2), ("<<", 6), (">>", 6),
    ("==", 3), ("!=", 3), ("<>", 3), ("<=", 3), (">=", 3), ("<", 3), (">", 3),
    ("+", 4), ("-", 4), ("|", 5), ("&", 5), ("^", 5), ("*", 6), ("/", 6), ("%", 6),
];

fn apply(operator: &str, left: i64, right: i64) -> Result<i64> {
    let truth = |holds: bool| -i64::from(holds);
    let amount = u32::try_from(right).unwrap_or(u32::MAX);
    Ok(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "<<" => left.unbounded_shl(amount),
        ">>" => (left as u64).unbounded_shr(amount) as i64,
        "==" => truth(left == right),
        "!=" | "<>" => truth(left != right),
        "<=" => truth(left <= right),
        ">=" => truth(left >= right),
        "<" => truth(left < right),
        ">" => truth(left > right),
        "|" => left | right,
        "&" => left & right,
        "^" => left ^ right,
        "*" => left.wrapping_mul(right),
        _ if right == 0 => return Err("it divides by zero".to_owned()),
        "/" => left.wrapping_div(right),
        _ => left.wrapping_rem(right),
    })
}

impl Symbols {
    pub fn expression(&mut self, cursor: &mut Cursor<'_>) -> Result<Value> {
        self.operators_above(0, cursor, 0)
    }

    /// The value of a text that is one expression.
    pub(crate) fn evaluate(&mut self, text: &str) -> Result<Value> {
        let mut cursor = Cursor(text);
        let value = self.expression(&mut cursor)?;
        cursor.end().map(|()| value)
    }

    pub fn constant(&mut self, text: &str) -> Result<i64> {
        self.evaluate(text)?.known()
    }

    fn operators_above(&mut self, floor: u8, cursor: &mut Cursor<'_>, depth: u32) -> Result<Value> {
        let mut left = self.primary(cursor, depth + 1)?;
        loop {
            cursor.peek();
            let next = OPERATORS.iter().find(|operator| cursor.0.starts_with(operator.0));
            let Some(&(operator, precedence)) = next.filter(|operator| operator.1 > floor) else { return Ok(left) };
            cursor.eat(operator);
            let right = self.operators_above(precedence, cursor, depth + 1)?;
            left = match operator {
                "+" => self.sum(left, right)?,
                "-" => self.sum(left, right.negated())?,
                _ => Value::number(apply(operator, left.known()?, right.known()?)?),
            };
        }
    }

    fn primary(&mut self, cursor: &mut Cursor<'_>, depth: u32) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err("an expression is nested too deeply".to_owned());
        }
        if let Some(sign) = ["-", "+", "~", "!"].into_iter().find(|sign| cursor.eat(sign)) {
            let value = self.primary(cursor, depth + 1)?;
            return Ok(match sign {
                "-" => value.negated(),
                "+" => value,
                "~" => Value::number(!value.known()?),
                _ => Value::number((value.known()? == 0).into()),
            });
        }
        if cursor.eat("(") {
            let value = self.operators_above(0, cursor, depth)?;
            return if cursor.eat(")") { Ok(value) } else { Err("`)` is expected".to_owned()) };
        }
        if cursor.eat("'") {
            let character = cursor.character()?;
            cursor.eat("'");
            return Ok(Value::number(character.into()));
        }
        if cursor.peek().is_some_and(|first| first.is_ascii_digit()) {
            let (mut word, mut ahead) = (cursor.word().to_ascii_lowercase(), *cursor);
            // LLVM takes `2 f` for `2f`, and Rust's macros write it so.
            if let direction @ ("f" | "b") = ahead.name() {
                (word, *cursor) = (word + direction, ahead);
            }
            return self.numeral(&word);
        }
        match cursor.name() {
            "" => Err("an expression is expected".to_owned()),
            name => self.look_up(name),
        }
    }

    fn numeral(&mut self, word: &str) -> Result<Value> {
        if let Some(Ok(label)) = word.strip_suffix(['b', 'f']).map(str::parse) {
            return self.numbered_label(label, word.ends_with('f'));
        }
        let digits = word.trim_end_matches(['u', 'l']);
        let (digits, radix) = match digits.as_bytes() {
            [b'0', b'x', ..] => (&digits[2..], 16),
            [b'0', b'b', ..] => (&digits[2..], 2),
            [b'0', ..] => (digits, 8),
            _ => (digits, 10),
        };
        let number = u64::from_str_radix(digits, radix).map_err(|_| format!("{word:.40} is not a 64-bit number"))?;
        Ok(Value::number(number as i64))
    }
}
