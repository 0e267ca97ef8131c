"""Holding out part of a log, and scoring lists against it. Tuning and evaluation share it."""
