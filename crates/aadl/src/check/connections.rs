//! The two ends of each declared connection: their kinds, directions and classifiers.

use base::Diagnostic;

use crate::member::with_article;
use crate::{
    Category, ClassifierId, ConnectionKind, DeclaredConnection, Direction, FeatureKind, MemberId, MemberKind, Model,
    Path,
};

struct End<'m> {
    path: &'m Path,
    member: MemberId,
    classifier: Option<ClassifierId>,
    /// An odd number of inverses lie on the way to it, its own included.
    inverted: bool,
    /// It belongs to the component that declares the connection, and so is seen from inside.
    own: bool,
}

impl End<'_> {
    /// The direction of this feature, or of one in this group, as its connection sees it: `Out` sends into it.
    fn facing(&self, direction: Direction) -> Direction {
        direction.inverted_if(self.inverted != self.own)
    }
}

fn end<'m>(
    model: &Model,
    id: ClassifierId,
    path: &'m Path,
    kind: ConnectionKind,
) -> Result<Option<End<'m>>, Diagnostic> {
    let noun = match kind {
        ConnectionKind::Port => "port",
        ConnectionKind::Parameter => "parameter or port",
        ConnectionKind::Access => "access feature or subcomponent",
        ConnectionKind::FeatureGroup => "feature group",
        ConnectionKind::Feature => "feature",
    };
    let walk = model.walk(id, &path.steps, noun)?;
    let Some((within, member)) = walk.last() else { return Ok(None) };
    let flips = |&(within, member): &(ClassifierId, MemberId)| {
        model.is_inverted(within, member) != model[member].feature().is_some_and(|feature| feature.inverse)
    };
    let inverted = walk.members.iter().filter(|step| flips(step)).count() % 2 == 1;
    let own = model[walk.members[0].1].feature().is_some();
    if !suits(kind, &model[member].kind) {
        let message =
            format!("`{path}` is {}, which {} connection cannot join", model[member].kind, with_article(kind));
        return Err(Diagnostic::error(message).at(path.span).help(format!("expected {}", with_article(noun))));
    }
    Ok(Some(End { path, member, classifier: model.classifier_of(within, member), inverted, own }))
}

fn suits(connection: ConnectionKind, end: &MemberKind) -> bool {
    let carries_data = matches!(connection, ConnectionKind::Port | ConnectionKind::Parameter);
    match *end {
        MemberKind::Unreadable => true,
        MemberKind::Feature(feature) => match feature.kind {
            _ if connection == ConnectionKind::Feature => true,
            FeatureKind::Abstract => true,
            FeatureKind::Group => connection == ConnectionKind::FeatureGroup,
            FeatureKind::Access(category) => {
                connection == ConnectionKind::Access || carries_data && category == Category::Data
            }
            _ => carries_data,
        },
        MemberKind::Subcomponent(category) => {
            use Category::*;
            let shared = matches!(connection, ConnectionKind::Access | ConnectionKind::Feature);
            shared && matches!(category, Abstract | Bus | Data | Subprogram | SubprogramGroup | VirtualBus)
                || carries_data && category.fits(Data)
        }
        MemberKind::Call(_) => connection == ConnectionKind::Access,
        _ => false,
    }
}

/// Fails if an end cannot be found. Otherwise it gives the way in which the two do not fit, if any.
pub(super) fn check(
    model: &Model,
    member: MemberId,
    connection: &DeclaredConnection,
) -> Result<Option<Diagnostic>, Vec<Diagnostic>> {
    let id = model[member].owner;
    let ends = [&connection.source, &connection.destination].map(|path| end(model, id, path, connection.kind));
    let [Ok(Some(source)), Ok(Some(destination))] = &ends else {
        return Err(ends.into_iter().filter_map(Result::err).collect());
    };
    let pair = Pair { model, member, source, destination, both_ways: connection.both_ways };
    let kinds = [source, destination].map(|end| model[end.member].feature().map(|feature| feature.kind));
    Ok(match kinds {
        [Some(FeatureKind::Group), Some(FeatureKind::Group)] => pair.groups(),
        [Some(FeatureKind::EventPort), Some(to @ (FeatureKind::DataPort | FeatureKind::EventDataPort))] => {
            let message = format!("`{}` is an event port, and has no data for {}", source.path, with_article(to));
            Some(Diagnostic::error(message).at(source.path.span).help("make both ends the same kind of port"))
        }
        _ => pair.directions().or_else(|| pair.classifiers()),
    })
}

struct Pair<'m> {
    model: &'m Model,
    member: MemberId,
    source: &'m End<'m>,
    destination: &'m End<'m>,
    both_ways: bool,
}

