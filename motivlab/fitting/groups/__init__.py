"""Fitting all subjects together, as draws from one population whose mean follows their covariates."""
