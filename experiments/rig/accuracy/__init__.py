"""Predicting the measured cases, and publishing the errors."""
