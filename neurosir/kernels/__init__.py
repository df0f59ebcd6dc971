"""Compiled steps of the samplers: arrays in, arrays out."""
