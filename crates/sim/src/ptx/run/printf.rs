//! C's `printf` formats.

/// Bounds the text that one conversion can ask for.
const MAX_FIELD: usize = 1 << 14;

/// The values after the format, and the memory that they point into.
pub trait Arguments {
    fn pointer_size(&self) -> usize;
    fn next(&mut self, size: usize) -> Result<u64, String>;
    fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, String>;
}

#[derive(Default)]
struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    integer_bytes: usize,
    letter: u8,
}

/// Gives the text, and the number of values that it took.
pub fn format(mut rest: &[u8], arguments: &mut impl Arguments) -> Result<(Vec<u8>, u64), String> {
    let (mut text, mut count) = (Vec::new(), 0);
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' || eat(&mut rest, b"%") {
            text.push(byte);
        } else {
            text.extend(Conversion::parse(&mut rest, arguments)?.apply(arguments)?);
            count += 1;
        }
    }
    Ok((text, count))
}

fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|tail| *rest = tail).is_some()
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| wanted(byte)).count());
    taken
}

fn field_size(rest: &mut &[u8], arguments: &mut impl Arguments) -> Result<i32, String> {
    let size = if eat(rest, b"*") {
        arguments.next(4)? as i32
    } else {
        let digits = take_while(rest, u8::is_ascii_digit).iter();
        digits.fold(0i32, |size, digit| size.saturating_mul(10).saturating_add((digit - b'0').into()))
    };
    if size.unsigned_abs() as usize <= MAX_FIELD {
        Ok(size)
    } else {
        Err(format!("a printf field is wider than {MAX_FIELD}"))
    }
}

/// The digits and the exponent of a finite number in scientific notation.
fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().unwrap_or(0))
}

/// The digits and the binary exponent of a finite number for `%a`.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, i32) {
    let exponent = if value == 0.0 { 0 } else { (value.to_bits() >> 52).max(1) as i32 - 1023 };
    let kept = precision.unwrap_or(13).min(13);
    let scaled = (value * 2f64.powi(-exponent / 2) * 2f64.powi(-exponent - -exponent / 2) * 16f64.powi(kept as i32))
        .round_ties_even();
    let mut digits = format!("{:01$x}", scaled as u64, kept + 1);
    digits.insert(1, '.');
    match precision {
        Some(precision) => digits.push_str(&"0".repeat(precision - kept)),
        None => digits.truncate(digits.trim_end_matches('0').len()),
    }
    (digits.trim_end_matches('.').into(), exponent)
}

impl Conversion {
    fn parse(rest: &mut &[u8], arguments: &mut impl Arguments) -> Result<Self, String> {
        let mut flags = take_while(rest, |byte| b"-+ #0".contains(byte)).to_vec();
        let width = field_size(rest, arguments)?;
        flags.extend((width < 0).then_some(b'-'));
        let precision = if eat(rest, b".") { usize::try_from(field_size(rest, arguments)?).ok() } else { None };
        let integer_bytes = match take_while(rest, |byte| b"hlzjt".contains(byte)) {
            b"hh" => 1,
            b"h" => 2,
            b"" => 4,
            b"ll" | b"j" => 8,
            _ => arguments.pointer_size(),
        };
        let letter = *rest.split_off_first().ok_or("the printf format ends inside a conversion")?;
        Ok(Self { flags, width: width.unsigned_abs() as usize, precision, integer_bytes, letter })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        [(negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")].iter().find(|it| it.0).map_or("", |it| it.1)
    }

    fn apply(&self, arguments: &mut impl Arguments) -> Result<Vec<u8>, String> {
        let mut text = match self.letter {
            b'c' => return Ok(self.pad("", &[arguments.next(4)? as u8], false)),
            b's' => {
                let string = match arguments.next(arguments.pointer_size())? {
                    0 => b"(null)".to_vec(),
                    address => arguments.string(address, self.precision.unwrap_or(usize::MAX))?,
                };
                return Ok(self.pad("", &string, false));
            }
            b'p' => self.pad("0x", format!("{:x}", arguments.next(arguments.pointer_size())?).as_bytes(), false),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => self.integer(arguments.next(self.integer_bytes.max(4))?),
            letter if b"fFeEgGaA".contains(&letter) => self.float(f64::from_bits(arguments.next(8)?)),
            letter => return Err(format!("printf has no conversion `%{}`", letter.escape_ascii())),
        };
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        Ok(text)
    }

    fn integer(&self, raw: u64) -> Vec<u8> {
        let unused = 64 - 8 * self.integer_bytes;
        let (unsigned, signed) = (raw << unused >> unused, (raw << unused) as i64 >> unused);
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            _ => (if self.has(b'#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let digits = digits.trim_start_matches('0');
        let least = self.precision.unwrap_or(1).max(digits.len() + usize::from(self.letter == b'o' && self.has(b'#')));
        self.pad(prefix, format!("{digits:0>least$}").as_bytes(), self.precision.is_none())
    }

    fn float(&self, signed: f64) -> Vec<u8> {
        let (sign, value, precision) =
            (self.sign(signed.is_sign_negative()), signed.abs(), self.precision.unwrap_or(6));
        if !value.is_finite() {
            return self.pad(sign, if value.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let with_exponent = |(digits, exponent): (String, i32)| (digits, format!("e{exponent:+03}"));
        let letter = self.letter.to_ascii_lowercase();
        let (mut digits, suffix) = match letter {
            b'f' => (format!("{value:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(value, precision)),
            b'a' => {
                let (digits, exponent) = hexadecimal(value, self.precision);
                (digits, format!("p{exponent:+}"))
            }
            _ => match scientific(value, precision.max(1) - 1) {
                (_, exponent) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    (format!("{value:.0$}", (precision.max(1) as i32 - 1 - exponent) as usize), String::new())
                }
                parts => with_exponent(parts),
            },
        };
        match (self.has(b'#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if letter == b'g' => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len())
            }
            _ => {}
        }
        self.pad(&format!("{sign}{}", if letter == b'a' { "0x" } else { "" }), (digits + &suffix).as_bytes(), true)
    }

    fn pad(&self, prefix: &str, body: &[u8], zeros_allowed: bool) -> Vec<u8> {
        let (prefix, missing) = (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        if self.has(b'-') {
            [prefix, body, &vec![b' '; missing]].concat()
        } else if self.has(b'0') && zeros_allowed {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix, body].concat()
        }
    }
}
