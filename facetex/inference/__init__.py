"""From observations to a texture: costs, belief propagation and the estimators."""
