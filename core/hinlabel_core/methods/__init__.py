"""The methods. Each builds a system from a network, calls a solver and hands the scores to the decision."""
