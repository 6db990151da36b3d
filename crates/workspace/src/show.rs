//! The instance as a list of components and connections.

use aadl::Instance;

use crate::job::Done;
use crate::notation::Opened;
use crate::{Architecture, Component, Connection, Feature, Input, Report};

pub(crate) fn show(input: &Input, report: &mut Report) -> Done {
    let loaded = match Opened::new(input, None, report)? {
        Opened::Aadl(loaded) => loaded,
        Opened::Other(model) => return model.architecture(report).map(|shown| report.architecture = Some(shown)),
    };
    let root = loaded.root(report)?;
    let instance = report.take(loaded.model.instantiate_to_show(root))?;
    report.stop_at_errors()?;
    let mut components = Vec::new();
    let mut pending = vec![(Instance::ROOT, None)];
    while let Some((id, parent)) = pending.pop() {
        let component = &instance[id];
        pending.extend(component.children().rev().map(|child| (child, Some(components.len()))));
        let feature = |id| Feature { name: instance.feature_name(id), kind: instance[id].feature.to_string() };
        components.push(Component {
            name: instance.name(id),
            parent,
            category: component.category.to_string(),
            classifier: component.classifier.map(|classifier| loaded.model.qualified_name(classifier)),
            features: component.features().map(feature).collect(),
        });
    }
    let connections = instance.connections.iter().map(|connection| Connection {
        kind: connection.kind.to_string(),
        source: instance.end_path(connection.source),
        destination: instance.end_path(connection.destination),
    });
    report.architecture = Some(Architecture { components, connections: connections.collect() });
    Ok(())
}
