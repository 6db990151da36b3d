//! The network of slots and rules that every notation lowers to.
