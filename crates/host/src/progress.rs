//! A progress bar on standard error, if that is a terminal.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const WIDTH: usize = 30;
const BETWEEN_FRAMES: Duration = Duration::from_millis(50);
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress {
    total: usize,
    /// How many are done, and when the bar was drawn. `None` if it is not shown.
    state: Option<Mutex<(usize, Instant)>>,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let is_shown = total > 1 && crate::diagnostic::is_terminal();
        let progress = Self { total, state: is_shown.then(|| Mutex::new((0, Instant::now()))) };
        if is_shown {
            progress.draw(0);
        }
        progress
    }

    pub fn step(&self) {
        let Some(Ok(mut state)) = self.state.as_ref().map(Mutex::lock) else { return };
        state.0 += 1;
        if state.0 == self.total || state.1.elapsed() >= BETWEEN_FRAMES {
            state.1 = Instant::now();
            self.draw(state.0);
        }
    }

    fn draw(&self, done: usize) {
        let bar = format!("{CLEAR_LINE}[{:WIDTH$}] {done}/{}", "#".repeat(WIDTH * done / self.total), self.total);
        let _ = io::stderr().write_all(bar.as_bytes());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.state.is_some() {
            let _ = io::stderr().write_all(CLEAR_LINE.as_bytes());
        }
    }
}
