//! The text of an error, and its colours on a terminal.

use std::io::{self, Write};

use console::Style;

/// How many characters of a long line are shown on each side of the caret.
const CONTEXT: usize = 100;

pub fn plain(file: &str, message: &str) -> String {
    format!("{file}: error: {message}\n")
}

/// The message with its line and a caret. Lines and columns count from 1, and columns count characters.
pub fn located(file: &str, input: &[u8], offset: usize, message: &str) -> String {
    let (before, after) = input.split_at(offset.min(input.len()));
    let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
    let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
    let head = String::from_utf8_lossy(before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default());
    let tail = String::from_utf8_lossy(after.split(|&byte| byte == b'\n').next().unwrap_or_default());
    let column = 1 + head.chars().count();

    let hidden = column.saturating_sub(CONTEXT + 1);
    let mut text = String::from(if hidden > 0 { "..." } else { "" });
    text.extend(head.chars().skip(hidden).map(printable));
    // A tab under each tab keeps the caret in place at any tab width.
    let indent: String = text.chars().map(|above| if above == '\t' { '\t' } else { ' ' }).collect();
    let mut tail = tail.trim_end_matches('\r').chars();
    text.extend(tail.by_ref().take(CONTEXT).map(printable));
    text.push_str(if tail.next().is_some() { "..." } else { "" });
    format!("{file}:{line}:{column}: error: {message}\n{text}\n{indent}^\n")
}

pub fn is_coloured() -> bool {
    console::colors_enabled_stderr()
}

/// Writes one error to standard error. If that fails too, the exit status is all that is left to say it with.
pub fn show(text: &str) {
    let _ = io::stderr().write_all(if is_coloured() { coloured(text) } else { text.into() }.as_bytes());
}

fn coloured(text: &str) -> String {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let Some((place, message)) = first.split_once(" error: ") else { return text.into() };
    let bold = Style::new().for_stderr().bold();
    let (error, caret) = (bold.clone().red().apply_to("error:"), bold.clone().green().apply_to('^'));
    let rest = rest.strip_suffix("^\n").map_or(rest.into(), |line| format!("{line}{caret}\n"));
    format!("{} {error} {}\n{rest}", bold.apply_to(place), bold.apply_to(message))
}

/// The input must not be able to steer the terminal.
fn printable(character: char) -> char {
    if character.is_control() && character != '\t' { char::REPLACEMENT_CHARACTER } else { character }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_mark(input: &str) -> String {
        located("a.ll", input.replace('^', "").as_bytes(), input.find('^').unwrap(), "bad")
    }

    #[test]
    fn shows_the_line_and_a_caret() {
        assert_eq!(at_mark("one\ntwo ^three\nfour"), "a.ll:2:5: error: bad\ntwo three\n    ^\n");
        assert_eq!(at_mark("one\r\n\té ^x\r\n"), "a.ll:2:4: error: bad\n\té x\n\t  ^\n");
        assert_eq!(at_mark("\u{feff}^x\x1b"), "a.ll:1:1: error: bad\nx\u{fffd}\n^\n");
        assert_eq!(at_mark("end^"), "a.ll:1:4: error: bad\nend\n   ^\n");
        assert_eq!(located("a.ll", b"", 9, "bad"), "a.ll:1:1: error: bad\n\n^\n");
        assert_eq!(plain("a.bc", "bad"), "a.bc: error: bad\n");
    }

    #[test]
    fn cuts_a_long_line_around_the_caret() {
        let text = at_mark(&format!("{}^{}", "a".repeat(5000), "b".repeat(5000)));
        let (left, right, indent) = ("a".repeat(CONTEXT), "b".repeat(CONTEXT), " ".repeat(CONTEXT + 3));
        assert_eq!(text, format!("a.ll:1:5001: error: bad\n...{left}{right}...\n{indent}^\n"));
    }
}
