"""Tests of differential item functioning."""