impl Pair<'_> {
    fn directions(&self) -> Option<Diagnostic> {
        let facing = |end: &End<'_>| match self.model[end.member].feature() {
            Some(feature) if !feature.kind.is_access() => end.facing(feature.direction),
            _ => Direction::InOut,
        };
        let (from, to) = (facing(self.source), facing(self.destination));
        let reversed = to.outgoing() && from.incoming();
        if from.outgoing() && to.incoming() || self.both_ways && reversed {
            return None;
        }
        let (end, role) = if from.outgoing() { (self.destination, "end") } else { (self.source, "start") };
        let feature = self.model[end.member].feature()?;
        let feature = crate::Feature { direction: feature.direction.inverted_if(end.inverted), ..feature };
        let whose = if end.own { " of this component" } else { "" };
        let message =
            format!("a connection cannot {role} at `{}`, which is {}{whose}", end.path, with_article(feature));
        let help = if reversed { "swap the two ends" } else { "name another port, or change its direction" };
        Some(Diagnostic::error(message).at(end.path.span).help(help))
    }

    fn matching_rule_is_set(&self) -> bool {
        let rule = self.model.member_property(self.model[self.member].owner, self.member, "Classifier_Matching_Rule");
        rule.is_some_and(|rule| rule.span.is_some())
    }

    fn classifiers(&self) -> Option<Diagnostic> {
        let model = self.model;
        let (from, to) = (self.source.classifier?, self.destination.classifier?);
        let grows_from = |a, b: ClassifierId| model.lineage(a).any(|id| id == model[b].component_type.unwrap_or(b));
        if grows_from(from, to) || grows_from(to, from) || self.matching_rule_is_set() {
            return None;
        }
        let message = format!("this joins `{}` to `{}`", model.qualified_name(from), model.qualified_name(to));
        let help = "give both ends one classifier, or set `Classifier_Matching_Rule`";
        Some(Diagnostic::warning(message).at(self.source.path.span.to(self.destination.path.span)).help(help))
    }

    fn groups(&self) -> Option<Diagnostic> {
        let model = self.model;
        let (from, to) = (self.source.classifier?, self.destination.classifier?);
        let at = self.source.path.span.to(self.destination.path.span);
        let pairs = model.paired_features(from, to);
        let sizes = [from, to].map(|id| model.features(id).count());
        if sizes.contains(&0) || model.is_incomplete(from) || model.is_incomplete(to) {
            return None;
        }
        if pairs.len() < sizes[0].min(sizes[1]) {
            let message = format!("the features of `{}` and `{}` do not match", model[from].name, model[to].name);
            let help = "give both the same features, or the smaller one some of the other's names";
            return Some(Diagnostic::error(message).at(at).help(help));
        }
        let facing = |end: &End<'_>, group, member: MemberId| {
            let feature = model[member].feature().filter(|feature| feature.kind.is_port())?;
            Some(end.facing(feature.direction.inverted_if(model.is_inverted(group, member))))
        };
        let clash = |&&(a, b): &&(MemberId, MemberId)| {
            let both = facing(self.source, from, a).zip(facing(self.destination, to, b));
            both.is_some_and(|(a, b)| a == b && a != Direction::InOut)
        };
        if let Some(&(a, b)) = pairs.iter().find(clash) {
            let (a, b) = (
                format!("{}.{}", self.source.path, model[a].name),
                format!("{}.{}", self.destination.path, model[b].name),
            );
            let help = "between two subcomponents, one group must be the `inverse of` the other; up or down, neither";
            return Some(Diagnostic::error(format!("the directions of `{a}` and `{b}` do not fit")).at(at).help(help));
        }
        let backwards = |&&(a, _): &&(MemberId, MemberId)| facing(self.source, from, a) == Some(Direction::In);
        if let Some(&(a, _)) = pairs.iter().find(backwards).filter(|_| !self.both_ways) {
            let message =
                format!("`{}.{}` points the other way, so this does not connect it", self.source.path, model[a].name);
            return Some(Diagnostic::warning(message).at(at).help("write `<->` to connect the whole group"));
        }
        (sizes[0] != sizes[1] && !self.matching_rule_is_set()).then(|| {
            let message =
                format!("`{}` and `{}` differ, so only the names in both are joined", model[from].name, model[to].name);
            Diagnostic::warning(message).at(at).help("say so with `Classifier_Matching_Rule => Subset`")
        })
    }
}

impl Model {
    fn features(&self, id: ClassifierId) -> impl Iterator<Item = MemberId> + Clone {
        self.members(id).iter().copied().filter(|&member| self[member].feature().is_some())
    }

    /// The features that meet when two groups are connected: by name where the names agree, else by position.
    pub(crate) fn paired_features(&self, a: ClassifierId, b: ClassifierId) -> Vec<(MemberId, MemberId)> {
        let partner = |member: MemberId| self.member_by_key(b, self[member].name.key).map(|other| (member, other));
        let by_name: Vec<_> = self.features(a).filter_map(partner).collect();
        let size = self.features(a).count();
        // An inverse lists its features in the same order, whatever it calls them.
        let inverse = |of, other| self.lineage(of).any(|id| self[id].inverse_of == Some(other));
        if size == self.features(b).count() && (by_name.len() < size || inverse(a, b) || inverse(b, a)) {
            return self.features(a).zip(self.features(b)).collect();
        }
        by_name
    }
}
