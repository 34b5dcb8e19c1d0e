"""Tests of the transform module through the real program."""
