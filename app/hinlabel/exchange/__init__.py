"""Whole files in and out of a network: bibliographies, graphs and archives."""
