//! Puts off death by a signal until what must not be left behind is gone.

use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};

static DELAYS: AtomicUsize = AtomicUsize::new(0);
static PENDING: AtomicI32 = AtomicI32::new(0);
static CHILD: AtomicI32 = AtomicI32::new(0);

/// While there is one, an interrupt is only noted. It ends the process when the last one is dropped.
pub struct Delay(());

impl Delay {
    pub fn begin() -> Self {
        catch();
        DELAYS.fetch_add(1, SeqCst);
        let delay = Self(());
        if is_pending() {
            // Another thread may be ending the process already, so nothing new must be started.
            drop(delay);
            loop {
                std::thread::park();
            }
        }
        delay
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        if DELAYS.fetch_sub(1, SeqCst) == 1 && is_pending() {
            system::die(PENDING.load(SeqCst));
        }
    }
}

pub fn is_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

/// From now on, an interrupt gives the jobserver its tokens back.
pub(crate) fn catch() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(system::install);
}

/// Passes interrupts on to a child for as long as `wait` runs.
pub(crate) fn forwarding<T>(child: u32, wait: impl FnOnce() -> T) -> T {
    CHILD.store(child as i32, SeqCst);
    if is_pending() {
        system::send(child as i32, PENDING.load(SeqCst));
    }
    let result = wait();
    CHILD.store(0, SeqCst);
    result
}

/// The standard library has no signals, and the crates that do cannot leave an ignored one ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
mod system {
    use super::*;

    pub fn install() {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXFSZ] {
            // SAFETY: all zeros is a valid `sigaction`. The handler uses only atomics, `write`, `signal` and `kill`.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                if libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL {
                    action.sa_sigaction = handle as extern "C" fn(i32) as usize;
                    action.sa_flags = libc::SA_RESTART;
                    libc::sigaction(signal, &action, std::ptr::null_mut());
                }
            }
        }
    }

    extern "C" fn handle(signal: i32) {
        // The write that passed the limit on a file's size fails, and is reported as a full disk is.
        if signal == libc::SIGXFSZ {
            return;
        }
        PENDING.store(signal, SeqCst);
        match CHILD.load(SeqCst) {
            0 if DELAYS.load(SeqCst) == 0 => die(signal),
            0 => {}
            child => send(child, signal),
        }
    }

    pub fn send(process: i32, signal: i32) {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(process, signal) };
    }

    /// The parent must see the signal as the cause, or a shell would go on with its script.
    pub fn die(signal: i32) {
        crate::jobserver::give_back();
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        send(std::process::id() as i32, signal);
    }
}

#[cfg(not(unix))]
mod system {
    pub fn install() {}
    pub fn send(_: i32, _: i32) {}
    pub fn die(_: i32) {}
}
