//! Values that depend on the processor.

use crate::*;

/// The deadline of the one thread in milliseconds, if it is known.
fn deadline(binding: &str) -> Option<i128> {
    let model = model(&format!(
        "processor Cpu end Cpu; processor Fast extends Cpu end Fast; processor Slow end Slow;
         virtual processor Share end Share;
         processor implementation Fast.i subcomponents part: virtual processor Share; end Fast.i;
         thread T properties Deadline => 30 ms; Deadline => 10 ms in binding (Cpu); end T;
         process Q end Q; process implementation Q.i subcomponents t: thread T; end Q.i;
         system Top end Top;
         system implementation Top.i
           subcomponents q: process Q.i; fast: processor Fast.i; slow: processor Slow; share: virtual processor Share;
           properties Actual_Processor_Binding => (reference (slow)) applies to share; {binding}
         end Top.i;"
    ));
    let instance = instance(&model);
    let setting = instance.property(end(&instance, "q.t"), "Deadline").unwrap();
    setting.fixed().ok().map(|value| value.integer().unwrap() / 1_000_000_000)
}

#[test]
fn the_binding_picks_the_value() {
    let on = |hosts: &str| deadline(&format!("Actual_Processor_Binding => ({hosts}) applies to q;"));
    assert_eq!(on("reference (fast)"), Some(10));
    assert_eq!(on("reference (fast.part)"), Some(10));
    assert_eq!(on("reference (slow)"), Some(30));
    assert_eq!(on("reference (share)"), Some(30));
    assert_eq!(on("reference (fast), reference (slow)"), None);
    assert_eq!(deadline(""), None);
}
