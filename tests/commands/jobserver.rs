//! Threads come from the jobserver, and its tokens go back.

use crate::sandbox::{MODULE, Sandbox};

/// The inputs are pipes, so tercet waits for the first with all of its threads started.
const START: &str = "echo $$ > pid; exec real-tercet a.ll b.ll c.ll";
const COUNT: &str = "exec 3> a.ll; ls /proc/$(cat pid)/task | wc -l";
const FEED: &str = "cat module >&3; exec 3>&-; cat module > b.ll; cat module > c.ll; wait $!; rm a.s b.s c.s";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("module", MODULE);
    sandbox.write("start", START);
    sandbox.run("mkfifo a.ll b.ll c.ll tokens");
    sandbox
}

fn at_most(threads: usize) -> usize {
    std::thread::available_parallelism().unwrap().get().min(threads)
}

#[test]
fn from_the_pipe_of_make() {
    let sandbox = sandbox();
    sandbox.write("Makefile", "shares:\n\t@+sh start\nkeeps:\n\t@sh start\n");
    let hands_down_always = sandbox.run("echo 'a:;@echo $(MAKEFLAGS)' | make -j2 -f -").contains("fifo:");
    for (flags, threads) in [("shares", 3), ("-j2 shares", 2), ("-j2 keeps", if hands_down_always { 2 } else { 1 })] {
        // make complains if a token is lost.
        let printed = sandbox.run(&format!("make {flags} 2>&1 & {COUNT}; {FEED}"));
        assert_eq!(printed, format!("{}\n", at_most(threads)), "with {flags}");
    }
}

#[test]
fn from_a_named_pipe() {
    let sandbox = sandbox();
    for (variable, tokens) in [("MAKEFLAGS", ""), ("MAKEFLAGS", "x"), ("CARGO_MAKEFLAGS", "x")] {
        for end in [FEED, "kill $!; wait $! || true"] {
            let start = format!(
                "exec 4<> tokens; printf '{tokens}' >&4; {variable}='-j --jobserver-auth=fifo:tokens' sh start"
            );
            let printed = sandbox.run(&format!("{start} & {COUNT}; {end}; echo . >&4; head -1 <&4"));
            assert_eq!(printed, format!("{}\n{tokens}.\n", at_most(1 + tokens.len())));
        }
    }
}

#[test]
fn descriptors_that_are_no_jobserver_are_left_alone() {
    let sandbox = sandbox();
    let printed =
        sandbox.run(&format!("MAKEFLAGS=--jobserver-auth=5,6 sh start 5< module 6> log & {COUNT}; {FEED}; cat log"));
    assert_eq!(printed, "1\n");
}
