//! The declarations that every model may use without a file for them.

use aadl_syntax::{Kind, Tree};
use base::Sources;

/// The property sets whose names need no prefix. The last is that of AADL v1.
const PREDECLARED: [&str; 9] = [
    "aadl_project",
    "communication_properties",
    "deployment_properties",
    "memory_properties",
    "modeling_properties",
    "programming_properties",
    "thread_properties",
    "timing_properties",
    "aadl_properties",
];

pub(crate) fn is_predeclared(name: &str) -> bool {
    PREDECLARED.iter().any(|set| set.eq_ignore_ascii_case(name))
}

/// Whether a package or property set of this name is there without a file. A file may still replace it.
pub fn is_built_in(name: &str) -> bool {
    is_predeclared(name)
        || ["base_types", "data_model", "behavior_properties"].iter().any(|own| own.eq_ignore_ascii_case(name))
}

/// A user's property set replaces ours name by name, so ours are always there. A user's `Base_Types` stands alone.
pub(crate) fn parse(sources: &mut Sources, declared: impl Fn(&str) -> bool) -> Vec<Tree<Kind>> {
    let mut texts = vec![("<built-in property sets>", include_str!("properties.aadl"))];
    if !declared("base_types") {
        texts.push(("<built-in Base_Types>", include_str!("base_types.aadl")));
    }
    let parse = |(name, text): (&str, &str)| {
        let file = sources.add(name, text);
        let (tree, errors) = aadl_syntax::parse(file, &sources.file(file).text);
        debug_assert_eq!(errors, []);
        tree
    };
    texts.into_iter().map(parse).collect()
}
