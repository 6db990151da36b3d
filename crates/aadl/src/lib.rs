//! The meaning of AADL: names, properties, instances and behaviour.
