//! What must not compile. Each case has a twin that must, and that differs in one point.

#[doc = include_str!("../../docs/rust.md")]
struct Guide;

macro_rules! cases {
    ($($name:ident $code:literal: $before:literal [$accepted:literal | $refused:literal] $after:literal;)*) => {$(
        #[doc = cases!(@test "no_run", $before, $accepted, $after)]
        #[doc = cases!(@test concat!("compile_fail,", $code), $before, $refused, $after)]
        struct $name;
    )*};
    (@test $attributes:expr, $($code:literal),*) => {
        concat!(
            "```", $attributes, "\n",
            "use lfi::*; use std::{cell::*, rc::Rc, sync::*};\n",
            "fn send(_: impl Send) {}\n",
            "fn case(mut s: Sandbox, f: Function<(), ()>, p: GuestPtr, file: std::fs::File)\n",
            "-> Result<()> {\n", $($code, "\n",)* "Ok(()) }\n",
            "```"
        )
    };
}

cases! {
    BytesAcrossACall "E0502":
        "let b = s.bytes(p, 1)?" [".to_vec()" | ""] "; f.call(&mut s, ())?; b[0];";
    MutableBytesAcrossACall "E0499":
        "let b = s.bytes_mut(p, 1)?;" ["" | "f.call(&mut s, ())?;"] "b[0] = 1;";
    BytesAcrossAnAllocation "E0502":
        "let b = s.bytes(p, 1)?;" ["s.load::<u8>(p)?;" | "s.allocate(1)?;"] "b[0];";
    BytesAcrossAWrite "E0502":
        "let b = s.bytes(p, 1)?;" ["s.read(p, &mut [0])?;" | "s.write(p, &[0])?;"] "b[0];";
    BytesAcrossASnapshot "E0502":
        "let b = s.bytes(p, 1)?;" ["" | "s.snapshot()?;"] "b[0];";
    BytesAcrossAReset "E0502":
        "let b = s.bytes(p, 1)?;" ["" | "s.reset()?;"] "b[0];";
    BytesAfterADrop "E0505":
        "let b = s.bytes(p, 1)?;" ["" | "drop(s);"] "b[0];";
    OutputAcrossACapture "E0502":
        "let b = s.output(Stream::Stdout);" ["" | "s.capture(Stream::Stdout, 1)?;"] "b[0];";
    RefusedPathAcrossACall "E0502":
        "let r = s.refused_paths().next();" ["" | "f.call(&mut s, ())?;"] "r.unwrap();";
    DataAcrossANestedCall "E0499":
        "s.new_callback(move |g: &mut Guest| { let d = g.data_mut();"
        ["" | "f.call(g, ())?;"] "*d = (); Ok(()) })?;";
    BytesKeptByAHostFunction "E0521":
        "let kept = Mutex::new(&[0u8][..]); s.new_callback(move |g: &mut Guest| {
         *kept.lock().unwrap() = g.bytes(p, 1)?" [".to_vec().leak()" | ""] "; Ok(()) })?;";
    ResetInAHostFunction "E0599":
        "s.new_callback(move |g: &mut Guest|" ["g.deallocate(p)" | "g.reset()"] ")?;";
    SwappedGuests "E0277":
        "fn swap(a: &mut" ["Sandbox" | "Guest"] ") { let _ = |b| std::mem::swap(a, b); }";
    ClosureThatBorrows "E0373":
        "let n = 1; s.new_callback(" ["move" | ""] "|_: &mut Guest| n)?;";
    ClosureThatIsNotSync "E0277":
        "let n =" ["Mutex::new(1)" | "Cell::new(1)"] "; s.new_callback(move |_: &mut Guest| { &n; })?;";
    HostFunctionForOtherData "E0277":
        "s.new_callback(|_: &mut Guest<" ["()" | "String"] ">| ())?;";
    BorrowedDescriptor "E0597":
        "s.set_stream(Stream::Stdout," ["file" | "&file"] ")?;";
    SharedSandbox "E0277":
        "send(" ["&mut s" | "&s"] ");";
    GuestOnAnotherThread "E0277":
        "send(" ["&mut s" | "&mut *s"] ");";
    SandboxWithLocalData "E0277":
        "send(None::<Sandbox<" ["Arc<()>" | "Rc<()>"] ">>);";
    EventKeptByATracer "E0521":
        "let mut kept = Vec::new(); s.run_traced(&[\"\"], &[], |e| kept.push(" ["e.kind.clone()" | "e"] "))?;";
    SandboxUsedByItsTracer "E0499":
        "s.run_traced(&[\"\"], &[], |_| {" ["" | "drop(s.reset());"] "})?;";
    HostPointerAsAnArgument "E0599":
        "Function::<" ["GuestPtr" | "*const u8"] ", ()>::at(p)?;";
}
