//! The processor as a witness of length. An instruction that ends at an unmapped page must run, and
//! one that lacks its last byte must fault on fetching it.

#[cfg(not(target_arch = "x86_64"))]
pub use elsewhere::Processor;
#[cfg(target_arch = "x86_64")]
pub use native::Processor;

#[derive(Debug, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub enum Testimony {
    Same,
    Longer,
    Shorter,
    /// Processors may give up on an undefined instruction before they have fetched it all.
    Undefined,
}

#[cfg(not(target_arch = "x86_64"))]
mod elsewhere {
    pub enum Processor {}

    impl Processor {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn measure(&mut self, _code: &[u8]) -> super::Testimony {
            match *self {}
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod native {
    use super::Testimony;
    use libc::{REG_EFL, REG_RIP, REG_RSP, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    use std::cell::Cell;
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    const PAGE: usize = 4096;
    /// Room for a signal's frame.
    const STACK: usize = 16 * PAGE;
    const SIZE: usize = STACK + 2 * PAGE;
    const TRAP_FLAG: i64 = 1 << 8;

    /// One signal sends the thread to the instruction, and the next brings it back.
    #[derive(Clone, Copy)]
    enum Stage {
        Idle,
        Ready {
            start: i64,
            stack: i64,
        },
        Running {
            saved: [i64; 23],
        },
        Stopped {
            signal: c_int,
            at: i64,
            address: i64,
        },
    }

    thread_local! {
        static STAGE: Cell<Stage> = const { Cell::new(Stage::Idle) };
    }

    extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the kernel passes both to a handler with SA_SIGINFO.
        let (address, registers) = unsafe {
            let context = &mut *context.cast::<libc::ucontext_t>();
            ((*info).si_addr() as i64, &mut context.uc_mcontext.gregs)
        };
        match STAGE.get() {
            Stage::Ready { start, stack } => {
                STAGE.set(Stage::Running { saved: *registers });
                registers[..REG_RIP as usize].fill(0);
                registers[REG_RSP as usize] = stack;
                registers[REG_RIP as usize] = start;
                registers[REG_EFL as usize] |= TRAP_FLAG;
            }
            Stage::Running { saved } => {
                let at = registers[REG_RIP as usize];
                STAGE.set(Stage::Stopped {
                    signal,
                    at,
                    address,
                });
                *registers = saved;
            }
            // SAFETY: the fault is this program's own, and will now end it.
            _ => _ = unsafe { libc::signal(signal, libc::SIG_DFL) },
        }
    }

    /// A stack, a page for code, and a page that is not accessible.
    pub struct Processor(*mut u8);

    impl Processor {
        pub fn new() -> Option<Self> {
            // With `%gs` at 0, a confined access then faults.
            let handler = handle as *const () as usize;
            assert!(handler >> 32 != 0, "this program lies in the low 4 GiB");
            // SAFETY: the mapping is new, and the handler has the signature that SA_SIGINFO needs.
            unsafe {
                let all = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
                let pages = libc::mmap(null_mut(), SIZE, libc::PROT_NONE, flags, -1, 0);
                assert_ne!(pages, libc::MAP_FAILED);
                assert_eq!(libc::mprotect(pages, SIZE - PAGE, all), 0);
                let mut action: libc::sigaction = std::mem::zeroed();
                (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_SIGINFO);
                for signal in [SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE] {
                    assert_eq!(libc::sigaction(signal, &action, null_mut()), 0);
                }
                Some(Self(pages.cast()))
            }
        }

        /// `code` must not name `%rsp` as a destination, nor reach memory but by the stack or `%gs`.
        pub fn measure(&mut self, code: &[u8]) -> Testimony {
            match self.wants_more(code) {
                None => Testimony::Undefined,
                Some(true) => Testimony::Longer,
                Some(false) if self.wants_more(&code[..code.len() - 1]) == Some(true) => {
                    Testimony::Same
                }
                Some(false) => Testimony::Shorter,
            }
        }

        /// Takes one step, with every other general register zero.
        fn wants_more(&mut self, code: &[u8]) -> Option<bool> {
            let end = self.0.wrapping_add(SIZE - PAGE);
            let start = end.wrapping_sub(code.len());
            STAGE.set(Stage::Ready {
                start: start as i64,
                stack: self.0 as i64 + STACK as i64 / 2,
            });
            // SAFETY: the page is writable. The handler restores the general registers and the
            // flags, `fninit` the x87 unit, and a C function may change all the rest.
            unsafe {
                start.copy_from_nonoverlapping(code.as_ptr(), code.len());
                std::arch::asm!("int3", "fninit", clobber_abi("C"));
            }
            let Stage::Stopped {
                signal,
                at,
                address,
            } = STAGE.replace(Stage::Idle)
            else {
                panic!("the step did not end in a signal");
            };
            (signal != SIGILL)
                .then_some((signal, at, address) == (SIGSEGV, start as i64, end as i64))
        }
    }

    impl Drop for Processor {
        fn drop(&mut self) {
            // SAFETY: nothing uses the pages again.
            unsafe { libc::munmap(self.0.cast(), SIZE) };
        }
    }
}
