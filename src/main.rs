//! The `tercet` command, which takes llc's command line.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod command;

/// Says whether all went well.
fn run() -> bool {
    let errors = command::run(std::env::args_os().skip(1));
    errors.iter().for_each(|error| tercet_host::diagnostic::show(error));
    errors.is_empty()
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    u8::from(!run()).into()
}

/// Rust's own start reads `/proc/self/maps` to tell stack overflows apart, which is a twentieth of a small kernel's
/// time. This does the rest of what it does.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[allow(unsafe_code)]
// SAFETY: under `no_main`, nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn main() -> libc::c_int {
    // SAFETY: the calls take no pointer but a literal's, and no other thread runs yet.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A file that is opened later must not take the number of a standard stream.
        for _ in (0..3).filter(|&stream| libc::fcntl(stream, libc::F_GETFD) < 0) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
    (!run()).into()
}
