//! What a prototype is bound to, where behaviour names it directly: to call it, or as the type of a variable.

use super::Scope;
use crate::member::{Target, Use};
use crate::name::Key;
use crate::{ClassifierId, ComponentId, MemberId, MemberKind};

/// Prototypes can be bound to each other in a ring.
const MAX_REBINDINGS: usize = 64;

/// A classifier, and the component that has it if there is an instance.
type Place = (ClassifierId, Option<ComponentId>);

impl<'m> Scope<'_, '_, 'm> {
    /// The classifier that a prototype or a call of this component stands for.
    pub fn bound_classifier(&self, member: MemberId) -> Option<ClassifierId> {
        let declared = &self.checker.model[member];
        let is_prototype = matches!(declared.kind, MemberKind::Prototype(_));
        let mut target = if is_prototype { Target::Prototype(declared.name.key) } else { declared.classifier.target };
        let mut place = (self.classifier, self.component);
        for _ in 0..MAX_REBINDINGS {
            let Target::Prototype(key) = target else { break };
            let model = self.checker.model;
            (target, place) = match self.actual(place, key, 0) {
                Some((used, place)) => (used.target, place),
                None => (model[model.member_by_key(place.0, key)?].classifier.target, place),
            };
        }
        if let Target::Classifier(id) = target { Some(id) } else { None }
    }

    /// What is bound to a prototype, and the place in which that is written.
    fn actual(&self, place: Place, prototype: Key, depth: usize) -> Option<(&'m Use, Place)> {
        let model = self.checker.model;
        let find = |bindings: &'m [crate::member::Binding]| {
            Some(&bindings.iter().find(|binding| binding.prototype.key == prototype)?.actuals.first()?.classifier)
        };
        let mut outer = self.checker.instance.zip(place.1).and_then(|(instance, id)| {
            let parent = instance[id].parent?;
            Some((&model[instance[id].declaration?].classifier, (instance[parent].classifier?, Some(parent))))
        });
        for depth in depth + 1..MAX_REBINDINGS {
            let Some((used, written_in)) = outer else { break };
            if let Some(actual) = find(&used.bindings) {
                return Some((actual, written_in));
            }
            outer = if let Target::Prototype(key) = used.target { self.actual(written_in, key, depth) } else { None };
        }
        model.lineage(place.0).find_map(|id| find(&model[id].bindings)).map(|actual| (actual, place))
    }
}
