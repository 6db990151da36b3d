//! A lossless, error-tolerant parser for AADL and its Behavior Annex.
