//! Rules compiled to machine code by Cranelift.
//!
//! The rules are split into parts of a few components each. Parts compile in parallel and in linear time, and a
//! part whose components are all at rest is skipped with one test, as is each such component of the other parts.
//! So a wide, mostly idle model costs little.

mod emitter;
mod expr;
mod part;
mod rule;
mod runtime;

use std::ops::Range;
use std::sync::Mutex;

use base::Budget;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::Module;
use model::SlotId;
pub use runtime::Code;
use runtime::{Part, Parts, Rest};

use crate::crew::Crew;
use crate::encode::Layout;
use crate::program::{Group, Program, can_fail};

/// About how many rules a part has.
const PART_RULES: usize = 48;

/// What one function computes.
#[derive(Clone)]
enum Job {
    Groups(Range<usize>),
    /// One word of a state's flags.
    Probes(usize),
}

impl<'a> Code<'a> {
    /// Gives nothing if the budget runs out, or if this machine cannot compile or run generated code. The code does
    /// not report the marks that are already `reached`.
    pub fn compile(
        program: &'a Program<'a>,
        layout: &Layout,
        reached: &[bool],
        crew: &Crew,
        budget: &Budget,
    ) -> Option<Self> {
        let mut flags = settings::builder();
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags.set("unwind_info", "false").ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;

        let moving = program.groups.len() - usize::from(program.network.clock.is_some());
        let moves = split(&program.groups[..moving]);
        let tick = Some(moving..program.groups.len()).filter(|tick| !tick.is_empty());
        let probe_words = if program.probes.is_empty() { 0 } else { program.flag_words() };
        let groups = moves.iter().chain(&tick).cloned().map(Job::Groups);
        let jobs: Vec<_> = groups.chain((0..probe_words).map(Job::Probes)).collect();

        let blank = program.network.blank_state();
        let compiled = Mutex::new(vec![None; jobs.len()]);
        crew.for_each(jobs.len(), |at| {
            if budget.poll().is_ok() {
                let (function, reserve) = part::build(&*isa, program, layout, reached, &blank, &jobs[at]);
                let mut context = Context::for_function(function);
                let code = context.compile(&*isa, &mut ControlPlane::default());
                debug_assert!(code.is_ok(), "{code:?}");
                // Calls to the runtime go through absolute addresses, so nothing is left to link.
                let bytes =
                    code.ok().filter(|code| code.buffer.relocs().is_empty()).map(|code| code.code_buffer().to_vec());
                compiled.lock().expect("no thread panics")[at] = bytes.map(|bytes| (bytes, reserve));
            }
        });
        let compiled: Vec<_> = compiled.into_inner().ok()?.into_iter().collect::<Option<_>>()?;

        let signature = part::signature(&*isa);
        let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
        let size = compiled.iter().map(|(bytes, _)| bytes.len() + (1 << 16)).sum::<usize>() + (1 << 16);
        builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(size).ok()?));
        let mut module = JITModule::new(builder);
        let mut functions = Vec::new();
        for (bytes, _) in &compiled {
            let function = module.declare_anonymous_function(&signature).ok()?;
            module.define_function_bytes(function, 64, bytes, &[]).ok()?;
            functions.push(function);
        }
        module.finalize_definitions().ok()?;
        let mut parts = functions.into_iter().map(|function| Part::new(module.get_finalized_function(function)));
        let parts = Parts {
            rests: rests(program, layout, &moves, &blank),
            moves: parts.by_ref().take(moves.len()).collect(),
            tick: tick.and_then(|_| parts.next()),
            probes: parts.collect(),
            reserve: compiled.iter().map(|(_, reserve)| reserve).sum(),
            words: layout.words,
        };
        Some(Self::new(module, program, parts))
    }
}

fn split(groups: &[Group]) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut rules) = (Vec::new(), 0, 0);
    for (at, group) in groups.iter().enumerate() {
        rules += group.rules().count();
        if rules >= PART_RULES || at + 1 == groups.len() {
            parts.push(start..at + 1);
            (start, rules) = (at + 1, 0);
        }
    }
    parts
}

fn rests(program: &Program<'_>, layout: &Layout, parts: &[Range<usize>], blank: &[i64]) -> Vec<Rest> {
    let of_part = |(part, groups): (u32, &Range<usize>)| {
        let found = rest(program, layout, &program.groups[groups.clone()], blank).filter(|tests| !tests.is_empty());
        let never = Rest { part, word: 0, mask: 0, bits: 1 };
        found.unwrap_or(vec![never]).into_iter().map(move |test| Rest { part, ..test })
    };
    (0..).zip(parts).flat_map(of_part).collect()
}

/// If no guard of the groups is true in the `blank` state: the bits that show the same of any other state.
fn rest(program: &Program<'_>, layout: &Layout, groups: &[Group], blank: &[i64]) -> Option<Vec<Rest>> {
    let mut read: Vec<SlotId> = groups.iter().filter_map(|group| group.control).collect();
    for &rule in groups.iter().flat_map(|group| group.rules_at(blank)) {
        // One false condition is enough, if those before it cannot fail.
        let conditions = program.network.rule(rule).guard.conjuncts();
        let deciding = conditions.iter().position(|condition| condition.evaluate(blank, &[]) != Ok(1))?;
        (conditions[deciding].evaluate(blank, &[]) == Ok(0)).then_some(())?;
        let fallible = conditions[..deciding].iter().rposition(can_fail).map_or(0, |last| last + 1);
        let needed = conditions[..fallible].iter().chain([&conditions[deciding]]);
        needed.for_each(|condition| condition.reads(&mut |slot| read.push(slot)));
    }
    read.sort_unstable_by_key(|&slot| layout.field(slot).word);
    let word = |slots: &[SlotId]| {
        let mut rest = Rest { part: 0, word: layout.field(slots[0]).word as u32, mask: 0, bits: 0 };
        for &slot in slots {
            let field = layout.field(slot);
            rest.mask |= field.mask() << field.shift;
            rest.bits |= blank[slot.index()].abs_diff(field.range.lo) << field.shift;
        }
        rest
    };
    Some(read.chunk_by(|&a, &b| layout.field(a).word == layout.field(b).word).map(word).collect())
}
