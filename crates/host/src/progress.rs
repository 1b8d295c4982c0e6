//! A progress bar on standard error, if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The bar goes away when this is dropped.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// A single step gets no bar, and so costs nothing.
    pub fn new(total: usize) -> Self {
        Self((total > 1).then(|| {
            let style = ProgressStyle::with_template("[{bar:30}] {pos}/{len}").expect("the template is well formed");
            let bar = ProgressBar::new(total as u64).with_style(style.progress_chars("# "));
            bar.tick();
            bar.with_finish(ProgressFinish::AndClear)
        }))
    }

    pub fn step(&self) {
        self.0.iter().for_each(|bar| bar.inc(1));
    }
}
