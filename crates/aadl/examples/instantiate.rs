//! Times the way from text to instance on generated models of 10,000 components, or of the number given.
//!
//!     cargo run --release -p archcheck-aadl --example instantiate

use std::time::Instant;

use base::Sources;

const THREAD: &str = "thread T features i: in event data port; o: out event data port;
    properties Dispatch_Protocol => Periodic; Period => 10 ms; end T;";

/// A component whose parts form a chain from its input to its output.
fn chain(category: &str, name: &str, part: &str, parts: usize) -> String {
    let subcomponents: String = (0..parts).map(|n| format!("p{n}: {part} {{Priority => {n};}};\n")).collect();
    let connections: String = (1..parts).map(|n| format!("c{n}: port p{}.o -> p{n}.i;\n", n - 1)).collect();
    format!(
        "{category} {name} features i: in event data port; o: out event data port; end {name};
         {category} implementation {name}.i subcomponents {subcomponents}
         connections first: port i -> p0.i; last: port p{}.o -> o; {connections} end {name}.i;",
        parts - 1
    )
}

fn time(shape: &str, declarations: &str) {
    let text = format!("package P public {THREAD} {declarations} end P;");
    let mut size = (0, 0);
    let mut times = [(); 9].map(|()| {
        let started = Instant::now();
        let (mut sources, mut library) = (Sources::default(), aadl::Library::default());
        let file = sources.add("generated.aadl", &*text);
        library.add(aadl_syntax::parse(file, &sources.file(file).text).0);
        let model = library.resolve(&mut sources);
        let (instance, diagnostics) = model.instantiate(model.root(None).expect("there is one root"));
        let instance = instance.unwrap_or_else(|| panic!("{diagnostics:?}"));
        size = (instance.components().len(), instance.connections.len());
        started.elapsed()
    });
    times.sort();
    println!("{shape:<7} {:>7} components {:>7} connections  {:.2?} (median of 9 runs)", size.0, size.1, times[4]);
}

fn main() {
    let threads: usize = std::env::args().nth(1).map_or(10_000, |count| count.parse().expect("a number of components"));
    let side = threads.isqrt().max(1);
    time("small", &chain("process", "Top", "thread T", 2));
    time("flat", &chain("process", "Top", "thread T", side * side));
    time("nested", &(chain("process", "Q", "thread T", side) + &chain("system", "Top", "process Q.i", side)));
    time(
        "array",
        &format!(
            "process Top end Top; process implementation Top.i subcomponents t: thread T [{threads}];
             connections c: port t.o -> t.i {{Connection_Pattern => ((Cyclic_Next));}}; end Top.i;"
        ),
    );
}
