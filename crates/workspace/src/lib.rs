//! The library interface of archcheck: load files, run a request, get a report.
