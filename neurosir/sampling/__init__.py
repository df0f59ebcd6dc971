"""Running Markov chains: stopping, progress and checkpoints."""
